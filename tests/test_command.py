import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pictures import COMMAND, badge, colors_in, encoded, noise, photo, rgba, tree
from PIL import Image
from systems import needs, not_on

from quantize import Palette, QuantizeError, UsageError, analyze, quantize


def test_the_main_job(cli, source):
    run = cli(
        source, "-k", 16, "-o", "out.png", "--save-palette", "p.hex", "--save-palette", "p.json"
    )
    assert (run.status, run.stdout, len(run.errors)) == (0, b"", 1)
    assert "16 colours" in run.errors[0] and "smaller" in run.errors[0]
    result = quantize(source, 16)
    assert Path("out.png").read_bytes() == result.to_bytes()
    assert Palette.load("p.hex") == Palette.load("p.json") == result.palette
    assert result.palette.shares == pytest.approx(np.bincount(result.indices.ravel()) / 21_600)


@pytest.mark.parametrize("format", ["png", "gif", "webp", "bmp", "tiff"])
@pytest.mark.parametrize("k", [2, 7, 256])
def test_every_output_format_is_lossless(cli, format, k):
    Image.fromarray(noise(150, 131)).save("in.png")
    assert cli("in.png", "-k", k, "-o", f"out.{format.upper()}").status == 0
    assert Image.open(f"out.{format.upper()}").format == format.upper()
    assert np.array_equal(
        rgba(f"out.{format.upper()}"), rgba(quantize("in.png", k, format=format).to_array())
    )


UNDECODABLE = pytest.param("\udcff.png", marks=not_on("darwin", because="names must be UTF-8"))


@pytest.mark.parametrize(
    "name", ["PHOTO.JPG", "a b [1].png", "-dash.png", "写真 é.png", UNDECODABLE]
)
def test_awkward_names(cli, name):
    Path(name).write_bytes(encoded(photo(), "PNG").read())
    assert cli("--json", "--", name).status == 0
    assert Path(f"{Path(name).stem}-quantized.png").exists()


def test_names_cannot_steer_the_terminal(cli):
    assert cli("\x1b[2Jgone\n.png").fails(1, r"\x1b[2Jgone\n.png")


def test_a_larger_result_is_called_larger(cli):
    Image.fromarray(photo()).save("small.jpg", quality=10)
    assert "larger" in cli("small.jpg").errors[0]


def test_quiet_verbose_and_json(cli, source):
    assert cli(source, "-q", "-o", "out.png") == (0, b"", [])
    assert cli(source, "-v", "-o", "out.png").errors[0].startswith("iteration 1: error")
    assert json.loads(cli(source, "--json", "-k", 5, "-o", "out.png").stdout) == {
        "input": "photo.png",
        "output": "out.png",
        "status": "ok",
        "colors": 5,
        "input_bytes": source.stat().st_size,
        "output_bytes": Path("out.png").stat().st_size,
    }


def test_background_and_fit(cli):
    Image.fromarray(badge()).save("in.png")
    assert cli("in.png", "--background", "#fed", "--fit", "500x80", "-o", "out.png").status == 0
    assert rgba("out.png").shape == (80, 80, 4)
    assert rgba("out.png")[0, 0].tolist() == [255, 238, 221, 255]


def test_standard_streams(cli, source):
    piped = cli("-", "-k", 4, "--format", "gif", stdin=source.read_bytes())
    assert piped.stdout == quantize(source, 4).to_bytes("gif")


@needs("openpty")
def test_no_binary_on_a_terminal(source):
    _, terminal = os.openpty()
    run = subprocess.run([*COMMAND, source, "-o", "-"], stdout=terminal, stderr=subprocess.PIPE)
    assert run.returncode == 2 and b"terminal" in run.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"hello there", "not an image")]
    + [(encoded(photo(), f).read()[:1500], f) for f in ("PNG", "JPEG", "GIF", "WEBP", "TIFF")],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_harms_nothing(cli, content, cause):
    if content is not None:
        Path("in.png").write_bytes(content)
    Path("out.png").write_bytes(b"old")
    before = tree(".")
    assert cli("in.png", "-o", "out.png").fails(1, "in.png", cause)
    assert tree(".") == before


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("-k 0", 2, "1 to 256"),
        ("-k 257", 2, "1 to 256"),
        ("--dither fancy", 2, "atkinson"),
        ("--colour 4", 2, "--colors"),
        ("-o out.jpg", 2, "JPEG cannot hold a palette"),
        ("-o out.png --format gif", 2, "contradicts"),
        ("-o missing/out.png", 1, "missing/out.png"),
        ("--dither none --dither-strength 1", 2, "cannot apply"),
        ("--palette red,blue --restarts 2", 2, "cannot apply"),
        ("--palette nowhere.gpl", 1, "nowhere.gpl"),
        ("--fps 5", 2, "only to video"),
        ("--palette-per-frame", 2, "animation"),
        ("--keep red,blue -k 1", 2, "--keep"),
        ("--keep-profile -o out.gif", 2, "no profile"),
        ("--max-size lots", 2, "80kB"),
        ("--save-palette p.doc", 2, "p.doc"),
        ("--save-palette p.swatches", 1, "at most 30"),
        ("-o out.png --save-palette out.png", 2, "two different outputs"),
        ("--json -o -", 2, "standard output"),
        ("--max-size 50", 3, "cannot fit"),
        ("--quality 99 -k 2", 3, "out of reach"),
    ],
)
def test_refusals_write_nothing(cli, source, words, status, cause):
    assert cli(source, *words.split()).fails(status, cause)
    assert list(tree(".")) == ["photo.png"]


@pytest.mark.parametrize("name", ["photo.png", "./photo.png", "soft.png", "hard.png"])
def test_an_input_is_never_overwritten(cli, source, name):
    Path("soft.png").symlink_to(source)
    Path("hard.png").hardlink_to(source)
    before = tree(".")
    for option in ("-o", "--save-palette"):
        assert cli(source, "--force", option, name).fails(2, "is an input")
    assert cli("palette", source, "-o", name).fails(2, "is an input")
    for image in (source, Image.open(source)):
        with pytest.raises(QuantizeError, match="is the input"):
            quantize(image).save(name)
    assert tree(".") == before


def test_a_derived_name_needs_force(cli, source):
    Path("photo-quantized.png").write_bytes(b"old")
    assert cli(source).fails(1, "--force", "--resume")
    assert cli(source, "--force").status == 0


@not_on("win32", because="files have no permission bits")
def test_permissions(cli, source):
    Path("old.png").touch(0o600)
    usual = os.umask(0o027)
    try:
        assert cli(source, "-o", "old.png").status == cli(source, "-o", "new.png").status == 0
    finally:
        os.umask(usual)
    assert [Path(name).stat().st_mode & 0o777 for name in ("old.png", "new.png")] == [0o600, 0o640]


@needs("mkfifo")
def test_a_pipe_is_written_to_not_replaced(cli, source):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_bytes)
        assert cli(source, "-o", "pipe").status == 0
    assert received.result() == quantize(source).to_bytes()
    assert Path("pipe").is_fifo()


def test_a_full_disk_leaves_the_old_output(source):
    resource = pytest.importorskip("resource")
    Path("out.png").write_bytes(b"old")
    before = tree(".")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    quantize(source).to_bytes()
    run = subprocess.run(
        [*COMMAND, source, "-qo", "out.png"], preexec_fn=limit, capture_output=True
    )
    assert (run.returncode, run.stderr) == (1, b"quantize: out.png: File too large\n")
    assert tree(".") == before


@needs("mkfifo")
def test_ctrl_c_ends_a_long_run(source):
    os.mkfifo("slow.png")
    words = [*COMMAND, "slow.png", "-q", "--restarts", "1000000", "-o", "out.png"]
    process = subprocess.Popen(words, stderr=subprocess.PIPE)
    Path("slow.png").write_bytes(source.read_bytes())  # returns once the command is reading
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130
    assert list(tree(".")) == ["photo.png"]


@pytest.mark.parametrize("wrong", [{"dither": False}, {"keep": 5}, {"colours": 4}, {"k": 2.5}])
def test_wrong_keywords(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        quantize(photo(), **wrong)


def test_the_library_is_quiet_and_leaves_things_alone(capfd):
    image, environment, threads = badge(), dict(os.environ), threading.active_count()
    result = quantize(image, 8)
    assert np.array_equal(image, badge())
    assert (dict(os.environ), threading.active_count()) == (environment, threads)
    assert capfd.readouterr() == ("", "")
    assert result.to_pil().mode == "P"
    assert colors_in(result.to_pil()) == colors_in(result.to_array())
    assert result._repr_png_() == result.to_bytes()


def test_the_library_works_from_threads(source):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: quantize(source, 32).to_bytes(), range(8)))) == 1


@needs("fork")
def test_the_library_works_after_a_fork(source):
    script = """
import os, quantize
first = quantize.quantize("photo.png", 8).to_bytes()
if not os.fork():
    os._exit(quantize.quantize("photo.png", 8).to_bytes() != first)
raise SystemExit(os.wait()[1] != 0)"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_analyze(cli, format):
    Image.fromarray(photo()).save("$a_b$.png")
    numbers = json.loads(cli("analyze", "$a_b$.png", "-o", f"figure.{format}", "--json").stdout)
    assert format.upper().encode() in Path(f"figure.{format}").read_bytes()[:200].upper()
    assert numbers["suggested_k"] == len(quantize(photo(), "auto").palette)
    assert (np.diff([point["error"] for point in numbers["elbow"]]) <= 0).all()
    assert [len(errors) for errors in numbers["final_errors"].values()] == [20, 20]
    analysis = analyze(photo())
    assert analysis.suggested_k == numbers["suggested_k"]
    assert analysis.final_errors == numbers["final_errors"]


@pytest.mark.parametrize("encoding", ["cp1252", "iso8859-2"])
def test_names_that_the_stream_cannot_encode(encoding):
    Path("p.gpl").write_text("GIMP Palette\n255 0 0 赤\n", "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([*COMMAND, "palette", "p.gpl"], capture_output=True, env=environment)
    assert (done.returncode, done.stdout.split()[-1]) == (0, rb"\u8d64")


def test_the_summary_needs_no_escapes_in_a_windows_pipe(source):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, source], capture_output=True, env=environment)
    assert b"photo.png -> photo-quantized.png" in done.stderr and b"\\" not in done.stderr


@pytest.mark.parametrize(
    "words", ["--fps 5", "palette --fps 5", "palette --shared-palette --start 1", "analyze -k 0"]
)
def test_a_usage_error_exits_2_from_every_command(cli, source, words):
    assert cli(*words.split(), source).fails(2)
