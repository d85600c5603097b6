"""The command's time and memory."""

import functools
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import (
    Bench,
    Tables,
    bare_png,
    command,
    geometric_mean,
    peak_bytes,
    pngquant,
    pngquants_file,
    quantize,
    race,
    run,
    seconds,
    table,
)
from benchmarks.metrics import central_score
from quantize.native import available_cores

FOLDER_PHOTOS = 100
ROTATED_QUARTER_TURN = {274: 6}


def large_photos(bench: Bench) -> Tables:
    rows = []
    for effort, peer_options in (("balanced", ()), ("fast", ("--speed", 10))):
        for k in (16, 256):
            figures = [_large_photo(bench, p, k, effort, peer_options) for p in bench.large_jpegs()]
            times, peaks, sizes, scores = np.transpose(figures, (1, 2, 0))
            gains = scores[0] - scores[1]
            rows.append(
                [
                    *(effort, k, *(f"{column.mean():.2f}" for column in times)),
                    f"{(times[1] / times[0]).mean():.1f}",
                    " against ".join(f"{column.mean() / 1e6:.0f}" for column in peaks),
                    geometric_mean(sizes[0] / sizes[1]),
                    *(f"{gains.mean():+.1f}", f"{gains.min():+.1f}"),
                ]
            )
    header = "effort|k|seconds|pngquant's|times faster|peak MB|bytes|gain in score|worst photo"
    yield "large photos", table(header, rows)


def _large_photo(bench: Bench, path: Path, k: int, effort: str, peer_options: tuple) -> list:
    """Seconds, peak memory, bytes and score, each for us and for pngquant."""
    source, output = bare_png(path), bench.scratch / "ours.png"
    pair = (
        quantize(source, k, output, "--effort", effort),
        pngquant(source, k, bench.scratch / "theirs.png", *peer_options),
    )
    peaks = {}  # taken in the timed runs, which are too long to repeat for it
    runs = [lambda work=work: peaks.update({work: peak_bytes(work)}) for work in pair]
    times = race(*runs, rounds=bench.rounds)
    outputs = output, pngquants_file(source, k, *peer_options)
    sizes = [path.stat().st_size for path in outputs]
    return [times, list(peaks.values()), sizes, [central_score(source, path) for path in outputs]]


def small_photos(bench: Bench) -> Tables:
    rows, output = [], bench.scratch / "out.png"
    for k in (16, 256):
        pairs = [(quantize(p, k, output), pngquant(p, k, output)) for p in bench.kodak_photos()]
        times = np.array([race(*pair, rounds=bench.rounds) for pair in pairs])
        ratios = times[:, 0] / times[:, 1]
        medians = (f"{time:.3f}" for time in np.median(times, axis=0))
        rows.append([k, *medians, f"{np.median(ratios):.2f}", f"{ratios.max():.2f}"])
    yield "one photo", table("k|seconds|pngquant's|ours over its|on the worst photo", rows)


def folder(bench: Bench) -> Tables:
    source, target = bench.scratch / "folder", bench.scratch / "folder-out"
    source.mkdir(exist_ok=True)
    photos = itertools.islice(itertools.cycle(bench.kodak_photos()), bench.limit or FOLDER_PHOTOS)
    for number, path in enumerate(photos):
        shutil.copyfile(path, source / f"{number}.png")
    rows = []
    for k in (16, 256):
        script = (
            f'ls "$0" | xargs -P {available_cores()} -I@ pngquant --strip -fo "$1/@" {k} "$0/@"'
        )
        peer = command("sh", "-c", script, source, target)
        ours, theirs = race(quantize(source, k, target), peer, rounds=bench.rounds)
        rows.append([k, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"])
    yield "folder", table("k|seconds|pngquant's|times faster", rows)


def scale(bench: Bench) -> Tables:
    yield "scale", table("measure|figure", _scale(bench))


def _scale(bench: Bench) -> Iterator[list[str]]:
    output, photo = bench.scratch / "out.png", bench.images("kodak")[0]
    words = "quantize", photo, "-k", 16, "-o", output
    caches = (str(bench.scratch / f"empty-cache-{number}") for number in itertools.count())

    def cold(**settings: str) -> None:
        run(*words, env=os.environ | settings | {"QUANTIZE_CACHE_DIR": next(caches)})

    warm, empty = race(command(*words), cold, rounds=bench.rounds)
    yield ["one photo, with an empty cache", f"{empty:.2f} s, against {warm:.2f} s"]
    unusual = seconds(functools.partial(cold, NUMBA_CPU_NAME="generic"))
    yield ["the same, where the wheel's kernels do not fit", f"{unusual:.0f} s"]

    exif = Image.Exif()
    exif.update(ROTATED_QUARTER_TURN)
    profile = Image.open(bench.corpus / "icc" / "display_p3_8x8.png").info["icc_profile"]
    saving = {"exif": exif, "icc_profile": profile, "quality": 92}
    phone = bench.made("phone.jpg", lambda: Image.open(bench.large_jpeg), **saving)
    times = race(quantize(phone, 256, output), quantize(bench.large_png(), 256, output), rounds=5)
    yield ["12 MP JPEG, turned and in Display P3, over a plain PNG", f"{times[0] / times[1]:.2f}×"]

    for k in (16, 256):
        small, large = (quantize(bench.enlarged(size), k, output) for size in (10, 100))
        times = race(small, large, rounds=bench.rounds)
        yield [f"100 MP over 10 MP, k = {k}", f"{times[1] / times[0]:.1f}× ({times[1]:.1f} s)"]
    yield ["peak memory at 100 MP", f"{peak_bytes(large) / 1e8:.1f} bytes a pixel"]

    runs = [
        quantize(_icons(bench, n), 16, bench.scratch / f"icons-out-{n}") for n in (1000, 10_000)
    ]
    times, peaks = race(*runs, rounds=1), [peak_bytes(work) for work in runs]
    yield ["10,000 icons over 1,000", f"{times[1] / times[0]:.1f}× ({times[1]:.1f} s)"]
    yield ["memory for each further file", f"{(peaks[1] - peaks[0]) / 9000:.0f} bytes"]


def _icons(bench: Bench, count: int) -> Path:
    icons = [Image.open(path).convert("RGBA").resize((32, 32)) for path in bench.images("rgba")]
    for number in range(count):
        path = bench.made(f"icons-{count}/{number}.png", icons[number % len(icons)].copy)
    return path.parent
