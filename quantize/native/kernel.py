"""The `kernel` and `helper` decorators: plain Python in, machine code out.

Numba compiles a kernel when the wheel is built, or else on its first use. A process loads that
object code through llvmlite and never imports Numba, which takes longer than quantizing a photo.
"""

import ctypes
import functools
import logging
import os
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from quantize.native import cache, keys, machine
from quantize.native.signature import (
    SCALARS,
    machine_arguments,
    machine_types,
    parameters_of,
    plain_arguments,
)

Function = TypeVar("Function", bound=Callable[..., Any])

CHECKED_SWITCH = "QUANTIZE_CHECK_BOUNDS"

logger = logging.getLogger("quantize.native")
logger.addHandler(logging.NullHandler())  # the library never prints
HELPERS: list[FunctionType] = []
KERNELS: list["Kernel"] = []

_loading = threading.Lock()
if hasattr(os, "register_at_fork"):  # a child must not inherit a half-loaded kernel
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


class Kernel:
    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.parameters = parameters_of(function)
        self.native: Callable[..., Any] | None = None
        self.plain: Callable[..., Any] | None = None

    def __call__(self, *values: Any) -> Any:
        words = machine_arguments(self.parameters, values)
        if not (self.native or self.plain):
            self.load()
        if self.native:
            return self.native(*words)  # ctypes releases the GIL
        assert self.plain
        return self.plain(*plain_arguments(self.parameters, values))

    @functools.cached_property
    def key(self) -> str:
        return keys.key_for(self.function)

    def load(self) -> None:
        with _loading:
            if self.native or self.plain:
                return
            if not (checked := bool(os.environ.get(CHECKED_SWITCH))):
                try:
                    self.native = self._from_object_code()
                    return
                except Exception as error:  # slow to start is better than not at all
                    logger.debug("plain Numba runs %s: %s", self.function.__name__, error)
            from quantize.native import compiler

            self.plain = compiler.plain(self.function, HELPERS, checked)

    def _from_object_code(self) -> Callable[..., Any]:
        kept = cache.read(self.key)
        code = kept or self._compiled()
        address = machine.load(code, self.key)
        if not kept:
            try:
                cache.write(self.key, code)
            except OSError as error:
                _warn_of_unwritable(str(cache.folder()), error.strerror)
        result: Any = SCALARS.get(self.function.__annotations__["return"])
        return ctypes.CFUNCTYPE(result, *machine_types(self.parameters))(address)

    def _compiled(self) -> bytes:
        logger.info("compiling %s", self.function.__name__.lstrip("_"))
        from quantize.native import compiler

        source = compiler.llvm_source(self.function, HELPERS, self.key)
        code = compiler.object_code(source, self.key, machine.host())
        logger.debug("compiled %s", self.key)
        return code


@functools.cache
def _warn_of_unwritable(folder: str, reason: str) -> None:
    advice = "set QUANTIZE_CACHE_DIR to a folder that can be written"
    logger.warning("cannot write to %s (%s), so every run compiles; %s", folder, reason, advice)


def kernel(function: Function) -> Function:
    """Run `function` as machine code. It may allocate and raise nothing."""
    KERNELS.append(Kernel(_noted(function)))
    return cast(Function, KERNELS[-1])


def helper(function: Function) -> Function:
    """Let kernels call `function`; it is inlined into them."""
    HELPERS.append(_noted(function))
    return function


def _noted(function: Any) -> FunctionType:
    keys.note_source(function)
    return cast(FunctionType, function)
