import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from pictures import COMMAND, badge
from PIL import Image
from systems import needs

from quantize.native import cache
from quantize.native.precompile import compile_missing, every_kernel

MODULE = """
import sys
import numpy as np
from quantize.native import helper, kernel
from quantize.native.arrays import F32x1
import settings
from settings import GAIN
{before}

@helper
def shifted(value):
    return value + {shift}

@kernel
def apply(values: F32x1, factor: float) -> float:
    {extra}
    return shifted(values[0]) * factor * GAIN + settings.OFFSET

print(apply(np.full(1, 2, np.float32), 10), "numba" in sys.modules)
"""

WITH_WORKERS = """
import logging, multiprocessing
from quantize.batch.processes import Processes
from quantize.native import cache, kernel

logging.basicConfig(level=logging.INFO, format="%(message)s")

@kernel
def following(number: int) -> int:
    return number + 1

def work(number):
    return following(number)

def refuse(*_, **__):
    raise PermissionError

if __name__ == "__main__":
    context = multiprocessing.get_context("{start_method}")
    multiprocessing.get_context = lambda _=None: context
    cache.Path.mkdir = refuse
    with Processes(2) as pool:
        print(*pool.map(work, range(4)))
"""


def start(shift=1, gain=1, offset=0, extra="pass", before="", **environment):
    Path("tiny.py").write_text(MODULE.format(shift=shift, extra=extra, before=before))
    Path("settings.py").write_text(f"GAIN, OFFSET = {gain}, {offset}")
    return again(**environment)


def again(**environment):
    environment = os.environ | {"QUANTIZE_CACHE_DIR": "cache"} | environment
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, "-B", "tiny.py"], env=environment, **pipes)


def said(process):
    return process.communicate()[0].strip()


def test_racing_first_runs_agree_and_later_ones_skip_numba():
    racers = [start(), again(), again()]
    assert {said(racer).split()[0] for racer in racers} == {"30.0"}
    assert said(again()) == "30.0 False"
    assert len(list(Path("cache").iterdir())) == 1


@needs("geteuid")
def test_the_cache_is_private():
    said(start())
    assert Path("cache").stat().st_mode & 0o077 == 0


def test_a_changed_helper_or_constant_is_compiled_anew():
    assert said(start()) == "30.0 True"
    assert said(start(shift=2)) == "40.0 True"
    assert said(start(shift=2, gain=2)) == "80.0 True"
    assert said(start(shift=2, gain=2, offset=1)) == "81.0 True"


@pytest.mark.parametrize("harm", ["cut", "flipped", pytest.param("shared", marks=needs("geteuid"))])
def test_a_bad_entry_costs_only_a_compile(harm):
    said(start())
    (entry,) = Path("cache").iterdir()
    content = entry.read_bytes()
    if harm == "shared":
        entry.chmod(0o666)
    else:
        entry.write_bytes(content[:200] if harm == "cut" else content[:-9] + b"x" * 9)
    assert said(again()) == "30.0 True"
    assert said(again()) == "30.0 False"


def test_an_unwritable_cache_is_named_and_costs_only_a_compile():
    command = "from quantize.cli import console; console.announce_compiling(quiet=False)"
    assert said(start(QUANTIZE_CACHE_DIR="tiny.py/cache")) == "30.0 True"
    told = said(start(before=command, QUANTIZE_CACHE_DIR="tiny.py/cache"))
    compiling, warning, answer = told.splitlines()
    assert compiling.startswith("compiling")
    assert str(Path("tiny.py/cache")) in warning and "QUANTIZE_CACHE_DIR" in warning
    assert answer == "30.0 True"


def test_entries_long_unused_are_cleared_and_nothing_else():
    def aged(days, *paths):
        for path in paths:
            os.utime(path, (time.time() - days * 24 * 3600,) * 2)

    entries = []
    for shift in (1, 2, 3):
        said(start(shift))
        entries += set(Path("cache").iterdir()) - set(entries)
    stale, recent, used = entries
    foreign = Path("cache", "photo_0123456789abcdef")
    foreign.write_bytes(b"someone's own")
    aged(40, stale, used, foreign)
    aged(20, recent)
    assert said(again()) == "50.0 False"
    said(start(shift=4))
    assert [path.exists() for path in (stale, recent, used, foreign)] == [False, True, True, True]


def test_settings_for_numba_do_not_outdate_the_code():
    said(start())
    assert said(again(NUMBA_NUM_THREADS="1", NUMBA_CACHE_DIR="elsewhere")) == "30.0 False"


@pytest.mark.parametrize("step", ["compiler.llvm_source", "compiler.object_code", "machine.load"])
def test_plain_numba_takes_over_from_a_step_that_fails(step):
    broken = f"from quantize.native import compiler, machine; {step} = None"
    assert said(start(before=broken)) == "30.0 True"
    assert not Path("cache").exists()


def test_plain_numba_runs_a_kernel_whose_source_is_gone():
    assert said(start(before="import os; os.remove(__file__)")) == "30.0 True"


def test_a_kernel_may_call_the_c_library():
    assert said(start(extra="factor = np.exp(factor - 10)")) == "3.0 True"
    assert said(again()) == "3.0 False"


def test_a_kernel_that_needs_numba_gets_it_in_every_run():
    assert said(start(extra="print(7)")).split() == ["7", "30.0", "True"]
    assert said(again()).split() == ["7", "30.0", "True"]


def test_a_kernel_that_allocates_is_refused():
    assert "TypingError" in said(start(extra="values = np.zeros(int(factor), np.float32)"))


def test_the_switch_checks_bounds():
    assert "IndexError" in said(start(extra="factor = values[5]", QUANTIZE_CHECK_BOUNDS="1"))


@pytest.mark.parametrize(
    "wrong", [np.zeros(4, np.int8), np.zeros((2, 2), np.uint8), np.zeros(8, np.uint8)[::2], [1]]
)
def test_arrays_are_checked(wrong):
    from quantize.remap.dither import _count

    with pytest.raises(TypeError, match="indices must be a contiguous uint8"):
        _count(wrong, np.zeros(1024, np.int64))


def test_every_kernel_loads_in_a_process_without_numba():
    compile_missing()
    script = """
import sys
from quantize.native.precompile import every_kernel
for kernel in every_kernel():
    kernel.load()
print(sum(bool(kernel.native) for kernel in every_kernel()), "numba" in sys.modules)"""
    answer = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert answer == f"{len(every_kernel())} False\n"


@pytest.mark.skipif(not cache.IN_WHEEL.exists(), reason="an editable install has no wheel")
def test_the_wheel_has_every_kernel(source):
    assert {path.name for path in cache.IN_WHEEL.iterdir()} == {k.key for k in every_kernel()}
    empty = os.environ | {"QUANTIZE_CACHE_DIR": "cache"}
    run = subprocess.run([*COMMAND, source], env=empty, capture_output=True, text=True, check=True)
    assert "compiling" not in run.stderr
    assert not Path("cache").exists()


@pytest.mark.parametrize("start_method", ["fork", "spawn"] if os.name == "posix" else ["spawn"])
def test_workers_get_code_from_their_parent_where_no_cache_can_be_written(start_method):
    Path("tiny.py").write_text(WITH_WORKERS.format(start_method=start_method))
    compile_missing()
    compiling, warning, answer = said(again(QUANTIZE_CACHE_DIR=str(cache.folder()))).splitlines()
    assert (compiling, answer) == ("compiling following", "1 2 3 4")
    assert "cannot write" in warning


def test_a_crash_speaks(source):
    script = """
import os, sys
from quantize.__main__ import run
from quantize.cli import main
main.main = lambda _: (os.write(2, b"LLVM ERROR: out of memory"), os.abort())
run()"""
    told = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "LLVM ERROR: out of memory" in told and "Fatal Python error" in told


def test_the_baseline_instruction_set_gives_the_same_bytes(source):
    Image.fromarray(badge()[::4, ::4]).save("badge.png")
    baseline = {
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
    }
    for folder, environment in (("native", {}), ("generic", baseline)):
        words = [*COMMAND, source, "badge.png", "-k", "40", "-o", folder]
        subprocess.run(words, env=os.environ | environment, check=True)
    for name in ("photo.png", "badge.png"):
        assert Path("native", name).read_bytes() == Path("generic", name).read_bytes()


def test_a_warm_run_imports_nothing_heavy(source):
    script = """
import sys
from quantize.cli.main import main
main(["photo.png", "-k", "16", "-o", "out.png"])
print(*sys.modules)"""
    for _ in range(2):
        imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "numpy" in imported
    heavy = {
        "numba",
        "av",
        "tqdm",
        "matplotlib",
        "numpy.random",
        "numpy.ma",
        "multiprocessing",
        "quantize.report",
        "quantize.swatches",
        "quantize.palette.formats",
    }
    assert not imported & heavy
