"""A name for a kernel's object code, which changes with whatever that code was made from.

It does not change with the version of Python or of LLVM, which a wheel cannot know.
"""

import contextlib
import functools
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from quantize.native import machine
from quantize.native.signature import parameters_of

DIGEST_BYTES = 8
COMPILER = ("compiler", "lowering", "machine", "signature", "vector")  # the files that shape code


def digest(data: bytes) -> bytes:
    """Against accidents only. Importing hashlib takes 3 ms."""
    return (zlib.crc32(data) << 32 | zlib.adler32(data)).to_bytes(DIGEST_BYTES)


def key_for(function: FunctionType) -> str:
    layout = _layout(parameters_of(function))
    parts = [f"{machine.description()} {layout}".encode(), *_ingredients(function, set())]
    return f"{function.__name__.lstrip('_')}_{digest(b' '.join([_own_digest(), *parts])).hex()}"


def note_source(function: FunctionType) -> None:
    """On import, since an upgrade may replace the files afterwards."""
    with contextlib.suppress(OSError):  # without them there is no key, and plain Numba takes over
        _own_digest()
        _file_digest(function.__globals__["__file__"])


@functools.cache
def _file_digest(path: str | Path) -> bytes:
    return digest(Path(path).read_bytes())


@functools.cache
def _own_digest() -> bytes:
    return b"".join(_file_digest(Path(__file__).with_name(f"{name}.py")) for name in COMPILER)


def _layout(parameters: Any) -> list[Any]:
    """NamedTuples may be defined in another file."""
    return [(name, _layout(fields) if fields else kind) for name, kind, fields in parameters]


def _ingredients(function: FunctionType, seen: set[FunctionType]) -> Iterator[bytes]:
    seen.add(function)
    yield _file_digest(function.__globals__["__file__"])
    names = sorted(function.__code__.co_names)
    # Numba has its own versions of NumPy's functions, so their source does not count.
    for name, value in _named_in(function.__globals__, names, {np}):
        if isinstance(value, FunctionType):
            if value not in seen:
                yield from _ingredients(value, seen)
        elif name.isupper():  # a constant, perhaps from another file
            yield value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()


def _named_in(
    scope: dict[str, Any], names: list[str], entered: set[ModuleType]
) -> Iterator[tuple[str, Any]]:
    """What `names` can stand for: in `scope`, or as `module.NAME` in a module not yet entered."""
    for name in filter(scope.__contains__, names):
        yield name, (value := scope[name])
        if isinstance(value, ModuleType) and value not in entered:
            entered.add(value)
            yield from _named_in(vars(value), names, entered)
