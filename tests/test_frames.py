"""Frames, their times and their colours, against Chromium's decoder."""

import base64
import io
import itertools
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
from handmade import chunk, gif_control, gif_file, gif_image, png_file, scanlines
from pictures import encoded, noise, on, read_all
from PIL import Image

from quantize import QuantizeError
from quantize.color.pixels import unpack
from quantize.decode import gif, normalize, png
from quantize.decode.options import DecodeOptions
from quantize.decode.source import open_source

SIZE = 12, 10
TABLE = noise(1, 8).tobytes()
DECODE = """async ([content, type]) => {
    const decoder = new ImageDecoder({data: Uint8Array.fromBase64(content), type});
    await Promise.all([decoder.tracks.ready, decoder.completed]);
    const track = decoder.tracks.selectedTrack, frames = [];
    for (let frameIndex = 0; frameIndex < track.frameCount; frameIndex++) {
        const {image} = await decoder.decode({frameIndex});
        const [width, height] = [image.displayWidth, image.displayHeight];
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(image, 0, 0);
        const pixels = new Uint8Array(context.getImageData(0, 0, width, height).data.buffer);
        frames.push([width, pixels.toBase64(), image.duration / 1000]);
        image.close();
    }
    return [frames, Number.isFinite(track.repetitionCount) ? track.repetitionCount + 1 : 0];
}"""


@pytest.fixture(scope="module")
def as_in_chromium(browser, tmp_path_factory):
    blank = tmp_path_factory.mktemp("page") / "blank.html"
    blank.write_text("")
    page = browser.new_page()
    page.goto(blank.as_uri())  # ImageDecoder needs a secure context

    def check(content, tolerance=0):
        with open_source(io.BytesIO(content), DecodeOptions()) as source:
            pictures = list(source.pictures())
        arguments = [base64.b64encode(content).decode(), f"image/{source.format}"]
        frames, plays = page.evaluate(DECODE, arguments)
        assert len(pictures) == source.length == len(frames)
        for picture, (width, pixels, duration) in zip(pictures, frames, strict=True):
            shown = np.frombuffer(base64.b64decode(pixels), np.uint8).reshape(-1, width, 4)
            ours = unpack(picture.pixels)
            assert ours.shape == shown.shape
            assert max(np.abs(on(b, ours) - on(b, shown)).max() for b in (0, 255)) <= tolerance
            if len(frames) > 1:
                assert picture.duration == pytest.approx(duration if duration > 10 else 100, abs=1)
                assert source.plays == plays

    return check


def some_box(rng):
    """The left, top, width and height of the canvas, or of a part of it."""
    if rng.random() < 0.3:
        return 0, 0, *SIZE
    corner = rng.integers(SIZE)
    return *corner, *rng.integers(1, SIZE - corner, endpoint=True)


def mixed_gif(rng):
    blocks = []
    if rng.random() < 0.7:
        name = rng.choice([b"NETSCAPE2.0", b"ANIMEXTS1.0"])
        blocks.append(b"!\xff\x0b" + name + struct.pack("<BBHx", 3, 1, rng.integers(3)))
    for number in range(rng.integers(1, 7)):
        left, top, width, height = some_box(rng)
        if number and rng.random() < 0.3:  # partly or wholly off the screen
            left, top = left + rng.integers(9), top + rng.integers(9)
        if rng.random() < 0.9:
            clear = rng.choice([None, 0, 5])
            blocks.append(gif_control(rng.integers(5), rng.choice([0, 1, 2, 7]), clear))
        table = rng.bytes(24) if rng.random() < 0.3 else b""
        indices = rng.integers(8, size=(height, width))
        blocks.append(gif_image(indices, (left, top), table, rng.random() < 0.3))
    return gif_file(SIZE, TABLE, *blocks)


def mixed_apng(rng, color_type, length=5):
    channels, levels = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[color_type], [0, 128, 255, 255, 70]
    chunks = [chunk(b"acTL", struct.pack(">II", length, rng.integers(3)))]
    if color_type == 3:
        levels = range(8)
        chunks += [chunk(b"PLTE", TABLE), chunk(b"tRNS", bytes([255, 0, 128, 30]))]
    elif color_type in (0, 2):
        chunks.append(chunk(b"tRNS", b"\0\xff" * channels))

    def rows(width, height):
        return scanlines(rng.choice(levels, (height, width, channels)).astype(np.uint8))

    sequence, has_poster = itertools.count(), rng.random() < 0.3
    if has_poster:
        chunks.append(chunk(b"IDAT", rows(*SIZE)))
    for number in range(length):
        left, top, *size = some_box(rng) if number or has_poster else (0, 0, *SIZE)
        timing = rng.choice([0, 1, 3]), rng.choice([0, 60, 1000])
        fields = next(sequence), *size, left, top, *timing, rng.integers(3), rng.integers(2)
        chunks.append(chunk(b"fcTL", struct.pack(">5I2H2B", *fields)))
        if number or has_poster:
            chunks.append(chunk(b"fdAT", struct.pack(">I", next(sequence)) + rows(*size)))
        else:
            chunks.append(chunk(b"IDAT", rows(*size)))
    return png_file(SIZE, color_type, *chunks)


def test_mixed_gifs(as_in_chromium):
    for seed in range(60):
        as_in_chromium(mixed_gif(np.random.default_rng(seed)))


@pytest.mark.parametrize("color_type", [0, 2, 3, 4, 6])
def test_mixed_apngs(as_in_chromium, color_type):
    for seed in range(15):  # Chromium blends premultiplied bytes, and so rounds at each layer
        as_in_chromium(mixed_apng(np.random.default_rng([seed, color_type]), color_type), 3)


def test_real_animations(as_in_chromium, corpus):
    # Not the AVIF, whose narrow-range alpha Chromium leaves short of opaque.
    paths = [
        path for path in (corpus / "animated").iterdir() if path.suffix not in (".md", ".avif")
    ]
    assert len(paths) > 10
    for path in paths:
        as_in_chromium(path.read_bytes(), 0 if path.suffix == ".gif" else 3)


@pytest.mark.parametrize("screen", [(0, 0), (4, 4), (30, 4), (30, 30)])
def test_a_first_image_of_another_size_than_the_screen(as_in_chromium, screen):
    as_in_chromium(gif_file(screen, TABLE, gif_image(noise(6, 7)[..., 0] % 8, (2, 3))))


def test_half_clear_blue_over_red():
    red, blue = Image.new("RGBA", SIZE, "red"), Image.new("RGBA", SIZE, (0, 0, 255, 128))
    content = encoded(red, "PNG", save_all=True, append_images=[blue], blend=1).read()
    assert read_all(content)[1][0, 0].tolist() == [127, 0, 128, 255]


def test_an_animation_that_breaks_off_is_refused():
    apng = mixed_apng(np.random.default_rng(0), 6)
    gif = gif_file(SIZE, TABLE, *[gif_image(np.zeros(SIZE[::-1], int))] * 2)
    for content in (apng[: apng.rindex(b"fcTL") - 4], apng[:-40], gif[:-20]):
        with pytest.raises(QuantizeError, match="cut short"):
            read_all(content)
    assert (len(read_all(apng[:-12])), len(read_all(gif[:-1]))) == (5, 2)


def animation(format):
    frames = [Image.fromarray(np.roll(noise(*SIZE), step, 1)) for step in range(12)]
    if format != "frames":
        frames[0].save(f"in.{format}", save_all=True, append_images=frames[1:], duration=50)
        return f"in.{format}"
    for number, frame in enumerate(frames):
        frame.save(f"{number}.png")
    return [f"{number}.png" for number in range(len(frames))]


@pytest.mark.parametrize(
    ("format", "module", "decoder"),
    [
        ("gif", gif, "_indices"),
        ("png", png, "decode"),
        ("frames", png, "decode"),
        ("webp", normalize, "from_pil"),
        ("avif", normalize, "from_pil"),
    ],
)
def test_the_next_frame_is_decoded_meanwhile(monkeypatch, format, module, decoder):
    image, options = animation(format), DecodeOptions(animate=format == "frames")
    with open_source(image, options) as source:
        expected = [(one.pixels.tolist(), one.duration) for one in source.pictures()]
    decode, begun = getattr(module, decoder), threading.Semaphore(0)

    def announced(*arguments):
        begun.release()
        return decode(*arguments)

    monkeypatch.setattr(module, decoder, announced)
    with open_source(image, options._replace(jobs=8)) as source:
        pictures = source.pictures()
        first = next(pictures)
        assert all(begun.acquire(timeout=60) for _ in ("first", "second"))
        assert [(one.pixels.tolist(), one.duration) for one in (first, *pictures)] == expected


@pytest.mark.parametrize("jobs", [1, 8])
def test_damage_counts_only_once_it_is_reached(jobs):
    content = Path(animation("png")).read_bytes()
    start = content.rindex(b"fcTL") - 4
    control = content[start + 8 : start + 34]
    damaged = content[:start] + chunk(b"fcTL", bytes(4) + control[4:]) + content[start + 38 :]
    with open_source(io.BytesIO(damaged), DecodeOptions(jobs=jobs)) as source:
        pictures = source.pictures()
        assert len(list(itertools.islice(pictures, 10))) == 10
        with pytest.raises(QuantizeError, match="out of order"):
            next(pictures)


def test_a_huge_frame_on_a_small_screen_is_refused(cli):
    dot = gif_image(np.zeros((1, 1), int))
    Path("in.gif").write_bytes(gif_file(SIZE, TABLE, dot, dot[:5] + b"\xff" * 4 + dot[9:]))
    assert cli("in.gif").fails(1, "65535×65535", "--max-pixels")


CODE_POINTS = [(primaries, 13) for primaries in (2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 22)]
CODE_POINTS += [(12, transfer) for transfer in (1, 2, 4, 5, 6, 8, 14, 15, 17)]


@pytest.mark.parametrize("format", ["png", "avif"])
def test_colour_code_points(as_in_chromium, format):
    flat = np.full((8, 8, 3), (170, 120, 70), np.uint8)
    avif = encoded(flat, "AVIF", quality=100).read()
    for codes in CODE_POINTS:
        if format == "png":
            tag = chunk(b"cICP", bytes([*codes, 0, 1]))
            content = png_file((8, 8), 2, tag, chunk(b"IDAT", scanlines(flat)))
        else:
            content = avif.replace(b"nclx\0\x01\0\x0d", b"nclx" + struct.pack(">HH", *codes))
            assert content != avif
        as_in_chromium(content, 3)


@pytest.mark.parametrize("plays", [0, 1, 3])
def test_plays_of_an_avif(as_in_chromium, plays):
    frames = [Image.new("RGB", (16, 16), color) for color in ("red", "blue")]
    content = encoded(frames[0], "AVIF", save_all=True, append_images=frames[1:], duration=50)
    content = bytearray(content.read())
    edits, track = content.index(b"elst") + 4, content.index(b"tkhd") + 4
    if plays:
        content[edits + 3] = plays > 1
        once = int.from_bytes(content[edits + 8 : edits + 16])
        content[track + 28 : track + 36] = (plays * once).to_bytes(8)
    as_in_chromium(bytes(content), 3)
    with open_source(io.BytesIO(content), DecodeOptions()) as source:
        assert source.plays == plays
