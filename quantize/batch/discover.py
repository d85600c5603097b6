"""From files, folders and patterns to the list of inputs."""

import fnmatch
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from quantize.decode.containers import IMAGE_EXTENSIONS
from quantize.errors import QuantizeError, UsageError
from quantize.image.nine_patch import NINE

STANDARD_STREAM = "-"
OUTPUT_MARK = "-quantized"
WILDCARD = re.compile(r"[*?[]")
ANY_FOLDERS = "**"
FOUND_EXTENSIONS = IMAGE_EXTENSIONS - {".ico"}  # an icon is several pictures, and we write one

Pattern = tuple[str, ...]  # the parts still to match; with none left, everything below is wanted


class Input(NamedTuple):
    """Strings, not paths, which would triple the memory of a million files."""

    path: str
    relative: str  # its place in an output folder
    named: bool = True  # by the user, rather than found in a folder or by a pattern
    leads_out: bool = False  # a link out of the folder that it was found in


class _Place(NamedTuple):
    path: str
    relative: str
    real: str
    patterns: frozenset[Pattern]
    is_folder: bool = True
    left: tuple[str, ...] = ()  # the real folders that were left by a link on the way here


def discover(arguments: Sequence[str], output: str | None, confined: bool = False) -> list[Input]:
    """Every input once, in a fixed order, and none that lies in the `output` folder.

    If `confined`, a link out of a named folder is marked and not followed.
    """
    avoided = os.path.realpath(output) if output else None
    found: dict[str, Input] = {}
    for argument in arguments:
        if os.path.realpath(argument) == avoided and os.path.isdir(argument):
            if len(arguments) > 1:  # as when a shell expands `*`
                continue
            raise UsageError(f"{argument} is both input and output; `in_place` replaces the files")
        inputs = list(_expand(argument, avoided, confined))
        if not inputs:
            raise QuantizeError(f"{argument}: no images found")
        for one in inputs:
            key = os.path.normpath(one.path)
            if key not in found or found[key].leads_out:
                found[key] = one
    if STANDARD_STREAM in found and len(found) > 1:
        raise UsageError("standard input (-) must be the only input")
    if not found:
        raise UsageError("there are no inputs")
    return list(found.values())


def _expand(argument: str, avoided: str | None, confined: bool) -> Iterator[Input]:
    if argument != STANDARD_STREAM and os.path.isdir(argument):
        return _walk(argument, (), avoided, confined)
    if os.path.lexists(argument) or not WILDCARD.search(argument):
        return iter([Input(argument, PurePath(argument).name)])
    parts = PurePath(argument).parts
    fixed = next(number for number, part in enumerate(parts) if WILDCARD.search(part))
    root = os.path.join("", *parts[:fixed])
    if avoided and _is_within(os.path.realpath(root), avoided):
        avoided = None
    return _walk(root, parts[fixed:], avoided, confined)


def _walk(root: str, pattern: Pattern, avoided: str | None, confined: bool) -> Iterator[Input]:
    """Without recursion, and resolving only links, so that depth costs nothing."""
    top = os.path.realpath(root)
    waiting = [_Place(root, "", top, frozenset([pattern]))]
    while waiting:
        place = waiting.pop()
        is_matched = () in place.patterns or (place.is_folder and (ANY_FOLDERS,) in place.patterns)
        leads_out = confined and not _is_within(place.real, top)
        found = Input(place.path, place.relative, named=False, leads_out=leads_out)
        if place.real == avoided or (avoided and place.left and _is_within(place.real, avoided)):
            continue
        if not place.is_folder:
            if is_matched and _is_wanted(place.path, pattern):
                yield found
        elif leads_out:
            yield found
        else:
            try:
                waiting += sorted(_children(place), reverse=True)
            except OSError:
                if is_matched:
                    yield found  # fails in its turn, and the rest go on


def _children(folder: _Place) -> Iterator[_Place]:
    with os.scandir(folder.path or os.curdir) as listing:
        for entry in listing:
            patterns = frozenset(_remaining(folder.patterns, entry.name))
            if entry.name.startswith(".") or not patterns:
                continue
            path, relative, real = (os.path.join(above, entry.name) for above in folder[:3])
            left, is_folder = folder.left, entry.is_dir(follow_symlinks=False)
            if _is_link(entry):
                real, left = os.path.realpath(real), (*left, folder.real)
                if any(_is_within(above, real) for above in left):  # a loop
                    continue
                is_folder = os.path.isdir(path)
            yield _Place(path, relative, real, patterns, is_folder, left)


def _is_link(entry: os.DirEntry[str]) -> bool:
    """Windows also has junctions, which lead elsewhere just as well."""
    if sys.platform == "win32":
        if entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            return True
    return entry.is_symlink()


def _remaining(patterns: Iterable[Pattern], name: str) -> Iterator[Pattern]:
    for pattern in patterns:
        if not pattern:
            yield pattern
        elif pattern[0] == ANY_FOLDERS:
            yield pattern
            yield from _remaining([pattern[1:]], name)
        elif fnmatch.fnmatch(name, pattern[0]):
            yield pattern[1:]


def _is_within(real: str, folder: str) -> bool:
    return os.path.join(real, "").startswith(os.path.join(folder, ""))


def is_output(name: str) -> bool:
    return os.path.splitext(name)[0].removesuffix(NINE).endswith(OUTPUT_MARK)


def _is_wanted(path: str, pattern: Pattern) -> bool:
    extension = os.path.splitext(path)[1]
    is_asked_for = bool(extension and pattern) and pattern[-1].endswith(extension)
    if is_output(path) or not (is_asked_for or extension.lower() in FOUND_EXTENSIONS):
        return False
    return os.path.isfile(path) or not os.path.exists(path)  # no pipes
