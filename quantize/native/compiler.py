"""Turn a kernel into self-contained object code. The only user of Numba, with `lowering`."""

import functools
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.extending import register_jitable

from quantize.native import lowering
from quantize.native.arrays import ArrayType
from quantize.native.machine import Platform
from quantize.native.signature import Parameter, parameters_of

SCALAR_TYPES = {int: numba.int64, float: numba.float64, None: numba.void}
# Without its runtime Numba counts no references, and refuses to allocate.
BARE = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

lowering.install()


def plain(function: FunctionType, helpers: list[FunctionType], checked: bool) -> Callable[..., Any]:
    """The kernel as an ordinary Numba function."""
    for helper in helpers:
        _register(helper)
    # Its helpers count no references, so it must not either.
    options: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": False}
    dispatcher: Callable[..., Any] = numba.njit(boundscheck=checked, **options)(function)
    return dispatcher


def llvm_source(function: FunctionType, helpers: list[FunctionType], name: str) -> str:
    for helper in helpers:
        _register(helper)
    compiled = _entry_point(function)
    return str(compiled.inspect_llvm().replace(compiled.native_name, name))


def object_code(source: str, name: str, platform: Platform) -> bytes:
    return bytes(platform.target().emit_object(optimised_module(source, name, platform)))


def optimised_module(source: str, name: str, platform: Platform) -> Any:
    module, target = llvm.parse_assembly(source), platform.target()
    module.triple, module.data_layout = target.triple, str(target.target_data)
    # With only the entry point public, LLVM drops the paths for exceptions and reference counts.
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != name:
            symbol.linkage = "internal"
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return module


@functools.cache
def _register(helper: FunctionType) -> None:
    register_jitable(error_model="numpy", forceinline=True, **BARE)(helper)


def _entry_point(function: FunctionType) -> Any:
    """A C function that rebuilds arrays and tuples from machine words and calls the kernel."""
    body = numba.njit(error_model="numpy", forceinline=True, **BARE)(function)
    scope: dict[str, Any] = {"carray": numba.carray, "body": body}
    words: dict[str, Any] = {}

    def word(kind: Any) -> str:
        name = f"word{len(words)}"
        words[name] = kind
        return name

    def rebuild(parameters: Iterable[Parameter]) -> str:
        values = []
        for _, kind, fields in parameters:
            if isinstance(kind, ArrayType):
                address = word(numba.types.CPointer(numba.from_dtype(np.dtype(kind.dtype))))
                shape = "".join(f"{word(numba.int64)}, " for _ in range(kind.rank))
                values.append(f"carray({address}, ({shape}))")
            elif fields:
                scope[kind.__name__] = kind
                values.append(f"{kind.__name__}({rebuild(fields)})")
            else:
                values.append(word(SCALAR_TYPES[kind]))
        return ", ".join(values)

    call = f"body({rebuild(parameters_of(function))})"
    signature = SCALAR_TYPES[function.__annotations__["return"]](*words.values())
    entry = eval(f"lambda {', '.join(words)}: {call}", scope)
    return numba.cfunc(signature, error_model="numpy")(entry)
