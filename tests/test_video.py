"""Clips are made by a separate ffmpeg program, from frames and times that the tests know."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from coloraide.everything import ColorAll
from pictures import noise
from PIL import Image
from systems import not_on
from test_animation import ffmpeg, moving, played

from quantize import QuantizeError, quantize
from quantize.decode.options import DecodeOptions
from quantize.decode.source import open_source

LOSSLESS = "-c:v libx264 -qp 0 -pix_fmt yuv420p"
GREY_STEP = 4


def encode(name, frames, words=LOSSLESS, fps=20):
    frames = np.asarray(frames)
    _, height, width, channels = frames.shape
    layout = "rgb48le" if frames.itemsize == 2 else "rgba" if channels == 4 else "rgb24"
    raw = f"-f rawvideo -pix_fmt {layout} -s {width}x{height} -r {fps} -i -"
    ffmpeg(*raw.split(), "-sws_flags", "accurate_rnd", *words.split(), name, stdin=frames.tobytes())
    return Path(name)


def flat(color, width=32, height=32, dtype=np.uint8):
    return np.full((1, height, width, 3), color, dtype)


def numbered(count):
    return np.concatenate([flat(GREY_STEP * number) for number in range(count)])


def read(name, **reading):
    with open_source(name, DecodeOptions(**reading)) as source:
        pictures = list(source.pictures())
    frames = np.array([picture.pixels for picture in pictures])[..., None].view(np.uint8)
    return frames.astype(int), [picture.duration for picture in pictures]


def timeline(name, **reading):
    """Which of the `numbered` frames are shown, and for how many milliseconds."""
    frames, durations = read(name, **reading)
    return np.rint(frames[:, 9, 9, 1] / GREY_STEP).tolist(), durations


def color_of(name, **reading):
    return read(name, **reading)[0][0, 9, 9, :3]


@pytest.fixture
def clip():
    return encode("clip.mp4", numbered(40))


def test_video_becomes_a_gif_at_the_right_speed(cli, clip):
    assert cli(clip).status == 0
    assert played("clip-quantized.gif")[1] == [50] * 40
    words = "--fps 10 --start 1 --duration 0.5 --fit 16x40 -o part.gif"
    assert cli("-", *words.split(), stdin=clip.read_bytes()).status == 0
    frames, durations, _ = played("part.gif")
    assert (frames[0].shape, durations) == ((16, 16, 4), [100] * 5)
    assert [round(frame[0, 0, 1] / GREY_STEP) for frame in frames] == [20, 22, 24, 26, 28]
    assert cli(clip, "--quality", 50, "-o", "scored.gif").status == 0  # two passes at a time


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.mp4", "-crf 5 -bf 3 -g 8 -x264-params b-adapt=0:open-gop=1"),
        ("a.mp4", "-crf 5 -movflags frag_keyframe+empty_moov -g 8"),
        ("a.mp4", "-c:v libx265 -crf 5 -g 8"),
        ("a.mkv", "-crf 5 -g 8 -output_ts_offset 7"),
        ("a.mkv", "-crf 5 -g 8 -live 1"),
        ("a.webm", "-c:v libvpx-vp9 -lossless 1 -g 8"),
        ("a.avi", "-c:v libx264 -crf 5 -bf 3 -g 8 -x264-params b-adapt=0"),
        ("a.avi", "-c:v mpeg4 -q 1 -bf 2"),
        ("a.avi", "-c:v mjpeg -q 1 -color_range pc"),
    ],
)
def test_every_frame_comes_in_its_turn(name, words):
    encode(name, numbered(30), f"{words} -pix_fmt yuv420p")
    assert timeline(name) == (list(range(30)), [50] * 30)
    assert timeline(name, start=0.725, duration=0.2) == ([14, 15, 16, 17, 18], [25, 50, 50, 50, 25])
    assert timeline(name, frame=29)[0] == [29]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_screen_recording_keeps_its_own_times(name):
    pause = "-vf setpts=PTS+gte(N\\,10)*9/TB -fps_mode passthrough"
    encode(name, numbered(12), f"{pause} {LOSSLESS}", fps=25)
    assert timeline(name) == (list(range(12)), [40] * 9 + [9040, 40, 40])
    assert timeline(name, start=5, duration=1) == ([9], [1000])
    assert timeline(name, fps=0.5) == ([0, 9, 9, 9, 9], [2000] * 5)


@pytest.mark.parametrize(("fps", "step"), [(50, 1), (60, 2), (100, 2), (120, 3), (240, 5)])
def test_a_fast_video_is_divided_down(fps, step):
    numbers, durations = timeline(encode("a.mp4", numbered(60), fps=fps))
    assert numbers == list(range(0, 60, step))
    assert durations == pytest.approx([1000 * step / fps] * len(numbers))


def test_the_last_frame_of_a_burst_is_not_lost():
    pause = "-vf setpts=PTS+gte(N\\,2)/TB -fps_mode passthrough"
    encode("a.mp4", numbered(3), f"{pause} {LOSSLESS}", fps=100)
    assert timeline("a.mp4") == ([0, 1, 2], [20, 1000, 20])


def test_a_higher_rate_repeats_frames(clip):
    assert timeline(clip, fps=40, duration=0.1) == ([0, 0, 1, 1], [25] * 4)


@pytest.mark.parametrize(
    "words",
    ["yuv420p", "yuvj420p", "yuv444p", "yuv420p10le", "yuv422p10le -color_range pc", "gray"],
)
def test_white_and_black_are_exact(words):
    frames = np.concatenate([flat(255), flat(0)])
    shown, _ = read(encode("a.mp4", frames, f"-qp 0 -pix_fmt {words}"))
    assert np.array_equal(shown[..., :3], frames)
    assert (shown[..., 3] == 255).all()


@pytest.mark.parametrize(
    ("size", "matrix", "tag"),
    [
        ((1280, 536), "bt709", "unknown"),
        ((720, 1280), "bt709", "unknown"),
        ((720, 576), "bt601", "unknown"),
        ((1280, 720), "bt601", "smpte170m"),
        ((32, 32), "bt709", "bt709"),
        ((32, 32), "bt2020", "bt2020nc"),
    ],
)
def test_the_matrix_is_the_tagged_one_or_goes_by_size(size, matrix, tag):
    filters = f"scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace={tag}"
    encode("a.mp4", flat((32, 192, 40), *size), f"-vf {filters} -qp 0 -preset ultrafast")
    assert color_of("a.mp4", fit=(32, 32)) == pytest.approx((32, 192, 40), abs=2)


def test_wide_primaries_are_converted():
    tags = "-vf setparams=color_primaries=smpte432:color_trc=iec61966-2-1"
    encode("a.mp4", flat((200, 100, 50)), f"{LOSSLESS} {tags}")
    expected = ColorAll("display-p3", np.divide((200, 100, 50), 255)).convert("srgb")
    assert color_of("a.mp4") == pytest.approx(np.multiply(expected.coords(), 255), abs=3)


@pytest.mark.kernels
@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_tone_mapped_as_by_ffmpeg(transfer):
    colors = [(0, 0, 0), (0.3, 0.3, 0.3), (0.58, 0.58, 0.58), (0.75, 0.75, 0.75), (0.5, 0.4, 0.35)]
    bars = np.concatenate([flat(np.multiply(c, 65535), dtype=np.uint16) for c in colors], axis=2)
    tags = f"setparams=color_primaries=bt2020:color_trc={transfer}:colorspace=bt2020nc"
    encode("a.mp4", bars, f"-vf scale=out_color_matrix=bt2020,format=yuv420p10le,{tags} -qp 0")
    filters = (
        "zscale=t=linear:npl=203:agamma=0,format=gbrpf32le,zscale=p=bt709,"
        "tonemap=mobius:desat=0:peak=10,zscale=t=iec61966-2-1,format=gbrp"
    )
    raw = ffmpeg("-i", "a.mp4", "-vf", filters, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    expected = np.frombuffer(raw, np.uint8).reshape(32, -1, 3)[9, 16::32]
    assert read("a.mp4")[0][0, 9, 16::32, :3] == pytest.approx(expected, abs=2)
    odd, _ = read("a.mp4", fit=(75, 99))
    assert odd.shape == (1, 15, 75, 4)
    assert (odd[..., 3] == 255).all()
    assert odd[0, 9, 7::15, :3] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("flip", [[], ["-display_hflip"]])
@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_video_comes_out_as_ffmpeg_turns_it(angle, flip):
    encode("plain.mov", [noise(6, 10)[..., :3]], "-c:v png")
    ffmpeg("-display_rotation", angle, *flip, "-i", "plain.mov", "-c", "copy", "turned.mov")
    ffmpeg("-i", "turned.mov", "upright.png")
    assert np.array_equal(read("turned.mov")[0][0, ..., :3], Image.open("upright.png"))


def test_wide_pixels_are_made_square_before_turning():
    encode("wide.mp4", flat(9), f"-vf setsar=2 {LOSSLESS}")
    ffmpeg("-display_rotation", 90, "-i", "wide.mp4", "-c", "copy", "turned.mp4")
    assert quantize("wide.mp4", frame=0).indices.shape == (32, 64)
    assert read("turned.mp4", fit=(16, 99))[0].shape == (1, 32, 16, 4)


def test_a_stream_may_change_its_size():
    parts = [encode(f"{side}.h264", flat(grey, side, side)) for side, grey in ((32, 0), (64, 255))]
    Path("both.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
    ffmpeg("-r", 10, "-i", "both.h264", "-c", "copy", "both.mp4")
    assert np.array_equal(read("both.mp4")[0][..., :3], np.concatenate([flat(0), flat(255)]))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.mov", "-c:v png"),
        ("a.mov", "-c:v prores_ks -pix_fmt yuva444p10le"),
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p -lossless 1"),
        ("a.webm", "-c:v libvpx -pix_fmt yuva420p -auto-alt-ref 0 -crf 4 -qmax 4"),
    ],
)
def test_video_keeps_its_transparency(name, words):
    frames = np.array(moving(np.full((40, 90, 4), (255, 0, 0, 0), np.uint8)))
    encode(name, frames, words)
    assert np.array_equal(quantize(name, format="gif").to_array()[..., 3], frames[..., 3])


def test_hidden_colour_does_not_bleed_into_a_fitted_video():
    encode("a.mov", moving(np.full((40, 90, 4), (255, 0, 0, 0), np.uint8)), "-c:v png")
    assert read("a.mov", fit=(31, 31))[0][..., 0].max() == 0


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_tags_and_trailers_are_no_damage(name):
    tags = "-metadata comment=No_such_file -metadata title=TITLE"
    content = encode(name, numbered(5), f"{LOSSLESS} {tags}").read_bytes()
    Path(name).write_bytes(content.replace(b"TITLE", b"caf\xe9!") + b"Recorded with a camera\n")
    assert timeline(name)[0] == list(range(5))


def test_cover_art_is_not_the_video(cli):
    Image.new("RGB", (64, 64)).save("cover.png")
    cover = "-i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic"
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", *cover.split(), "song.mp4")
    assert cli("song.mp4").fails(1, "no pictures")


def test_bad_and_overlong_video(cli, clip):
    assert cli(clip, "--max-pixels", 1100).fails(1, "40 frames", "--max-pixels")
    assert cli(clip, "--max-pixels", 1000).fails(1, "32×32", "--max-pixels")
    assert cli(clip, "--max-pixels", 1100, "--frame", 0).status == 0
    assert cli(clip, "--start", 9, "--force").fails(1, "past the video's end")
    Path("cut.mp4").write_bytes(clip.read_bytes()[:900])
    assert cli("cut.mp4").fails(1, "cut.mp4", "damaged")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.mp4", "-movflags faststart"),
        ("a.mp4", "-movflags faststart -c:v libx265"),
        ("a.mp4", "-movflags frag_keyframe+empty_moov+skip_trailer -g 5"),
        ("a.mkv", ""),
        ("a.mkv", "-live 1"),
        ("a.webm", "-c:v libvpx -live 1"),
        ("a.avi", ""),
    ],
)
def test_a_video_that_decodes_in_part_is_an_error(name, words):
    frames = [noise(32, 32, seed=seed)[..., :3] for seed in range(20)]
    whole = encode(name, frames, f"{words} -pix_fmt yuv420p").read_bytes()
    assert len(read(name)[0]) == 20
    for share in (0.5, 0.7, 0.9):
        kept = whole[: int(share * len(whole))]
        for content in (kept, kept.ljust(len(whole), b"\0")):
            Path(name).write_bytes(content)
            with pytest.raises(QuantizeError, match="damaged or cut short"):
                read(name)


def test_damage_in_the_last_frame_is_noticed():
    whole = encode("a.mov", numbered(9), "-c:v png -movflags faststart").read_bytes()
    last = whole.rindex(b"\x89PNG")
    Path("a.mov").write_bytes(whole[:last].ljust(len(whole), b"\0"))
    with pytest.raises(QuantizeError, match="damaged"):
        read("a.mov")


@not_on("win32", because="a temporary file keeps its name until it is closed")
def test_a_piped_video_is_never_copied_to_a_named_file(clip, tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with clip.open("rb") as file, open_source(file, DecodeOptions()) as source:
        seen = [list(folder.iterdir()) for _ in source.pictures()]
    assert seen == [[]] * 40


def test_two_passes_may_read_one_file_in_turn():
    frames = np.array([noise(160, 160, seed=seed)[..., :3] for seed in range(30)])
    with open_source(encode("a.mov", frames, "-c:v png"), DecodeOptions()) as source:
        for frame, *passes in zip(frames, source.pictures(), source.pictures(), strict=True):
            for picture in passes:
                assert np.array_equal(picture.pixels[..., None].view(np.uint8)[..., :3], frame)
