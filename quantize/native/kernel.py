"""The `kernel` and `helper` decorators: plain Python in, machine code out.

Numba compiles a kernel on its first use. Later processes load the object code through llvmlite
and never import Numba, whose start-up alone takes longer than quantizing a photo.
"""

import ctypes
import functools
import logging
import os
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from quantize.native import cache, machine
from quantize.native.signature import SCALARS, machine_arguments, machine_types, parameters_of

Function = TypeVar("Function", bound=Callable[..., Any])

CHECKED_SWITCH = "QUANTIZE_CHECK_BOUNDS"

logger = logging.getLogger("quantize.native")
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

    def __call__(self, *values: Any) -> Any:
        words = machine_arguments(self.parameters, values)
        if os.environ.get(CHECKED_SWITCH):
            return self.checked(*values)
        return (self.native or self.load())(*words)  # ctypes releases the GIL

    @functools.cached_property
    def checked(self) -> Callable[..., Any]:
        from quantize.native import compiler

        with _loading:
            return compiler.with_bounds_checks(self.function, HELPERS)

    def load(self) -> Callable[..., Any]:
        with _loading:
            if self.native is None:
                key = cache.key_for(self.function, machine.description())
                cached = cache.read(key)
                address = cached and machine.load(cached, key)
                address = address or machine.load(self._compile(key), key)
                result: Any = SCALARS.get(self.function.__annotations__["return"])
                self.native = ctypes.CFUNCTYPE(result, *machine_types(self.parameters))(address)
            return self.native

    def _compile(self, key: str) -> bytes:
        logger.info("compiling %s", self.function.__name__)
        from quantize.native import compiler

        code = machine.target().emit_object(compiler.optimised_module(self.function, HELPERS, key))
        cache.write(key, code)
        return cast(bytes, code)


def kernel(function: Function) -> Function:
    """Run `function` as machine code. It may allocate and raise nothing."""
    KERNELS.append(Kernel(cast(FunctionType, function)))
    return cast(Function, KERNELS[-1])


def helper(function: Function) -> Function:
    """Let kernels call `function`; it is inlined into them."""
    HELPERS.append(cast(FunctionType, function))
    return function
