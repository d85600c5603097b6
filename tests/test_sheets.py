"""The mood board, as PNG and as SVG."""

import base64
import io
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pictures import gradient, logo, rgba
from PIL import Image

from quantize import Palette

SVG = "{http://www.w3.org/2000/svg}"


def test_a_sheet_shows_the_picture_and_swatches_sized_by_share(cli):
    Path("private").mkdir()
    image = np.zeros((100, 200, 3), np.uint8)
    image[:, :120], image[:, 120:170], image[:, 170:] = (200, 0, 0), (0, 0, 200), (0, 200, 0)
    Image.fromarray(image).save("private/&a;.png")
    assert cli("palette", "private/&a;.png", "-o", "s.svg", "-o", "s.png").status == 0
    root = ElementTree.parse("s.svg").getroot()
    heights = np.array([float(one.get("height")) for one in root.findall("*[@class='swatch']")])
    assert heights / heights.sum() == pytest.approx([0.6, 0.25, 0.15], abs=0.01)
    assert "&a;.png" in root.itertext() and "private" not in Path("s.svg").read_text()

    embedded = root.find(f"{SVG}image")
    shown = Image.open(io.BytesIO(base64.b64decode(embedded.get("href").split(",")[1])))
    assert np.abs(np.asarray(shown, float) - image).mean() < 2
    x, y, width, height = (2 * int(embedded.get(key)) for key in ("x", "y", "width", "height"))
    drawn = Image.open("s.png").crop((x, y, x + width, y + height)).resize((200, 100))
    assert np.abs(np.asarray(drawn, float) - image).mean() < 2


def test_several_inputs_give_one_sheet(cli):
    Path("in").mkdir()
    logo("white", "red").save("in/a.png")
    logo((0, 0, 0, 0), "blue").save("in/b.png")
    Path("in/bad.png").write_text("no")
    assert cli("palette", "in", "-o", "s.svg", "-o", "s.png").fails(1, "bad.png")
    assert len(ElementTree.parse("s.svg").findall(f"{SVG}image")) == 2
    for sheet in ("s.svg", "s.png"):
        assert Palette.load(sheet).hex == ["#ffffff", "#ff0000", "#0000ff"]
    assert cli("palette", "in", "--format", "svg").stdout == Path("s.svg").read_bytes()


@pytest.mark.parametrize(("height", "width", "k"), [(1, 900, 16), (900, 1, 3), (60, 80, 40)])
def test_every_swatch_shows_whatever_the_shape(cli, height, width, k):
    Image.fromarray(gradient((0, 0, 90), (255, 200, 0), height, width)).save("in.png")
    assert cli("palette", "in.png", "-k", k, "-o", "s.png").status == 0
    right_edge = rgba("s.png")[:, -80::-720].reshape(-1, 4)
    assert set(Palette.load("s.png").hex) <= set(Palette(np.unique(right_edge, axis=0)).hex)
