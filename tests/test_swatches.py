import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pictures import COMMAND, colors_in, encoded, gradient, logo, photo, tree, with_noise
from PIL import Image, ImageDraw
from skimage.color import deltaE_ciede2000, rgb2lab
from systems import needs

from quantize import Palette, QuantizeError, extract_palette

RED, YELLOW = "#da291c", "#ffc72c"


def distances(first, second):
    return deltaE_ciede2000(rgb2lab(first.rgba[:, None, :3]), rgb2lab(second.rgba[None, :, :3]))


def test_a_logos_colours_come_back_as_they_are():
    assert set(extract_palette(logo("white", RED, YELLOW)).hex) == {"#ffffff", RED, YELLOW}
    assert set(extract_palette(logo((0, 0, 0, 0), RED, YELLOW), 2).hex) == {RED, YELLOW}
    assert set(extract_palette(logo("white", RED, YELLOW), 2).hex) < {"#ffffff", RED, YELLOW}


@pytest.mark.parametrize("k", [6, "auto"])
def test_edge_blends_are_not_colours(k):
    image = logo("navy", YELLOW).convert("RGB")
    assert extract_palette(image, k).hex == ["#000080", YELLOW]
    assert len(extract_palette(encoded(image.resize((400, 400)), "JPEG", quality=80), k)) == 2


@pytest.mark.parametrize(("size", "format"), [(14, "PNG"), (24, "PNG"), (24, "JPEG"), (48, "JPEG")])
def test_text_gives_its_inks(size, format):
    page, inks = Image.new("RGB", (9 * size, 4 * size), "white"), Palette("white #039 #c00")
    for line, ink in enumerate(inks.hex[1:]):
        ImageDraw.Draw(page).text((5, 5 + line * 1.5 * size), "Hello, World", ink, font_size=size)
    found = extract_palette(encoded(page, format, quality=85))
    assert len(found) == 3
    assert distances(found, inks).min(axis=0).max() < (3 if format == "PNG" else 13)


@pytest.mark.parametrize(("size", "quality"), [(64, 75), (96, 50), (128, 75)])
@pytest.mark.parametrize("inks", [f"white {RED} {YELLOW}", f"navy {YELLOW}", "#111 #1db954"])
def test_a_small_jpeg_gives_its_inks_and_no_fringes(inks, size, quality):
    inks = Palette(inks)
    image = logo(*inks.hex).convert("RGB").resize((size * (len(inks) - 1), size))
    ImageDraw.Draw(image).text((2, size * 0.7), "Logo", inks.hex[-1], font_size=size / 4)
    found = extract_palette(encoded(image, "JPEG", quality=quality))
    assert len(found) == len(inks)
    assert distances(found, inks).min(axis=0).max() < 2


def test_large_panels_count_however_alike():
    panels = Palette("#000 #121212 #1e1e1e #bb86fc")
    assert set(extract_palette(panels.rgba[None].repeat(40, 0).repeat(40, 1)).hex) == set(
        panels.hex
    )


def test_a_hairline_is_a_colour():
    chart = logo("white", "black").resize((400, 400), Image.Resampling.NEAREST)
    ImageDraw.Draw(chart).line((0, 5, 400, 25), RED)
    assert RED in extract_palette(chart).hex


def test_white_gives_white_and_transparency_a_message():
    assert extract_palette(np.full((9, 9), 255, np.uint8)).hex == ["#ffffff"]
    with pytest.raises(QuantizeError, match="fully transparent"):
        extract_palette(np.zeros((9, 9, 4), np.uint8))


@pytest.mark.parametrize("k", [1, 6, 12])
def test_a_photo_gives_k_real_distinct_colours(k):
    palette = extract_palette(photo(), k)
    assert len(palette) == k
    assert {tuple(color) for color in palette.rgba.tolist()} <= colors_in(photo())
    assert (distances(palette, palette) + 99 * np.eye(k)).min() > 4
    assert palette.shares.sum() == pytest.approx(1)
    assert (np.diff(palette.shares) <= 0).all()


def test_a_large_jpeg_gives_the_same_swatches_as_when_read_whole():
    Image.fromarray(np.tile(photo((600, 400)), (6, 6, 1))).save("large.jpg", quality=90)
    halved, whole = extract_palette("large.jpg"), extract_palette("large.jpg", sample=100_000)
    assert distances(halved, whole).min(axis=1).mean() < 3


def test_photos_that_look_plain_still_give_k():
    on_white = np.pad(photo(), ((300, 300), (300, 300), (0, 0)), constant_values=255)
    for image in (
        on_white,
        on_white[..., 1],
        with_noise(gradient((150, 160, 170), (190, 195, 200)), 1),
    ):
        assert len(extract_palette(image)) == 6


def test_one_swatch_is_the_dominant_colour_and_not_the_average():
    bands = np.repeat(Palette("#6a8fb5 #e02010 #202018").rgba[:, :3], [45, 25, 30], axis=0)
    found = extract_palette(with_noise(bands[None].repeat(100, axis=0), 8), 1)
    assert distances(found, Palette("#6a8fb5")).max() < 2


def test_a_swatch_is_the_peak_and_not_the_mean_of_a_colour_and_its_shading():
    lemon = np.full((60, 200, 3), (245, 225, 40))
    shading, table = gradient((245, 225, 40), (150, 110, 70), 60, 200), photo((200, 300), "chelsea")
    found = extract_palette(with_noise(np.vstack([lemon, shading, table]), 4), 3)
    assert distances(found, Palette("#f5e128")).min() < 2


@pytest.mark.parametrize(
    "options",
    [{"weights": "uniform"}, {"space": "rgb"}, {"algorithm": "medoids"}, {"k": 200}, {"k": 2}],
)
def test_kept_colours_and_the_count_hold_with_any_clustering(options):
    found = extract_palette(photo(), keep=["lime", "#ff000080"], **options)
    assert len(set(found.hex)) == options.get("k", 6) and {"#00ff00", "#ff000080"} <= {*found.hex}


def test_an_accent_is_kept():
    image = photo((600, 400))
    image[:25, :25] = with_noise(np.full((25, 25, 3), (20, 90, 230)), 3)
    assert distances(extract_palette(image), Palette("#145ae6")).min() < 3


@pytest.mark.parametrize("name", ["coffee", "chelsea"])
def test_size_and_jpeg_quality_hardly_matter(name):
    first = extract_palette(photo((600, 400), name))
    second = extract_palette(encoded(photo((300, 200), name), "JPEG", quality=70))
    assert distances(first, second).min(axis=1).mean() < 4


def test_colour_noise_that_a_copy_would_lose_does_not_move_the_swatches():
    image = photo((600, 400))
    noisy = with_noise(image, 20)
    assert distances(extract_palette(image), extract_palette(noisy)).min(axis=1).max() < 4


@pytest.mark.parametrize("size", [(600, 400), (1500, 1000)])
def test_what_is_hidden_in_a_photo_does_not_tint_its_swatches(size):
    image = photo(size)
    mask = np.zeros(image.shape[:2], np.uint8)
    mask[:, ::2] = 255
    striped = np.where(mask[..., None], image, np.uint8([0, 0, 255]))
    expected = extract_palette(image, mask=mask)
    assert extract_palette(striped, mask=mask) == expected
    assert extract_palette(np.dstack([striped, mask])) == expected


def test_a_faint_mask_gives_the_swatches_of_a_strong_one():
    image, mask = photo((600, 400)), np.array([[1, 1, 0]] * 2, np.uint8)
    faint, strong = (extract_palette(image, mask=mask * level) for level in (1, 255))
    assert distances(faint, strong).min(axis=1).max() < 2


def test_shares_are_of_the_visible_area():
    image = np.zeros((10, 100, 4), np.uint8)
    image[:, :30], image[:, 30:40] = (255, 0, 0, 255), (0, 0, 255, 255)
    assert extract_palette(image).shares == pytest.approx([0.75, 0.25])


def test_ignore_keep_mask_and_sort():
    image = logo("white", RED, YELLOW)
    assert set(extract_palette(image, ignore_background=True).hex) == {RED, YELLOW}
    assert extract_palette(image, ignore=["white", RED]).hex == [YELLOW]
    assert "#00ff00" in extract_palette(photo(), 3, keep="lime").hex
    assert set(extract_palette(image, mask=np.array([[255, 0]], np.uint8)).hex) == {"#ffffff", RED}
    assert extract_palette(image, sort="lightness").hex == [RED, YELLOW, "#ffffff"]
    assert Palette("gray blue lime red").sorted("hue").hex == Palette("red lime blue gray").hex


def test_what_the_command_prints(cli, source):
    codes = extract_palette(source).hex
    assert [line[:7] for line in cli("palette", source).lines] == codes
    assert b"\x1b" not in cli("palette", source).stdout
    assert cli("palette", source, "--format", "hex").lines == codes
    document = json.loads(cli("palette", source, "--format", "json").stdout)
    assert document["input"] == "photo.png"
    assert {"hex", "rgb", "oklch", "share", "name", "text_color"} <= document["colors"][0].keys()


@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
@needs("openpty")
def test_swatches_on_a_terminal(source, no_color, colored):
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color}
    subprocess.run([*COMMAND, "palette", source], stdout=theirs, env=environment, check=True)
    assert (b"\x1b[48;2;" in os.read(ours, 4096)) == colored


def test_folders_and_a_shared_palette(cli):
    Path("in/deep").mkdir(parents=True)
    logo("white", RED).save("in/a.png")
    logo("white", YELLOW).save("in/deep/b.png")
    Path("in/bad.png").write_text("no")
    run = cli("palette", "in", "--format", "json")
    assert run.fails(1, "bad.png") and len(run.lines) == 2
    shared = cli("palette", "in", "--shared-palette", "--format", "hex")
    assert set(shared.lines) == {"#ffffff", RED, YELLOW}
    cli("palette", "in", "-o", "out", "--format", "gpl")
    assert set(tree("out")) == {"a.gpl", "deep/b.gpl"}
    assert cli("palette", "in", "-o", "out", "--format", "gpl").fails(1, "--force")
    assert cli("palette", "in", "-o", "one.gpl").fails(2, "--shared-palette")


def test_a_palette_file_is_converted_whole(cli):
    codes = [f"#{r:02x}{g:02x}00" for r, g in itertools.product(range(20, 0, -1), range(20))]
    Path("long.hex").write_text("\n".join(codes))
    assert cli("palette", "long.hex", "-o", "long.ase").status == 0
    assert cli("palette", "long.ase", "--format", "hex").lines == codes
    assert cli("palette", "long.hex", "-k", 4).fails(2, "converted whole")
    assert cli("palette", "long.hex", "-o", "a.gpl", "-o", "a.act").fails(1, "at most 256")
    assert not Path("a.gpl").exists()
