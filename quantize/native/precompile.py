"""Compile every kernel that is not kept yet: before a batch starts its workers, and for a wheel."""

import contextlib
import importlib
import sys
from pathlib import Path

from quantize.native import cache
from quantize.native.kernel import KERNELS, Kernel

PACKAGE = Path(__file__).parents[1]


def every_kernel() -> list[Kernel]:
    for path in sorted(PACKAGE.rglob("*.py")):
        if b"\n@kernel" in path.read_bytes():
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            importlib.import_module(".".join(parts))
    return KERNELS


def compile_missing(share: slice = slice(None)) -> None:
    for kernel in every_kernel()[share]:
        with contextlib.suppress(OSError):  # it has no source, and so no key
            if not cache.read(kernel.key):
                kernel.load()


if __name__ == "__main__":
    number, count = map(int, sys.argv[1:])
    compile_missing(slice(number, None, count))
