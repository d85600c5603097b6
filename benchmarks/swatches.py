"""`quantize palette`, against Pylette and colorthief."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pylette
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

from benchmarks.harness import PHOTOS, Bench, Tables, command, race, table
from quantize import extract_palette

SWATCHES = 6
PIXEL_STRIDE = 3
PEER_SCRIPTS = {
    "Pylette": "import sys, pylette; pylette.extract_colors(sys.argv[1], palette_size=6)",
    "colorthief": "import sys, colorthief; colorthief.ColorThief(sys.argv[1]).get_palette(6)",
}


def tables(bench: Bench) -> Tables:
    ours, theirs = [], []
    for path in bench.images(*PHOTOS):
        ours.append(_differences(path, extract_palette(path, SWATCHES).rgba[:, :3]))
        found = pylette.extract_colors(str(path), palette_size=SWATCHES).colors
        theirs.append(_differences(path, [color.rgb for color in found]))
    peers = (
        command(sys.executable, "-c", code, bench.large_jpeg) for code in PEER_SCRIPTS.values()
    )
    times = race(command("quantize", "palette", bench.large_jpeg), *peers)
    errors = [[f"{value:.2f}" for value in np.mean(figures, axis=0)] for figures in (ours, theirs)]
    rows = zip(["quantize", *PEER_SCRIPTS], times, [*errors, ["", ""]], strict=True)
    header = "program|seconds on 12 MP|mean ΔE00|99th percentile"
    yield "swatches", table(header, ([name, f"{time:.2f}", *rest] for name, time, rest in rows))


def _differences(path: Path, colors: Sequence[Sequence[int]]) -> tuple[float, float]:
    pixels = np.asarray(Image.open(path).convert("RGB"))[::PIXEL_STRIDE, ::PIXEL_STRIDE]
    swatches = rgb2lab(np.array([colors], np.uint8))
    nearest = deltaE_ciede2000(rgb2lab(pixels.reshape(-1, 1, 3)), swatches).min(axis=1)
    return nearest.mean(), np.percentile(nearest, 99)
