"""`Vec4`: four float32 lanes in one register, so that a colour is one value inside a kernel.

These are declarations for kernels and helpers; `lowering` gives each its machine instructions.
Every operation is exactly rounded, so results do not depend on the instruction set.
"""

from typing import Any, Protocol

from quantize.native.arrays import F32x2


class Vec4(Protocol):
    """Arithmetic is lane by lane. A number on the right stands for four of itself."""

    def __add__(self, other: Any) -> "Vec4": ...
    def __sub__(self, other: Any) -> "Vec4": ...
    def __mul__(self, other: Any) -> "Vec4": ...
    def __truediv__(self, other: Any) -> "Vec4": ...
    def __getitem__(self, lane: int) -> Any: ...


_ONLY_IN_KERNELS = "vectors exist only inside kernels"


def vec4(first: Any, second: Any, third: Any, fourth: Any) -> Vec4:
    raise TypeError(_ONLY_IN_KERNELS)


def load(rows: F32x2, row: Any) -> Vec4:
    """One row of an (n, 4) array."""
    raise TypeError(_ONLY_IN_KERNELS)


def store(rows: F32x2, row: Any, value: Vec4) -> None:
    raise TypeError(_ONLY_IN_KERNELS)


def minimum(vector: Vec4, other: Any) -> Vec4:
    raise TypeError(_ONLY_IN_KERNELS)


def maximum(vector: Vec4, other: Any) -> Vec4:
    raise TypeError(_ONLY_IN_KERNELS)


def total(vector: Vec4) -> Any:
    """The sum of the lanes."""
    raise TypeError(_ONLY_IN_KERNELS)


def truncate(vector: Vec4) -> Vec4:
    """Each lane rounded towards zero."""
    raise TypeError(_ONLY_IN_KERNELS)


def pack(vector: Vec4) -> int:
    """The whole parts of the lanes, which lie in 0..32767, as one 64-bit number."""
    raise TypeError(_ONLY_IN_KERNELS)


def rough_cube_root(vector: Vec4) -> Vec4:
    """Within 4%, from a third of the exponent."""
    raise TypeError(_ONLY_IN_KERNELS)


def square_root(number: Any) -> Any:
    """Of one float32, as an instruction: Numba's own calls the C library."""
    raise TypeError(_ONLY_IN_KERNELS)


def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional expression without a branch, for conditions that the CPU cannot predict."""
    raise TypeError(_ONLY_IN_KERNELS)
