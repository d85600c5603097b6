"""Search the constants of `quantize/tuned.py`: `python -m benchmarks.tune CORPUS --write`.

It sees only the tuning half of the photos, and of each a band across the middle. One constant at
a time moves while that lowers the bytes at equal score, with stripes and errors in vivid colours
counting against the score. PRICE is left alone: it says where on that curve the default lies.

With `--clips` it searches those for GIF instead, on frames after the ones that the benchmark shows.
"""

import itertools
import math
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import click
import numpy as np
from PIL import Image

from benchmarks.harness import PHOTOS, Bench
from benchmarks.metrics import ssimulacra2, stripes, vivid_error
from benchmarks.video import FRAMES, SCORED_EVERY
from quantize import quantize, tuned

BAND_ROWS = 192
# k, the price beside the usual one, and how much stripes and vivid errors count.
SETTINGS = ((256, 1, 0.10, 0.0), (256, 4, 0.04, 0.0), (64, 1, 0.04, 0.02), (16, 1, 0.03, 0.05))
CLIP_FRAMES, CLIP_PRICES = 30, (1, 16)
CLIP_HEIGHT = 270  # below 256 the metric lacks a scale, and then makes far more of hue
STEP, SHORT_STEP = 0.35, 0.12
SHORT_STEPPED = ("DAMPING", "STRETCH", "BLUE_YELLOW", "FROM_", "RUN_BITS", "COPY_BITS")
LEAST_GAIN = 0.001  # less is luck
DRIFT_COST = 0.7  # keeps the sizes where their slopes were measured
STRIPE_FLOOR = 0.1

Values = dict[str, float]


@click.command()
@click.argument("corpus", envvar="QUANTIZE_CORPUS", type=click.Path(exists=True, path_type=Path))
@click.option("--only", multiple=True, help="Search just these constants.")
@click.option("--write", is_flag=True, help="Replace the values in quantize/tuned.py.")
@click.option("--clips", type=click.Path(exists=True, path_type=Path), help="A folder of .mp4s.")
def main(corpus: Path, only: tuple[str, ...], write: bool, clips: Path | None) -> None:
    if clips:
        samples, measure = list(map(_later_frames, sorted(clips.glob("*.mp4")))), _measured_clip
    else:
        photos = Bench(corpus, Path(), None).images(*PHOTOS)[::2]
        samples, measure = list(map(_band, photos)), _measured
    values = {name: value for name, value in vars(tuned).items() if name.isupper()}
    with ProcessPoolExecutor() as pool:

        def measured(values: Values) -> np.ndarray:
            return np.mean(list(pool.map(measure, samples, [values] * len(samples))), axis=0)

        start = measured(values)
        dearer, cheaper = (measured(values | {"PRICE": tuned.PRICE * f}) for f in (1.5, 1 / 1.5))
        slopes = (dearer - cheaper)[:, 0] / (dearer - cheaper)[:, 1]

        def cost(values: Values) -> float:
            sizes, goodness = (measured(values) - start).T
            return float((sizes - slopes * goodness + DRIFT_COST * sizes**2).mean())

        least = 0.0
        names = [name for name in values if name.startswith("GIF_") == bool(clips)]
        for name in only or [name for name in names if name != "PRICE"]:
            step = SHORT_STEP if any(part in name for part in SHORT_STEPPED) else STEP
            for factor in (math.exp(step), math.exp(-step)):
                before = values
                while True:
                    moved = values | {name: float(f"{values[name] * factor:.3g}")}
                    if (new := cost(moved)) > least - LEAST_GAIN:
                        break
                    values, least = moved, new
                if values is not before:
                    break
            click.echo(f"{name} = {values[name]}  ({math.expm1(least):+.1%})")
            if write:
                table = Path(tuned.__file__)
                text = re.sub(rf"(?m)^{name} = \S+", f"{name} = {values[name]}", table.read_text())
                table.write_text(text)


def _band(path: Path) -> np.ndarray:
    photo = np.asarray(Image.open(path).convert("RGB"))
    return photo[(len(photo) - BAND_ROWS) // 2 :][:BAND_ROWS]


def _measured(photo: np.ndarray, values: Values) -> list[tuple[float, float]]:
    """For each setting, the logarithms of the size and of how good the picture is."""
    rows = []
    for k, price, by_stripes, by_vivid in SETTINGS:
        vars(tuned).update(values, PRICE=values["PRICE"] * price)
        result = quantize(photo, k, jobs=1)
        faults = by_stripes * math.log(
            np.nan_to_num(stripes(photo, result.to_array())) + STRIPE_FLOOR
        )
        if by_vivid:
            faults += by_vivid * math.log(vivid_error(photo, result.to_array()))
        rows.append((math.log(len(result.to_bytes())), -math.log(100.001 - result.score) - faults))
    return rows


def _later_frames(path: Path) -> np.ndarray:
    with av.open(path) as clip:
        frames = list(itertools.islice(clip.decode(video=0), FRAMES, FRAMES + CLIP_FRAMES))
    size = {"width": frames[0].width * CLIP_HEIGHT // frames[0].height, "height": CLIP_HEIGHT}
    return np.array([frame.to_ndarray(format="rgb24", **size) for frame in frames])


def _measured_clip(frames: np.ndarray, values: Values) -> list[tuple[float, float]]:
    rows = []
    for price in CLIP_PRICES:
        vars(tuned).update(values, PRICE=values["PRICE"] * price)
        result = quantize(frames, animate=True, format="gif", jobs=1)
        pairs = list(zip(frames, result.to_array(), strict=True))[::-SCORED_EVERY]
        score = np.mean([ssimulacra2(*map(Image.fromarray, pair)) for pair in pairs])
        rows.append((math.log(len(result.to_bytes())), -math.log(100.001 - score)))
    return rows


if __name__ == "__main__":
    main()
