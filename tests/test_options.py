"""Options are declared once, and serve the type checker, `help`, the commands and their errors."""

import os
import pydoc
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from pictures import COMMAND, ROOT, photo
from PIL import Image

import quantize
from quantize import QuantizeError, UnreachableError, UsageError, quantize_files
from quantize.cli import images
from quantize.encode.formats import OUTPUT_FORMATS, FormatName

WRONG_CALLS = [
    'quantize("a.png", efort="best")',
    'quantize("a.png", dither="floid")',
    'quantize("a.png", "many")',
    'quantize("a.png", sort="hue")',
    'quantize("a.png").to_bytes("jpeg")',
    'extract_palette("a.png", dither="none")',
    'quantize_files("in", resume="yes")',
    'analyze("a.png", space="hsl")',
]


def test_mypy_takes_the_examples_and_refuses_wrong_keywords():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    for number, example in enumerate(examples):
        Path(f"example{number}.py").write_text(example, "utf-8")
    imports = "from quantize import analyze, extract_palette, quantize, quantize_files"
    Path("wrong.py").write_text("\n".join([imports, *WRONG_CALLS]))
    Path("mypy.ini").write_text(f"[mypy]\nmypy_path = {ROOT}\nfollow_imports = silent")
    done = subprocess.run([sys.executable, "-m", "mypy", "."], capture_output=True, text=True)
    refused = set(re.findall(r"^(\S+:\d+): error", done.stdout, re.MULTILINE))
    assert refused == {f"wrong.py:{line + 2}" for line in range(len(WRONG_CALLS))}, done


@pytest.mark.parametrize(
    ("name", "own", "other"),
    [
        ("quantize", "dither", "resume"),
        ("extract_palette", "sort", "dither"),
        ("quantize_files", "resume", "sort"),
        ("analyze", "space", "effort"),
    ],
)
def test_help_lists_the_keywords_that_a_function_takes(name, own, other):
    function = getattr(quantize, name)
    text = pydoc.render_doc(function)
    assert f" {own}: " in text and f" {other}: " not in text
    with pytest.raises(UsageError, match=f"`{other}` is not an option"):
        function("a.png", **{other: True})


def test_the_short_help_is_one_screen_and_the_long_one_has_all(cli):
    def flags(run):
        return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", "\n".join(run.lines), re.MULTILINE))

    short, every = cli("-h"), {param.opts[-1] for param in images.command.params[1:]}
    assert len(short.lines) <= 24
    assert {"--colors", "--output", "--help"} < flags(short) and "--tol" not in flags(short)
    assert flags(cli("--help")) == every | {"--help"}


def test_every_output_format_can_be_named():
    assert get_args(FormatName) == tuple(OUTPUT_FORMATS)


@pytest.mark.parametrize(
    ("options", "keyword", "flag"),
    [
        ({"dither_strength": 2}, "`dither_strength`", "--dither-strength"),
        ({"dither": "none", "dither_strength": 1}, "`dither=none`", "--dither none"),
        ({"keep": "red,blue", "k": 1}, "`k=1`", "-k 1"),
        ({"max_pixels": 10}, "`max_pixels`", "--max-pixels"),
        ({"max_size": 50}, "`fit`", "--fit"),
        ({"fps": 5}, "`fps`", "--fps"),
    ],
)
def test_an_error_names_the_keyword_or_the_flag(cli, source, options, keyword, flag):
    with pytest.raises(QuantizeError, match=keyword) as caught:
        quantize.quantize(source, **options)
    assert "--" not in str(caught.value)
    flags = {name: "-k" if name == "k" else "--" + name.replace("_", "-") for name in options}
    run = cli(source, *(word for name in options for word in (flags[name], options[name])))
    assert run.fails(caught.value.exit_status, flag) and "`" not in run.errors[0]


def test_an_error_crosses_processes_as_itself(source):
    with ProcessPoolExecutor(1) as pool:
        (record,) = quantize_files(source, max_size=50, executor=pool)
    assert isinstance(record.exception, UnreachableError) and record.exit_status == 3
    assert "`fit`" in record.error

    Path("in").mkdir()
    for number in range(8):  # enough for the command to start processes
        Path(f"in/`fit`{number}.png").write_bytes(source.read_bytes())
    words = [*COMMAND, "in", "-q", "-j", "2", "--max-pixels", "10"]
    lines = subprocess.run(words, capture_output=True, text=True).stderr.splitlines()
    assert len(lines) == 8
    start = os.path.join("in", "`fit`")
    assert all(start in line and line.endswith("; --max-pixels raises it") for line in lines)


@pytest.mark.parametrize("width", [3, 4])
def test_a_narrow_mask_is_not_taken_for_a_list_of_colours(width):
    image = np.hstack([photo((40, 40)), photo((40 * width - 40, 40))[..., ::-1]])
    mask = np.array([[1.0] + [0.0] * (width - 1)])
    palette = quantize.quantize(image, 8, mask=mask).palette.rgba.astype(int)
    assert (palette[:, 0] + 12 >= palette[:, 2]).all()


def test_palette_load_takes_an_image_with_nothing_else_imported():
    Image.new("RGB", (2, 2), "teal").save("teal.png")
    script = "from quantize import Palette; print(*Palette.load('teal.png').hex)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "#008080\n"
