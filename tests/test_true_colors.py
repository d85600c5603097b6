"""What a fitted palette must not lose: small lights, a subject's hue, and smooth alpha."""

import numpy as np
import pytest
from pictures import ROOT, photo
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.color import hsv2rgb, rgb2lab

from quantize import quantize


@pytest.mark.parametrize("color", [(30, 240, 90), (40, 90, 255), (250, 40, 220)])
def test_a_light_eight_pixels_wide_survives_in_a_large_photo(color):
    image, rows = photo((2100, 1400)), np.arange(-4, 4) + 0.5
    radius = np.hypot(rows[:, None], rows)
    image[901:909, 333:341][radius < 4] = (1 - radius[radius < 4, None] / 25) * color
    middle = np.s_[903:907, 335:339]
    shift = quantize(image).to_array()[middle].mean((0, 1)) - image[middle].mean((0, 1))
    assert np.abs(shift).max() < 20


def test_the_cat_keeps_its_green_eyes():
    cat = np.array(Image.open(ROOT / "images" / "chelsea.png").convert("RGB"))
    before = rgb2lab(cat)
    after = rgb2lab(np.array([quantize(cat, 16, seed=seed).to_array() for seed in range(6)]))
    eyes = (before[..., 1] < 3) & (before[..., 2] > 15)
    is_green = (after[..., 1] < 4) & (after[..., 2] > 15)
    assert is_green[:, eyes].mean() > 1 / 4 and is_green[:, ~eyes].mean() < 0.03


def test_the_red_parrot_is_red_in_four_colours(corpus):
    parrots = np.array(Image.open(corpus / "kodak" / "kodim23.png").convert("RGB"))
    is_red = rgb2lab(parrots)[..., 1] > 40
    result = rgb2lab(quantize(parrots, 4, dither="none").to_array())
    assert np.median(result[is_red, 1]) > 30


def test_the_opaque_edge_of_a_fade_keeps_its_hues():
    hues = np.dstack([np.tile(np.linspace(0, 1, 360), (200, 1)), np.ones((200, 360, 2))])
    alpha = np.tile(np.linspace(1, 0, 200)[:, None], 360)
    fade = np.rint(np.dstack([hsv2rgb(hues), alpha]) * 255).astype(np.uint8)
    edge = quantize(fade).to_array()[0].astype(int)
    assert (edge[:, 3] == 255).all() and len(np.unique(edge, axis=0)) >= 8
    assert np.abs(edge - fade[0])[:, :3].mean() < 25


def test_a_drop_shadow_has_no_ripples():
    card, shadow = np.zeros((360, 480, 4), np.uint8), np.zeros((360, 480))
    shadow[90:280, 110:400] = 150
    card[..., 3] = gaussian_filter(shadow, 25).round()
    card[50:240, 90:380] = np.dstack([photo((290, 190)), np.full((190, 290), 255)])
    below = np.s_[242:, 190:320, 3]
    error = quantize(card).to_array()[below].astype(int) - card[below]
    assert np.abs(error.mean(axis=1)).max() < 4
