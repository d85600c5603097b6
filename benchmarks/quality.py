"""Picture and bytes, against pngquant."""

import functools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.harness import PHOTOS, Bench, Tables, pngquant, table
from benchmarks.metrics import butteraugli, ssimulacra2
from quantize import UnreachableError, quantize

PEER_CURVE = (8, 16, 32, 64, 128, 256)
ARTWORK = ("screenshots", "graphics", "rgba")
QUALITIES = (50, 60, 70, 80, 90)
QUALITY_TOLERANCE = 5


class Outcome(NamedTuple):
    score: float
    size: int
    distance: float  # Butteraugli


def tables(bench: Bench) -> Tables:
    with ProcessPoolExecutor() as pool:

        def measure(paths: list[Path], k: int, effort: str | None) -> np.ndarray:
            return np.array(list(pool.map(functools.partial(_outcome, bench, k, effort), paths)))

        rows = []
        cases = [(folder, k) for folder in PHOTOS for k in (16, 64, 256)]
        for folder, k in cases + [(folder, k) for folder in ARTWORK for k in (16, 256)]:
            paths = bench.images(folder)
            ours, theirs = measure(paths, k, "balanced"), measure(paths, k, None)
            rows.append([folder, k, *_compared(ours, theirs, folder in PHOTOS)])
        header = "images|k|SSIMULACRA2|pngquant's|gain|worst image|bytes|Butteraugli"
        yield "same k", table(header, rows)

        photos = bench.images(*PHOTOS)
        curves = np.stack([measure(photos, k, None) for k in PEER_CURVE], axis=1)
        rows = []
        for effort in ("fast", "balanced", "best"):
            logs = [_log_sizes_at_equal_score(measure(photos, k, effort), curves) for k in (16, 64)]
            rows.append([effort, *(f"{np.exp(np.nanmean(part)):.3f}" for part in (*logs, logs))])
        yield "equal score", table("effort|k = 16|k = 64|both", rows)

        rows = []
        for goal in QUALITIES:
            misses = np.array(list(pool.map(functools.partial(_quality_miss, goal), photos[::2])))
            misses = misses[~np.isnan(misses)]
            close = (np.abs(misses) <= QUALITY_TOLERANCE).sum()
            rows.append([goal, len(misses), close, f"{misses.min():+.1f} to {misses.max():+.1f}"])
        yield "quality", table("--quality|photos that can reach it|within 5|score less goal", rows)


def _outcome(bench: Bench, k: int, effort: str | None, path: Path) -> Outcome:
    """With no effort, pngquant's. Both get the bare pixels, without any colour profile."""
    source = bench.made(f"bare/{path.name}", lambda: Image.open(path), icc_profile=None)
    output = source.with_name(f"{path.stem}-{k}-{effort}.png")
    if effort:
        quantize(source, k, effort=effort, jobs=1).save(output)
    elif not output.exists():
        pngquant(source, k, output)()
    compared = path.parent.name in PHOTOS and effort in (None, "balanced") and k in (16, 64, 256)
    distance = butteraugli(source, output) if compared else np.nan
    return Outcome(ssimulacra2(source, output), output.stat().st_size, distance)


def _compared(ours: np.ndarray, theirs: np.ndarray, with_distance: bool) -> list[str]:
    gains = ours[:, 0] - theirs[:, 0]
    return [
        f"{ours[:, 0].mean():.1f}",
        f"{theirs[:, 0].mean():.1f}",
        f"{gains.mean():+.1f}",
        f"{gains.min():+.1f}",
        f"{np.exp(np.log(ours[:, 1] / theirs[:, 1]).mean()):.3f}",
        f"{ours[:, 2].mean():.2f} against {theirs[:, 2].mean():.2f}" if with_distance else "",
    ]


def _log_sizes_at_equal_score(ours: np.ndarray, curves: np.ndarray) -> list[float]:
    """Ours over pngquant's; NaN where our score lies beyond the ends of its curve."""
    logs = []
    for (score, size, _), (scores, sizes, _) in zip(ours, curves.transpose(0, 2, 1), strict=True):
        theirs = np.interp(score, np.maximum.accumulate(scores), np.log(sizes), np.nan, np.nan)
        logs.append(np.log(size) - theirs)
    return logs


def _quality_miss(goal: int, path: Path) -> float:
    original = Image.open(path).convert("RGB")
    try:
        result = quantize(np.asarray(original), quality=goal, jobs=1)
    except UnreachableError:
        return np.nan
    return ssimulacra2(original, result.to_pil()) - goal
