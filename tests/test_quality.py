"""The guard on what the defaults give: no worse a picture, and no more bytes."""

from pathlib import Path

import pytest
from pictures import ROOT, on
from PIL import Image
from ssimulacra2 import compute_ssimulacra2

from quantize import quantize

# The least SSIMULACRA2 and the most bytes. Tighten them when the defaults improve.
BOUNDS = {
    ("coffee", 16): (52.0, 50_000),
    ("coffee", 256): (86.8, 108_000),
    ("chelsea", 16): (53.4, 32_200),
    ("chelsea", 256): (84.8, 55_000),
    ("badge", 16): (63.4, 5_500),
    ("badge", 256): (94.0, 6_950),
}


def score_on(background, original, result):
    for name, image in (("original.png", original), ("result.png", result)):
        Image.fromarray(on(background, image).round().astype("uint8")).save(name)
    return compute_ssimulacra2("original.png", "result.png")


@pytest.mark.parametrize(("name", "k"), BOUNDS)
def test_the_samples_keep_their_score_and_size(name, k):
    path, (least_score, most_bytes) = ROOT / "images" / f"{name}.png", BOUNDS[name, k]
    quantize(path, k).save("out.png")
    backgrounds = (0, 255) if Image.open(path).has_transparency_data else (0,)
    assert min(score_on(one, path, "out.png") for one in backgrounds) >= least_score
    assert Path("out.png").stat().st_size <= most_bytes
