"""The examples in the docs must run."""

import re
import shlex
import subprocess
from pathlib import Path

import imageio_ffmpeg
import pytest
from pictures import ROOT, badge, photo
from PIL import Image

from quantize.cli import analyze, images, palette

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def samples(source):
    Path("photos").mkdir()
    Image.fromarray(badge()).save("logo.png")
    Image.fromarray(photo(name="chelsea")).save("photos/cat.png")
    Image.fromarray(photo()).save("photos/coffee.jpg")
    pattern = ["-f", "lavfi", "-i", "testsrc=duration=2:size=64x48", "-v", "error", "clip.mp4"]
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), *pattern], check=True)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_commands(page, cli, samples):
    lines = [
        line for line in "".join(blocks(page, "sh")).splitlines() if line.startswith("quantize")
    ]
    assert lines
    for line in lines:
        assert cli(*shlex.split(line, comments=True)[1:]).status == 0, line


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python(page, samples):
    for block in blocks(page, "python"):
        exec(block, {})
    assert Image.open("out.png").mode == "P"


def test_every_option_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    for module in (images, palette, analyze):
        for options in module.command.sections.values():
            assert [one.opts for one in options if not any(name in text for name in one.opts)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
