"""Every kernel, compiled for every platform. LIEF says what the object code needs."""

import functools
import re

import lief
import llvmlite.binding as llvm
import pytest

from quantize.native import compiler
from quantize.native.kernel import HELPERS
from quantize.native.machine import BASELINE, X86_LEVEL, Platform
from quantize.native.precompile import every_kernel
from quantize.native.symbols import undefined_symbols

STANDARD = {"memcpy", "memmove", "memset"}
ROUNDING = {"floor", "floorf", "rint", "rintf"}  # instructions, except on the oldest x86-64
APPLE = {"memset_pattern16", "bzero", "__bzero"}
PLATFORMS = {
    Platform("x86_64-unknown-linux-gnu", X86_LEVEL): STANDARD,
    Platform("aarch64-unknown-linux-gnu", BASELINE): STANDARD,
    Platform("x86_64-apple-darwin22", X86_LEVEL): STANDARD | APPLE,
    Platform("x86_64-apple-darwin22", BASELINE): STANDARD | APPLE | ROUNDING,  # under Rosetta
    Platform("arm64-apple-darwin23", BASELINE): STANDARD | APPLE,
    Platform("x86_64-pc-windows-msvc-elf", X86_LEVEL): STANDARD | {"__chkstk"},
    Platform("aarch64-pc-windows-msvc-elf", BASELINE): STANDARD | {"__chkstk"},
}

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()


@functools.cache
def source_of(kernel):
    return compiler.llvm_source(kernel.function, HELPERS, "entry")


def has_target(platform):
    try:
        return bool(platform.target())
    except RuntimeError:
        return False


def needs_of(code):
    binary = lief.parse(code)
    if isinstance(binary, lief.ELF.Binary):
        return {symbol.name for symbol in binary.symbols if symbol.name and not symbol.shndx}
    undefined = lief.MachO.Symbol.TYPE.UNDEFINED
    return {symbol.name[1:] for symbol in binary.symbols if symbol.type == undefined}


@pytest.mark.parametrize(
    "kernel", every_kernel(), ids=lambda one: f"{one.function.__module__}.{one.function.__name__}"
)
def test_a_kernel_needs_only_the_c_library(kernel):
    platforms = list(filter(has_target, PLATFORMS))
    assert platforms
    for platform in platforms:
        code = compiler.object_code(source_of(kernel), "entry", platform)
        assert set(undefined_symbols(code)) == needs_of(code), platform
        assert needs_of(code) <= PLATFORMS[platform], platform


def test_assignment_is_vectorised():
    from quantize.cluster.points import _assign

    if not has_target(platform := next(iter(PLATFORMS))):
        pytest.skip("the check reads AVX2 assembly")
    module = compiler.optimised_module(source_of(_assign), "entry", platform)
    lines = platform.target().emit_assembly(module).splitlines()
    on_wide_registers = {line.split()[0] for line in lines if re.search(r"%ymm", line)}
    assert {"vmulps", "vminps"} <= on_wide_registers
