"""The command's time and memory."""

import functools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.harness import (
    Bench,
    Tables,
    command,
    peak_bytes,
    pngquant,
    quantize,
    race,
    run,
    seconds,
    table,
)
from benchmarks.metrics import ssimulacra2
from quantize.native import available_cores

FOLDER_PHOTOS = 100
ROTATED_QUARTER_TURN = {274: 6}


def tables(bench: Bench) -> Tables:
    header = "effort|k|seconds|pngquant's|times faster|peak MB|file kB|SSIMULACRA2"
    yield "large photo", table(header, _large_photo(bench))
    yield "small photos", table("work|k|seconds|pngquant's|ours over its", _small_photos(bench))
    yield "scale", table("measure|figure", _scale(bench))


def _large_photo(bench: Bench) -> Iterator[list[object]]:
    source, outputs = bench.large_png(), (bench.scratch / "ours.png", bench.scratch / "theirs.png")
    for effort, peer_options in (("balanced", ()), ("fast", ("--speed", 10))):
        for k in (16, 256):
            pair = (
                quantize(source, k, outputs[0], "--effort", effort),
                pngquant(source, k, outputs[1], *peer_options),
            )
            ours, theirs = race(*pair)
            yield [
                *(effort, k, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"),
                " against ".join(f"{peak_bytes(work) / 1e6:.0f}" for work in pair),
                " against ".join(f"{path.stat().st_size / 1e3:.0f}" for path in outputs),
                " against ".join(f"{ssimulacra2(source, path):.1f}" for path in outputs),
            ]


def _small_photos(bench: Bench) -> Iterator[list[object]]:
    photos, output = bench.images("kodak"), bench.scratch / "out.png"
    folder = bench.scratch / "folder"
    folder.mkdir(exist_ok=True)
    for number in range(FOLDER_PHOTOS):
        shutil.copyfile(photos[number % len(photos)], folder / f"{number}.png")

    def row(work: str, k: int, ours: float, theirs: float) -> list[object]:
        return [work, k, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"]

    def mean_times(k: int, some: list[Path], ours: tuple, theirs: tuple) -> list[float]:
        laps = [race(quantize(p, k, output, *ours), pngquant(p, k, output, *theirs)) for p in some]
        return [sum(times) / len(some) for times in zip(*laps, strict=True)]

    for k in (16, 256):
        yield row("one photo", k, *mean_times(k, photos[::2], (), ()))
    for k in (16, 64):
        times = mean_times(k, photos[::6], ("--effort", "best"), ("--speed", 1))
        yield row("one photo, `--effort best` and `--speed 1`", k, *times)
    for k in (16, 256):
        script = (
            f'ls "$0" | xargs -P {available_cores()} -I@ pngquant --strip -fo "$1/@" {k} "$0/@"'
        )
        target = bench.scratch / "folder-out"
        times = race(quantize(folder, k, target), command("sh", "-c", script, folder, target))
        yield row(f"{FOLDER_PHOTOS} photos", k, *times)


def _scale(bench: Bench) -> Iterator[list[str]]:
    output, photo = bench.scratch / "out.png", bench.images("kodak")[0]
    cold = os.environ | {"QUANTIZE_CACHE_DIR": str(bench.scratch / "empty-cache")}
    first = seconds(functools.partial(run, "quantize", photo, "-k", 16, "-o", output, env=cold))
    yield ["first run, with an empty cache", f"{first:.1f} s"]

    exif = Image.Exif()
    exif.update(ROTATED_QUARTER_TURN)
    profile = Image.open(bench.corpus / "icc" / "display_p3_8x8.png").info["icc_profile"]
    saving = {"exif": exif, "icc_profile": profile, "quality": 92}
    phone = bench.made("phone.jpg", lambda: Image.open(bench.large_jpeg), **saving)
    times = race(quantize(phone, 256, output), quantize(bench.large_png(), 256, output), rounds=5)
    yield ["12 MP JPEG, turned and in Display P3, over a plain PNG", f"{times[0] / times[1]:.2f}×"]

    for k in (16, 256):
        small, large = (quantize(bench.enlarged(size), k, output) for size in (10, 100))
        times = race(small, large)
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
