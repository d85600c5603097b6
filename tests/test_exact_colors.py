"""What must stay exact whatever else is asked: clear and opaque pixels, marks, and entries."""

from pathlib import Path

import numpy as np
import pytest
from pictures import badge, encoded, photo, read_png, rgba
from PIL import Image, ImageSequence

from quantize import Palette, UsageError, quantize
from quantize.color.pixels import pack
from quantize.fit.histogram import Weighting, count_colors
from quantize.remap.dither import DITHERS

LEFT_HALF = np.array([[255, 0]], np.uint8)


def cut_out():
    """A clear corner, an opaque corner, and a long fade between them."""
    alpha = np.linspace(-20, 275, 120).clip(0, 255).astype(np.uint8)
    return np.dstack([photo((120, 60)), np.tile(alpha, (60, 1))])


def assert_alpha_extremes(image, result):
    alpha = read_png(result.to_bytes())[0][..., 3]
    assert not alpha[image[..., 3] == 0].any()
    assert (alpha[image[..., 3] == 255] == 255).all()


@pytest.mark.parametrize("dither", ["auto", "none", "floyd-steinberg", "bayer"])
@pytest.mark.parametrize(
    ("k", "options"),
    [
        (3, {"keep": "black,white"}),
        (2, {"keep": "red", "weights": "uniform"}),
        (2, {"keep": "#ff00ff00"}),
        (3, {"keep": "#ff000080", "algorithm": "medoids"}),
        (4, {"keep": "#ff00ff00,red,blue"}),
        (4, {"palette": "transparent,black,white,red,gray,tan,brown"}),
        (3, {"palette": "black,white,red,#00ff0000,tan"}),
        (2, {"palette": "#a0603080,#a0603040,blue,transparent"}),
        (2, {"palette": "#a0603080,blue"}),
        (256, {"palette": "#a0603005,#ff00ff00,blue"}),
        (2, {"mask": LEFT_HALF}),
        (3, {"mask": 255 - LEFT_HALF, "keep": "black,white"}),
        (2, {"mask": LEFT_HALF, "palette": "#a0603040,blue,transparent"}),
    ],
)
def test_clear_stays_clear_and_opaque_opaque(k, options, dither):
    result = quantize(cut_out(), k, dither=dither, **options)
    assert_alpha_extremes(cut_out(), result)
    assert len(result.palette) <= k


@pytest.mark.parametrize("goal", [{"quality": 0}, {"k": "auto"}])
def test_a_chosen_k_leaves_room_for_transparency(goal):
    image = np.dstack([photo((60, 60)), np.full((60, 60), 255, np.uint8)])
    image[0, 0, 3] = 0
    keep = quantize(image[1:], 14).palette
    assert_alpha_extremes(image, quantize(image, keep=keep, **goal))


@pytest.mark.parametrize("dither", DITHERS)
@pytest.mark.parametrize("options", [{"keep": "#ff00ff00"}, {"palette": "red,#ff00ff00,white"}])
def test_a_clear_entry_keeps_its_rgb(options, dither):
    result = quantize(badge(), 8, dither=dither, **options)
    assert (read_png(result.to_bytes())[0][badge()[..., 3] == 0] == (255, 0, 255, 0)).all()
    assert (result.palette.rgba[:, 3] == 0).sum() == 1


def test_only_one_clear_colour_can_be_kept():
    with pytest.raises(UsageError, match="only one"):
        quantize(badge(), keep="#ff00ff00,transparent")


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
@pytest.mark.parametrize("dither", ["auto", "none"])
def test_a_step_between_near_entries_is_painted(format, dither):
    frames = np.full((4, 24, 24, 3), 100, np.uint8)
    frames[1, 3, 3] = frames[2, 8:20, 8:20] = 101
    first, *rest = map(Image.fromarray, frames)
    clip = encoded(first, "PNG", save_all=True, append_images=rest, duration=50)
    quantize(clip, palette="#646464,#656565,red", dither=dither).save(f"out.{format}")
    shown = ImageSequence.all_frames(Image.open(f"out.{format}"), lambda one: one.convert("RGB"))
    assert np.array_equal(shown, frames)


def test_a_clear_entry_keeps_its_rgb_in_webp():
    quantize(badge(), 8, keep="#ff00ff00").save("out.webp")
    assert (np.array(Image.open("out.webp"))[badge()[..., 3] == 0] == (255, 0, 255, 0)).all()


@pytest.fixture
def button():
    """A nine-patch, beside an ordinary picture. Returns its pixels."""
    pixels = np.zeros((102, 102, 4), np.uint8)
    pixels[1:-1, 1:-1] = np.dstack([photo((100, 100)) // 2 + 8, np.full((100, 100), 255)])
    pixels[0, 50] = pixels[50, 0] = (0, 0, 0, 255)
    pixels[-1, 1] = (255, 0, 0, 255)
    Path("in").mkdir()
    Image.fromarray(pixels).save("in/button.9.png")
    Image.fromarray(photo()).save("in/a.png")
    return pixels


def assert_same_border(pixels, content):
    result = read_png(content)[0]
    assert np.array_equal(result[[0, -1]], pixels[[0, -1]])
    assert np.array_equal(result[:, [0, -1]], pixels[:, [0, -1]])


@pytest.mark.parametrize(
    "words",
    [
        *("-k 8", "-k auto", "--quality 0", "--max-size 1kB", "-k 8 --dither floyd-steinberg"),
        *("-k 8 --shared-palette", "--palette #111,#a00,tan", "-k 4 --palette #111,tan,black,red"),
        "-k 8 --in-place",
    ],
)
def test_nine_patch_marks_stay_exact(cli, button, words):
    folder, output = ("in", []) if "--in-place" in words else ("out", ["-o", "out"])
    inputs = "in/button.9.png" if "--max-size" in words else "in"
    assert cli(inputs, *output, *words.split()).status == 0
    assert Image.open(f"{folder}/button.9.png").mode == "P"
    assert_same_border(button, Path(folder, "button.9.png").read_bytes())


def test_a_derived_name_is_still_a_nine_patch(cli, button):
    names = ["in/button-quantized.9.png", "in/button.9.png"]
    for inputs in (["in"], ["in"], names):  # it is never taken for an input
        assert cli(*inputs, "-k", 8, "--force").status == 0
        assert sorted(path.as_posix() for path in Path("in").glob("button*")) == names
    assert_same_border(button, Path("in/button-quantized.9.png").read_bytes())


def test_nine_patch_from_the_library(button):
    assert_same_border(button, quantize(Path("in/button.9.png"), 8).to_bytes())


@pytest.mark.parametrize("words", ["-k 2", "--fit 50x", "--background white"])
def test_what_would_spoil_a_nine_patch_is_refused(cli, button, words):
    assert cli("in/button.9.png", *words.split()).fails(2, "nine-patch")


@pytest.mark.parametrize("more", [[], ["--shared-palette"]])
def test_names_and_a_key_colour_reach_the_saved_palette(cli, more):
    Palette("navy white navy", names=["Ink", "Päper", "Spare"], title="Brand").save("brand.gpl")
    Image.fromarray(badge()).save("sprite.png")
    run = cli("sprite.png", "--palette", "brand.gpl", "--save-palette", "out.gpl", *more)
    assert "entry 3 is the key colour #ff00ff" in run.errors[-1]
    saved = Palette.load("out.gpl")
    assert (saved.title, saved.names) == ("Brand", ("Ink", "Päper", "Spare", "transparent"))


def test_names_follow_the_chosen_entries():
    given = Palette("lime navy white", names=["Unused", "Ink", "Paper"])
    image = np.array([[(0, 0, 120), (250, 250, 250)]], np.uint8).repeat(4, 0)
    assert quantize(image, 2, palette=given).palette.names == ("Ink", "Paper")


def test_flat_patches_make_artwork_of_a_drawing_and_not_of_a_compressed_photo():
    soft = Image.fromarray(photo((30, 20))).resize((1500, 1000), Image.Resampling.BICUBIC)
    compressed = np.asarray(Image.open(encoded(np.asarray(soft), "WEBP", quality=30)))
    drawing = np.array(soft)
    drawing[:, :400] = (np.indices((1000, 400, 3))[0] // 10 % 2) * 255
    for image, is_artwork in ((compressed, False), (drawing, True)):
        histogram = count_colors(pack(rgba(image)), 50_000, Weighting())
        assert 0.2 < histogram.flat_areas.sum() / histogram.areas.sum() < 0.5
        assert histogram.is_artwork == is_artwork
