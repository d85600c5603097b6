import contextlib
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from pictures import COMMAND, badge, encoded, photo, rgba, tree
from PIL import Image, PngImagePlugin
from systems import needs, not_on

from quantize import QuantizeError, quantize, quantize_files


def make(*names, size=(60, 40)):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        format = "JPEG" if name.lower().endswith("jpg") else "PNG"
        Path(name).write_bytes(encoded(photo(size) + number % 200, format).read())


def many(count):
    names = [f"in/{number % 3}/{number}.png" for number in range(count)]
    make(*names, size=(200, 150))
    return sorted(names)


@contextlib.contextmanager
def held_midway(*words, **settings):
    """The command, kept waiting on one of its inputs, which is a pipe until the command has it."""
    late = Path("in/1/1.png")
    content = late.read_bytes()
    late.unlink()
    os.mkfifo(late)
    process = subprocess.Popen([*COMMAND, *words], **settings)
    with contextlib.suppress(BrokenPipeError), late.open("wb") as pipe:
        late.unlink()
        late.write_bytes(content)
        yield process
        pipe.write(content)


def test_the_output_mirrors_the_tree(cli):
    make("in/a.JPG", "in/x/y/b.png", "in/.hidden/c.png", "in/._a.png")
    Path("in/notes.txt").write_text("hello")
    Path("in/x/loop").symlink_to("..")
    Path("in/x/self").symlink_to("self")
    run = cli("in", "-k", 8, "-o", "out")
    assert run.status == 0 and "2 files done" in run.errors[0]
    assert set(tree("out")) == {"a.png", "x/y/b.png"}
    assert tree("out")["a.png"] == quantize("in/a.JPG", 8).to_bytes()


def test_patterns(cli):
    make("in/a.png", "in/b.jpg", "in/x/c.png")
    assert cli("in/**/*.png", "-o", "out", "--format", "gif").status == 0
    assert set(tree("out")) == {"a.gif", "x/c.gif"}
    assert cli("in/*.bmp").fails(1, "no images")
    assert cli("in/**.png", "-o", "flat").status == 0
    assert set(tree("flat")) == {"a.png"}


@pytest.mark.parametrize("words", [["in"], ["in", "-o", "in/out"], ["in/**/*.png", "-o", "in/out"]])
def test_outputs_are_never_taken_as_inputs(cli, words):
    make("in/a.png")
    assert cli(*words).status == 0
    first = tree("in")
    assert cli(*words, "--force").status == 0
    assert tree("in") == first and len(first) == 2


def test_outputs_named_by_the_shell_are_passed_over(cli):
    make("a.png", "a-quantized.png")
    assert cli("a.png", "a-quantized.png", "--force").status == 0
    assert len(tree(".")) == 2


def test_names_that_differ_in_case_are_told_apart(cli):
    make("in/a.jpg", "in/A.png")
    assert cli("in", "-o", "out").status == 0
    assert set(tree("out")) == {"a-jpg.png", "A-png.png"}


@not_on("win32", "darwin", because="a.png and A.png are one file")
def test_clashing_names_are_told_apart(cli):
    make("in/a.jpg", "in/a.png", "in/A.png", "in/a-jpg.png", "in/b.jpg")
    assert cli("in", "-o", "out").status == 0
    assert set(tree("out")) == {"A-png.png", "a-png-2.png", "a-jpg.png", "a-jpg-2.png", "b.png"}


def test_existing_outputs_stop_the_run_up_front(cli):
    make("in/a.png", "in/z.png", "out/z.png")
    before = tree("out")
    assert cli("in", "-o", "out").fails(1, "z.png", "--force", "--resume")
    with pytest.raises(QuantizeError, match="exists"):
        quantize_files("in", "out")
    assert tree("out") == before
    statuses = [record.status for record in quantize_files("in", "out", resume=True)]
    assert statuses == ["ok", "skipped"]
    assert tree("out")["z.png"] == before["z.png"]


def test_one_bad_file_never_stops_the_rest(cli):
    make("in/a.png", "in/c.png")
    Path("in/b.png").write_text("broken")
    run = cli("in", "-o", "out", "--json")
    records = [json.loads(line) for line in run.lines]
    assert run.status == 1 and "1 failed" in run.errors[-1]
    assert [record["status"] for record in records] == ["ok", "error", "ok"]
    assert "b.png" in records[1]["error"]


def test_in_place_keeps_format_and_text(cli):
    make("in/phone.jpg")
    info, exif = PngImagePlugin.PngInfo(), Image.Exif()
    info.add_text("Copyright", "© the owner")
    info.add_text("Comment", "one")
    info.add_text("Comment", "two")
    exif[33432] = "© Zoë".encode()
    Image.fromarray(photo()).save("in/a.png", pnginfo=info)
    Image.fromarray(photo()).save("in/b.tif", exif=exif)
    Image.fromarray(photo()).save("in/c.webp", exif=exif, lossless=True)
    before = tree("in")
    assert cli("in", "--in-place", "-k", 16).status == 0
    after = tree("in")
    assert after.keys() == before.keys() and after["phone.jpg"] == before["phone.jpg"]
    assert all(len(after[name]) < len(before[name]) for name in ("a.png", "b.tif", "c.webp"))
    assert Image.open("in/a.png").text["Copyright"] == "© the owner"
    assert b"Comment\0one" in after["a.png"] and b"Comment\0two" in after["a.png"]
    for name, format in (("in/b.tif", "TIFF"), ("in/c.webp", "WEBP")):
        assert Image.open(name).format == format
        assert Image.open(name).getexif()[33432].encode("latin-1") == "© Zoë".encode()
    assert cli("in", "--in-place", "--resume", "-k", 16).status == 0
    assert tree("in") == after
    assert cli("in/phone.jpg", "--in-place").fails(0, "skipped", "JPEG")


def test_icons_are_passed_over_unless_asked_for(cli):
    make("in/a.png")
    Image.fromarray(badge()).save("in/favicon.ico")
    assert cli("in", "-o", "out").status == 0 and set(tree("out")) == {"a.png"}
    assert cli("in/*.ico", "-o", "icons").status == 0 and set(tree("icons")) == {"favicon.png"}


@not_on("win32", "darwin", because="paths cannot be this long")
@pytest.mark.parametrize(
    "words", [["in", "-o", "o"], ["in/**/*.png", "-o", "o"], ["in", "--in-place"]]
)
def test_a_deep_tree_is_not_resolved_level_by_level(cli, monkeypatch, words):
    folders = ["in" + "/d" * depth for depth in range(1100)]
    for folder in folders:
        os.mkdir(folder)
    Image.fromarray(photo()).save(folders[-1] + "/a.png")
    output = ("o" if "o" in words else "in") + folders[-1][2:] + "/a.png"
    lstat, calls = os.lstat, []
    monkeypatch.setattr(os, "lstat", lambda path, **more: calls.append(path) or lstat(path, **more))
    try:
        assert cli(*words).status == 0
        assert Image.open(output).mode == "P" and len(calls) < 200
    finally:  # pytest's own cleaning is recursive
        subprocess.run(["rm", "-rf", "in", "o"], check=True)


def test_an_output_that_appears_meanwhile_is_left():
    make("in/a.png", "in/b.png")
    for inputs, output, late in (("in", "out", "out/a.png"), ("in/a.png", "one.png", "one.png")):
        records = quantize_files(inputs, output, jobs=1)
        Path(late).parent.mkdir(exist_ok=True)
        Path(late).write_text("mine")
        first, *_ = records
        assert "appeared" in first.error and Path(late).read_text() == "mine"
    assert set(tree("out")) == {"a.png", "b.png"}


def test_a_copied_original_that_holds_a_location_is_named(cli):
    Path("in").mkdir()
    exif = Image.Exif()
    exif[34853] = {1: "N", 2: (51.0, 30.0, 0.0)}
    saved = {"gps": {"exif": exif}, "xmp": {"xmp": b'exif:GPSLatitude="51,30N"'}, "plain": {}}
    for name, fields in saved.items():
        Image.fromarray(photo()).save(f"in/{name}.jpg", quality=5, **fields)
    run = cli("in", "-o", "out", "--skip-if-larger", "-j", 1)
    assert tree("out") == tree("in")
    assert [line.split()[0] for line in run.errors if "location" in line] == [
        os.path.join("in", "gps.jpg"),
        os.path.join("in", "xmp.jpg"),
    ]


def test_skip_if_larger_leaves_the_tree_whole_and_dated(cli):
    make("in/big.png")
    Image.fromarray(photo()).save("in/small.jpg", quality=5)
    for path in Path("in").iterdir():
        os.utime(path, (1e9, 1e9))
    assert cli("in", "-o", "out", "--skip-if-larger", "--keep-dates").status == 0
    assert set(tree("out")) == {"big.png", "small.jpg"}
    assert tree("out")["small.jpg"] == tree("in")["small.jpg"]
    assert {path.stat().st_mtime for path in Path("out").iterdir()} == {1e9}


def test_a_shared_palette_has_the_same_indices(cli):
    Path("in").mkdir()
    Image.fromarray(photo()).save("in/warm.png")
    Image.fromarray(photo()[..., ::-1]).save("in/cold.png")
    assert (
        cli("in", "-o", "out", "-k", 16, "--shared-palette", "--save-palette", "out/p.hex").status
        == 0
    )
    warm, cold = (Image.open(f"out/{name}.png").getpalette() for name in ("warm", "cold"))
    assert warm == cold == list(bytes.fromhex(Path("out/p.hex").read_text().replace("#", "")))
    assert rgba("out/warm.png")[..., 0].mean() > 1.5 * rgba("out/cold.png")[..., 0].mean()
    whole = tree("out")
    Path("out/warm.png").unlink()
    assert cli("in", "-o", "out", "-k", 16, "--shared-palette", "--resume").status == 0
    assert tree("out") == whole


def test_any_executor_gives_the_same_bytes():
    many(5)
    list(quantize_files("in", "plain", 16, jobs=1))
    with ThreadPoolExecutor(3) as pool:
        records = list(quantize_files(["in"], "pooled", 16, executor=pool))
    assert [record.colors for record in records] == [16] * 5
    assert tree("pooled") == tree("plain")


@needs("mkfifo")
def test_resume_after_a_kill():
    inputs = many(60)
    list(quantize_files(inputs, "whole"))
    with held_midway(*inputs, "-o", "out", "-j", "2", stderr=subprocess.PIPE) as process:
        process.kill()
        process.communicate(timeout=60)  # the pipe closes only once the workers have ended too
    assert 0 < len(tree("out")) < 60
    Path("out/.0123.quantize-draft").write_bytes(b"half")
    subprocess.run([*COMMAND, *inputs, "-o", "out", "--resume"], check=True)
    assert tree("out") == tree("whole")


@needs("mkfifo")
def test_losing_a_worker_process_fails_no_file():
    with held_midway(*many(60), "-o", "out", "-j", "2") as process:
        os.kill(psutil.Process(process.pid).children()[0].pid, signal.SIGKILL)
    assert process.wait(200) == 0
    assert len(list(Path("out").rglob("*.png"))) == 60


@needs("openpty")
def test_a_terminal_gets_a_progress_bar():
    many(100)
    ours, theirs = os.openpty()
    pytest.importorskip("termios").tcsetwinsize(theirs, (24, 80))
    script = """
from quantize.cli import console, main
console.BAR_DELAY_SECONDS = 0
raise SystemExit(main.main(["in", "-o", "out", "-j", "1"]))"""
    subprocess.run([sys.executable, "-c", script], stderr=theirs, check=True)
    assert b"/100 [" in os.read(ours, 1 << 16)


@needs("mkfifo")
def test_dask_survives_losing_a_worker():
    from distributed import Client, LocalCluster

    inputs = many(60)
    list(quantize_files(inputs, "local"))
    local_only = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, **local_only
    ) as cluster:
        with Client(cluster) as client:
            victim = next(iter(client.run(os.getpid).values()))
        words = [os.path.relpath(path, "in") for path in inputs]  # the workers are elsewhere
        words += ["-o", "../out", "--scheduler", cluster.scheduler_address]
        with held_midway(*words, cwd="in") as process:
            os.kill(victim, signal.SIGKILL)
        assert process.wait(200) == 0
    assert tree("out") == tree("local")
