"""This machine, as LLVM sees it, and the loading of object code into this process."""

import ctypes
import functools
import os
import sys
from typing import Any, NamedTuple

from quantize.native.symbols import undefined_symbols

# Code is made for a level of processor, not a model, so that a wheel serves other machines too.
BASELINE, X86_LEVEL = "generic", "x86-64-v3"
X86_LEVEL_FEATURES = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")
WINDOWS_C_LIBRARIES = ("ucrtbase", "ntdll")


class Platform(NamedTuple):
    triple: str
    processor: str

    def target(self) -> Any:
        family = _llvm().Target.from_triple(self.triple)
        return family.create_target_machine(cpu=self.processor, opt=3, jit=True)


@functools.cache
def _llvm() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@functools.cache
def host() -> Platform:
    triple = _llvm().get_process_triple()
    features = _llvm().get_host_cpu_features() if triple.startswith("x86_64") else {}
    level = X86_LEVEL if all(map(features.get, X86_LEVEL_FEATURES)) else BASELINE
    return Platform(triple, os.environ.get("NUMBA_CPU_NAME") or level)


def description() -> str:
    """What code must have been made for. A triple also names a vendor and a system's version."""
    return f"{sys.platform} {host().triple.partition('-')[0]} {host().processor}"


@functools.cache
def _engine() -> Any:
    """Code lives only as long as this does."""
    return _llvm().create_mcjit_compiler(_llvm().parse_assembly(""), host().target())


@functools.cache
def _is_supplied(symbol: str) -> bool:
    names = WINDOWS_C_LIBRARIES if sys.platform == "win32" else (None,)
    is_in_c_library = any(hasattr(ctypes.CDLL(name), symbol) for name in names)
    return is_in_c_library and bool(_llvm().address_of_symbol(symbol))


def load(code: bytes, symbol: str) -> int:
    """The address of `symbol` in `code`."""
    engine = _engine()
    # LLVM would end the process for lack of any, and Numba's are absent from later processes.
    if missing := [name for name in undefined_symbols(code) if not _is_supplied(name)]:
        raise LookupError(f"the C library lacks {', '.join(missing)}")
    engine.add_object_file(_llvm().ObjectFileRef.from_data(code))
    engine.finalize_object()
    if not (address := engine.get_function_address(symbol)):
        raise LookupError(f"the code lacks {symbol}")
    return int(address)
