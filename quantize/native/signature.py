"""How a kernel's annotated parameters become machine arguments.

A parameter is an `int`, a `float`, an array from `arrays`, or a NamedTuple of those. An array is
passed as its address and then its shape.
"""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from quantize.native.arrays import ArrayType

SCALARS = {int: ctypes.c_int64, float: ctypes.c_double}
DATA_FIELD = object.__basicsize__  # of NumPy's C struct; `array.ctypes.data` is ten times slower


class Parameter(NamedTuple):
    name: str
    kind: Any  # int, float, an ArrayType or a NamedTuple class
    fields: tuple["Parameter", ...]


def parameters_of(owner: Callable[..., Any]) -> tuple[Parameter, ...]:
    """The parameters of a kernel, or the fields of a NamedTuple."""
    found = []
    for name, annotation in owner.__annotations__.items():
        if name == "return":
            continue
        if annotation in SCALARS:
            found.append(Parameter(name, annotation, ()))
        elif hasattr(annotation, "__metadata__"):
            found.append(Parameter(name, annotation.__metadata__[0], ()))
        else:
            found.append(Parameter(name, annotation, parameters_of(annotation)))
    return tuple(found)


def machine_types(parameters: Iterable[Parameter]) -> list[Any]:
    types: list[Any] = []
    for _, kind, fields in parameters:
        if isinstance(kind, ArrayType):
            types += [ctypes.c_void_p, *[ctypes.c_int64] * kind.rank]
        else:
            types += machine_types(fields) if fields else [SCALARS[kind]]
    return types


def machine_arguments(parameters: Iterable[Parameter], values: Iterable[Any]) -> list[Any]:
    """Flatten `values`, checking each array, since the kernel will trust a raw pointer."""
    words: list[Any] = []
    for (name, kind, fields), value in zip(parameters, values, strict=True):
        if fields:
            words += machine_arguments(fields, value)
        elif not isinstance(kind, ArrayType):
            words.append(kind(value))
        else:
            is_array = isinstance(value, np.ndarray) and value.flags.c_contiguous
            if not is_array or value.dtype != kind.dtype or value.ndim != kind.rank:
                dtype = kind.dtype.__name__
                raise TypeError(f"{name} must be a contiguous {dtype} array of rank {kind.rank}")
            words.append(ctypes.c_void_p.from_address(id(value) + DATA_FIELD))
            words += value.shape
    return words


def plain_arguments(parameters: Iterable[Parameter], values: Iterable[Any]) -> Iterator[Any]:
    """For plain Numba, which would otherwise keep a float32 where machine code gets a double."""
    for (_, kind, fields), value in zip(parameters, values, strict=True):
        if fields:
            yield kind(*plain_arguments(fields, value))
        else:
            yield value if isinstance(kind, ArrayType) else kind(value)
