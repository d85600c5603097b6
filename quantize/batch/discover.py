"""From files, folders and patterns to the list of inputs."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from quantize.codecs.containers import IMAGE_EXTENSIONS
from quantize.errors import QuantizeError, UsageError

STANDARD_STREAM = "-"
OUTPUT_MARK = "-quantized"
WILDCARD = re.compile(r"[*?[]")


class Input(NamedTuple):
    """Strings, not paths, which would triple the memory of a million files."""

    path: str
    relative: str  # its place in an output folder
    named: bool = True  # by the user, rather than found in a folder or by a pattern


def discover(arguments: Sequence[str], output: str | None = None) -> list[Input]:
    """Every input once, in a fixed order, and none that lies in the `output` folder."""
    avoided = os.path.realpath(output) if output else None
    found: dict[str, Input] = {}
    for argument in arguments:
        if os.path.realpath(argument) == avoided and os.path.isdir(argument):
            if len(arguments) > 1:  # as when a shell expands `*`
                continue
            raise UsageError(f"{argument} is both input and output; --in-place replaces the files")
        inputs = list(_expand(argument, avoided))
        if not inputs:
            raise QuantizeError(f"{argument}: no images found")
        for one in inputs:
            found.setdefault(os.path.normpath(one.path), one)
    if STANDARD_STREAM in found and len(found) > 1:
        raise UsageError("standard input (-) must be the only input")
    if not found:
        raise UsageError("there are no inputs")
    return list(found.values())


def _expand(argument: str, avoided: str | None) -> Iterator[Input]:
    if argument != STANDARD_STREAM and os.path.isdir(argument):
        yield from _walk(argument, "", avoided, ())
    elif os.path.lexists(argument) or not WILDCARD.search(argument):
        yield Input(argument, PurePath(argument).name)
    else:
        parts = PurePath(argument).parts
        root = Path(*parts[: next(i for i, part in enumerate(parts) if WILDCARD.search(part))])
        yield from _matches(argument, root, avoided)


def _matches(pattern: str, root: Path, avoided: str | None) -> Iterator[Input]:
    if avoided and Path(os.path.realpath(root)).is_relative_to(avoided):
        avoided = None
    # Unlike glob.glob, this does not follow links round a loop.
    try:
        paths = sorted(root.glob(str(PurePath(pattern).relative_to(root))))
    except ValueError:
        raise UsageError(f"{pattern}: in a pattern, ** stands alone, as in **/*.png") from None
    for path in paths:
        relative = path.relative_to(root)
        if any(part.startswith(".") for part in relative.parts):
            continue
        if avoided and Path(os.path.realpath(path)).is_relative_to(avoided):
            continue
        if path.is_dir():
            yield from _walk(str(path), str(relative), avoided, ())
        elif _is_wanted(path.name) or (
            path.suffix and pattern.endswith(path.suffix) and not is_output(path.name)
        ):
            yield Input(str(path), str(relative), named=False)


def _walk(
    folder: str, relative: str, avoided: str | None, above: tuple[str, ...]
) -> Iterator[Input]:
    real = os.path.realpath(folder)
    if real == avoided or any(Path(parent).is_relative_to(real) for parent in above):
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, os.path.isdir(entry)) for entry in listing)
    except OSError:
        yield Input(folder, relative, named=False)  # fails in its turn, and the rest go on
        return
    for name, is_folder in entries:
        if name.startswith("."):
            continue
        path, place = os.path.join(folder, name), os.path.join(relative, name)
        if is_folder:
            yield from _walk(path, place, avoided, (*above, real))
        elif _is_wanted(name) and (os.path.isfile(path) or not os.path.exists(path)):  # no pipes
            yield Input(path, place, named=False)


def is_output(name: str) -> bool:
    return os.path.splitext(name)[0].endswith(OUTPUT_MARK)


def _is_wanted(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in IMAGE_EXTENSIONS and not is_output(name)
