import io
import json
import subprocess
import tracemalloc
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from pictures import colors_in, difference, encoded, noise, photo, rgba, with_noise
from PIL import Image

from quantize import QuantizeError, extract_palette, quantize
from quantize.cli.main import main

FORMATS = ("gif", "png", "webp")
BROWSERS_MS = 100  # for a frame of 10 ms or less
MISREAD_BY_PILLOW = "blend_op_over_near_transparent.png"  # test_frames.py holds it to Chromium


def ffmpeg(*words, stdin=None):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, words)]
    return subprocess.run(command, input=stdin, check=True, capture_output=True).stdout


def save(name, frames, duration=40, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=rest, duration=duration, **options)


def played(name):
    """Frames and durations by Pillow, with equal neighbours merged, and the number of plays."""
    image, frames, durations = Image.open(name), [], []
    repeats = image.info.get("loop")
    for number in range(bool(image.info.get("default_image")), image.n_frames):
        image.seek(number)
        frame = rgba(image)
        if not frames or not np.array_equal(frame, frames[-1]):
            frames.append(frame)
            durations.append(0)
        durations[-1] += image.info.get("duration") or BROWSERS_MS
    if image.format == "GIF":
        repeats = 1 if repeats is None else repeats and repeats + 1
    return frames, durations, repeats or 0


def by_ffmpeg(name):
    width, height = Image.open(name).size
    raw = ffmpeg("-i", name, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgba", "-")
    return [rgba(frame) for frame in np.frombuffer(raw, np.uint8).reshape(-1, height, width, 4)]


def moving(background, count=6, color=(0, 200, 255, 255)):
    frames = [background.copy() for _ in range(count)]
    for number, frame in enumerate(frames):
        frame[10:30, 12 * number : 12 * number + 20] = color[: frame.shape[2]]
    return frames


@pytest.mark.kernels
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("plays", [0, 1, 3])
@pytest.mark.parametrize("clear", [False, True])
def test_a_round_trip_plays_the_same(format, plays, clear):
    background = np.full((40, 90, 4), 0 if clear else 255, np.uint8)
    background[35:] = (9, 9, 9, 255)
    frames, durations = moving(background), [30, 0, 250, 40, 1000, 20]
    save("in.png", frames, durations, loop=plays)
    quantize("in.png").save(name := f"out.{format}")
    written = played(name)
    assert np.array_equal(written[0], frames)
    assert written[1:] == ([time or BROWSERS_MS for time in durations], plays)
    if format != "webp":
        assert np.array_equal(by_ffmpeg(name), frames)


@pytest.mark.kernels
@pytest.mark.parametrize("options", [{}, {"palette_per_frame": True}])
@pytest.mark.parametrize("grain", [0, 2])
def test_still_pixels_do_not_flicker_and_nothing_trails(options, grain):
    frames = [with_noise(frame, grain, n) for n, frame in enumerate(moving(photo()))]
    save("in.png", frames)
    quantize("in.png", 64, **options).save("out.gif")
    shown = np.array(played("out.gif")[0])
    assert (shown[:, 40:] != shown[:1, 40:]).any(axis=3).mean() <= (0.01 if grain else 0)
    assert difference(shown[-1, 10:30, :50], frames[-1][10:30, :50]) < 8
    assert np.array_equal(by_ffmpeg("out.gif"), shown)
    assert Path("out.gif").stat().st_size < 2 * len(quantize(frames[0], 64).to_bytes("gif"))


def test_a_scene_cut_gets_a_palette_unless_k_is_given():
    scenes = photo((320, 240)), photo((320, 240), "chelsea")[..., ::-1]
    save("in.png", [np.roll(scene, 5 * step, axis=1) for scene in scenes for step in range(3)])
    free, one = (quantize("in.png", k, format="gif") for k in (256, 255))
    free.save("free.gif")
    assert np.array_equal(by_ffmpeg("free.gif"), [rgba(frame) for frame in free.to_array()])
    assert len(colors_in(np.vstack(one.to_array()))) <= 255
    assert len(colors_in(np.vstack(free.to_array()))) > 400 and free.score > one.score + 1


@pytest.mark.kernels
def test_a_gif_of_planned_strings_beats_a_plain_dither():
    save("in.png", [np.roll(photo(), step, axis=1) for step in range(4)])
    plain = quantize("in.png", 64, dither="floyd-steinberg", format="gif")
    planned = quantize("in.png", max_size=round(0.8 * len(plain.to_bytes())), format="gif")
    planned.save("out.gif")
    assert planned.score > plain.score
    assert np.array_equal(by_ffmpeg("out.gif"), [rgba(frame) for frame in planned.to_array()])


@pytest.mark.parametrize("format", FORMATS)
def test_at_a_high_price_still_pixels_stay_and_nothing_trails(format):
    save("in.png", frames := moving(photo()))
    budget = len(quantize("in.png", format=format).to_bytes()) // 2
    quantize("in.png", max_size=budget, format=format, jobs=2).save(name := f"out.{format}")
    shown = np.array(played(name)[0])
    assert (shown[1:] == shown[:-1])[(np.diff(frames, axis=0) == 0).all(axis=3)].all()
    assert difference(shown[-1, 10:30, :50], frames[-1][10:30, :50]) < 10


def scrolling_page():
    page = np.full((200, 120, 3), 255, np.uint8)
    marks = noise(50, 30)[..., :1] < 70
    page[:, 10:110] = np.asarray(Image.fromarray(marks[..., 0]).convert("RGB").resize((100, 200)))
    page[:, 10:110] = 255 - page[:, 10:110] // np.uint8([1, 2, 3])
    page[90:130, 20:80] = photo((60, 40))
    page[:, :6], page[::40] = (200, 30, 30), 128
    return np.array([np.roll(page, -step, axis=0)[:100] for step in range(12)])


def test_a_scrolling_page_stays_white_at_any_size():
    frames = scrolling_page()
    size = len(quantize(frames, animate=True, format="gif").to_bytes())
    shown = quantize(frames, animate=True, format="gif", max_size=size // 3).to_array()
    assert (shown[(frames == 255).all(axis=3)] == 255).all()


def test_own_palettes_leave_no_trail_on_a_scrolling_page():
    frames, options = scrolling_page(), {"format": "gif", "palette_per_frame": True}
    size = len(quantize(frames, animate=True, **options).to_bytes())
    shown = quantize(frames, animate=True, max_size=size // 3, **options).to_array()
    assert shown[(frames == 255).all(axis=3)].min() >= 240


def test_a_quality_keeps_the_flat_colours_of_animated_artwork():
    frames = scrolling_page()
    shown = quantize(frames, animate=True, format="gif", quality=30).to_array()
    assert np.array_equal(shown[:, :, :6], frames[:, :, :6])


def test_files_are_animated_in_natural_or_given_order(cli):
    frames = moving(np.zeros((40, 160, 3), np.uint8), 11)
    Path("shots").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"shots/{number}.png")
    assert cli("shots", "--animate").status == 0
    shown, durations, plays = played("shots-quantized.gif")
    assert np.array_equal(np.array(shown)[..., :3], frames)
    assert (durations, plays) == ([100] * 11, 0)
    names = [f"shots/{number}.png" for number in (3, 1, 3)]
    assert cli(*names, "--animate", "--fps", 4, "--loop", 2, "-o", "out.png").status == 0
    shown, durations, plays = played("out.png")
    assert np.array_equal(np.array(shown)[..., :3], [frames[3], frames[1], frames[3]])
    assert (durations, plays) == ([250] * 3, 2)
    assert cli(*names, "--animate", "-o", "shots/1.png").fails(2, "is an input")
    assert cli(names[0], "--loop", 1).fails(2, "not an animation")
    Image.fromarray(photo()).save("shots/5.png")
    assert cli("shots", "--animate", "--force").fails(1, "5.png", "180×120", "160×40")


def test_python_animates_a_sequence_or_an_array():
    frames = moving(np.zeros((40, 90, 3), np.uint8))
    for given in (np.array(frames), [Image.fromarray(frame) for frame in frames]):
        result = quantize(given, animate=True, fps=20)
        assert np.array_equal(result.to_array(), frames) and result.durations == [50] * 6
    with pytest.raises(QuantizeError, match="4-D"):
        quantize(frames[0], animate=True)


def test_time_options_apply_to_animated_images():
    frames = moving(np.zeros((40, 90, 3), np.uint8))
    save("in.gif", frames, [60_000, 5_000, 1000, 1000, 1000, 1000])
    part = quantize("in.gif", start="1:05.5", duration=2)
    assert np.array_equal(part.to_array(), frames[2:5]) and part.durations == [500, 1000, 500]
    assert np.array_equal(quantize("in.gif", start=65, fps=0.5).to_array(), frames[2::2])
    with pytest.raises(QuantizeError, match="no frames"):
        quantize("in.gif", start="2:00")


def test_a_video_gives_up_only_what_was_left_open(cli):
    Image.fromarray(photo()).save("in.png")
    ffmpeg("-loop", 1, "-i", "in.png", "-vf", "scroll=h=0.02", "-r", 25, "-t", 1.6, "in.mp4")
    run = cli("in.mp4", "--max-size", "25kB", "-o", "free.gif", "--json")
    assert Path("free.gif").stat().st_size <= 25_000
    with Image.open("free.gif") as image:
        said = f"12.5 frames a second and {image.width}×{image.height}"
        assert image.width < 180 and image.n_frames == 20
    assert json.loads(run.stdout)["reduced_to"] == said
    assert cli("in.mp4", "--max-size", "25kB", "--fps", 25, "-o", "fast.gif").status == 0
    assert Image.open("fast.gif").n_frames == 40


def test_a_slow_fade_is_followed():
    frames = [np.minimum(photo(), 200) + np.uint8(step) for step in range(40)]
    save("in.png", frames)
    assert abs(quantize("in.png").to_array()[-1].mean() - frames[-1].mean()) < 2


@pytest.mark.parametrize("format", FORMATS)
def test_the_whole_animation_has_at_most_k_colours(cli, format):
    save("in.png", [photo(), photo()[..., ::-1], photo()[..., [1, 0, 2]]])
    assert cli("in.png", "-k", 16, "-o", f"out.{format}").status == 0
    assert len(colors_in(np.vstack(played(f"out.{format}")[0]))) == 16
    run = cli("in.png", "-k", 16, "-o", f"out.{format}", "--palette-per-frame")
    if format == "png":
        assert run.fails(2, "one palette")
    else:
        assert len(colors_in(np.vstack(played(f"out.{format}")[0]))) > 32


def test_soft_alpha_is_replaced_not_piled_up():
    frames = moving(np.full((40, 90, 4), (200, 0, 0, 60), np.uint8), color=(0, 0, 255, 128))
    save("in.png", frames)
    quantize("in.png").save("out.png")
    assert np.array_equal(by_ffmpeg("out.png"), frames)


def test_gif_times_do_not_drift():
    # Pillow 12.0 would round the thirtieths of a second as it wrote them.
    raw = b"".join(noise(8, 8, seed=seed).tobytes() for seed in range(30))
    layout = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "8x8", "-r", 30]
    ffmpeg(*layout, "-i", "-", "-f", "apng", "in.png", stdin=raw)
    quantize("in.png").save("out.gif")
    assert sum(played("out.gif")[1]) == 1000


def test_an_animation_is_never_cut_silently(cli):
    frames = moving(np.zeros((40, 90, 3), np.uint8))
    save("in.gif", frames)
    assert cli("in.gif", "-o", "out.bmp").fails(1, "animation", "--frame")
    assert cli("in.gif", "--frame", 6).fails(1, "6 frames")
    assert cli("in.gif", "--frame", 2, "-o", "out.bmp").status == 0
    assert np.array_equal(rgba("out.bmp"), rgba(frames[2]))
    assert cli("in.gif").status == 0
    assert Image.open("in-quantized.gif").n_frames == 6
    assert cli("in.gif", "--force", "--max-pixels", 3600).status == 0


def test_a_palette_takes_in_all_frames():
    save("in.gif", [np.full((9, 9, 3), color, np.uint8) for color in ((255, 0, 0), (0, 0, 255))])
    assert set(extract_palette("in.gif").hex) == {"#ff0000", "#0000ff"}


def test_own_palettes_never_flicker_round_what_is_erased(cli):
    frames = moving(np.vstack([np.zeros((40, 180, 4), np.uint8), rgba(photo())]))
    save("in.png", frames)
    assert cli("in.png", "--palette-per-frame", "-o", "out.gif").fails(2, "flicker")
    assert cli("in.png", "--palette-per-frame", "-o", "out.webp").status == 0
    shown = np.array(played("out.webp")[0])
    assert (shown[:, 40:] == shown[:1, 40:]).all()
    assert np.array_equal(shown[..., 3], np.array(frames)[..., 3])


@pytest.mark.parametrize("budget", [30_000, 70_000])
def test_max_size(budget):
    save("in.png", [np.roll(photo(), 3 * step, axis=1) for step in range(6)])
    assert (
        0.85 * budget < len(quantize("in.png", max_size=budget, format="gif").to_bytes()) <= budget
    )


@pytest.mark.parametrize("format", ["gif", "png"])
def test_memory_does_not_grow_with_length(format):
    def peak(count):
        save(
            "in.png",
            [np.roll(photo((300, 200)) // 32 * 32, n, 1) for n in range(count)],
            compress_level=1,
        )
        tracemalloc.start()
        assert main(["in.png", "-k", "32", "-j", "1", "-o", f"out.{format}"]) == 0
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    quantize(encoded(photo(), "PNG"), 32).save(io.BytesIO(), format)
    peak(3)
    assert peak(100) < peak(20) + 2_000_000


@pytest.mark.parametrize("format", FORMATS)
def test_real_animations_play_the_same(corpus, format):
    for path in sorted((corpus / "animated").iterdir()):
        if path.suffix == ".md" or path.name == MISREAD_BY_PILLOW:
            continue
        result = quantize(path, format=format)
        result.save(name := f"out.{format}")
        before, after = played(path), played(name)
        assert after[2] == before[2], path.name
        assert sum(after[1]) == pytest.approx(sum(before[1]), abs=10), path.name
        starts = np.cumsum([0, *before[1][:-1]])
        for start, duration, frame in zip(starts, before[1], before[0], strict=True):
            shown = after[0][
                min(np.searchsorted(np.cumsum(after[1]), start + duration / 2), len(after[0]) - 1)
            ]
            if format == "gif":
                frame[..., 3] = (frame[..., 3] >= 128) * 255
            assert difference(frame, shown) < 6, path.name
        if format != "webp":
            assert np.array_equal(by_ffmpeg(name), [rgba(frame) for frame in result.to_array()])
