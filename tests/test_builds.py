"""What a site's build relies on: `--check`, `--resume`, scores, and a tree that is whole."""

import json
import os
import re
from pathlib import Path

import pytest
from pictures import ROOT, badge, photo, tree
from PIL import Image

from quantize import quantize, quantize_files

LONG_AGO = 1_000_000_000


@pytest.fixture(autouse=True)
def assets(in_empty_folder):
    Path("in/deep").mkdir(parents=True)
    Image.fromarray(photo()).save("in/a.png")
    Image.fromarray(photo(name="chelsea")).save("in/deep/b.png")
    Image.fromarray(photo()).save("in/small.jpg", quality=5)
    date("in", LONG_AGO)


def date(folder, seconds):
    for name in tree(folder):
        os.utime(Path(folder, name), (seconds, seconds))


def state():
    return {path: path.stat().st_mtime_ns for path in [Path(), *Path().rglob("*")]}, tree(".")


def records(run):
    return {Path(one["input"]).name: one for one in map(json.loads, run.lines)}


def redone(**options):
    outcomes = quantize_files("in", "out", 16, resume=True, **options)
    return [Path(record.input).name for record in outcomes if record.status == "ok"]


@pytest.mark.parametrize(
    "words",
    [
        "-o out",
        "-o out --skip-if-larger --keep-dates --resume",
        "-o out --shared-palette --save-palette out/all.gpl --report report.html",
        "--in-place --keep-dates",
        "",
    ],
)
def test_check_touches_nothing_and_lists_what_the_run_writes(cli, words):
    before = state()
    run = cli("in", "-k", 16, "--check", *words.split())
    assert run.status == 4 and state() == before
    assert cli("in", "-k", 16, *words.split()).status == 0
    old = before[1]
    changed = [name for name, content in tree(".").items() if content != old.get(name)]
    expected = {f"would {'replace' if name in old else 'write'} {name}" for name in changed}
    assert {line.partition(":")[0].replace(os.sep, "/") for line in run.lines} == expected


def test_check_of_a_resumed_run(cli):
    words = "in", "-o", "out", "--resume", "--keep-dates", "--json"
    assert cli(*words).status == 0
    Path("out/.left.quantize-draft").touch()
    assert cli(*words, "--check").status == 0
    os.utime("in/a.png")
    before = state()
    run = cli(*words, "--check")
    assert [one.get("would") for one in records(run).values()] == ["replace", None, None]
    assert run.status == 4 and state() == before and "out/.left.quantize-draft" in before[1]


def test_check_from_python_and_beside_failures(cli):
    Path("in/bad.png").write_text("no picture")
    found = [(one.would, one.exit_status) for one in quantize_files("in", "out", check=True)]
    assert found[:2] == [("write", 4), (None, 1)] and not Path("out").exists()
    assert cli("in", "-o", "out", "--check").status == 1
    assert cli("in/a.png", "-o", "-", "--check").fails(2, "--check", "standard output")


@pytest.mark.parametrize("keep_dates", [False, True])
def test_resume_redoes_what_is_older_than_its_input(keep_dates):
    assert len(redone(keep_dates=keep_dates)) == 3 and redone(keep_dates=keep_dates) == []
    date("out", LONG_AGO + (not keep_dates))
    Image.fromarray(badge()).save("in/a.png")
    assert redone(keep_dates=keep_dates) == ["a.png"] and redone(keep_dates=keep_dates) == []
    assert tree("out")["a.png"] == quantize("in/a.png", 16).to_bytes()


@pytest.mark.parametrize("name", ["a.png", "new.png"])
def test_resume_keeps_a_shared_palette_shared(name):
    options = {"shared_palette": True, "keep_dates": True}
    assert len(redone(**options)) == 3 and redone(**options) == []
    Image.fromarray(badge()).save(f"in/{name}")
    os.utime(f"in/{name}", (LONG_AGO + 1, LONG_AGO + 1))
    assert "b.png" in redone(**options) and redone(**options) == []
    list(quantize_files("in", "anew", 16, **options))
    assert tree("out") == tree("anew")


def test_resume_follows_a_palette_file():
    for colors in ("#000000\n#ffffff\n", "#000000\n#ff0000\n"):
        Path("inks.hex").write_text(colors)
        assert len(redone(palette="inks.hex")) == 3
        date("out", LONG_AGO + 1)
        assert redone(palette="inks.hex") == []


def test_a_missed_goal_keeps_the_original(cli):
    before, words = tree("in"), ("in", "-k", 2, "--quality", 95, "--json")
    assert cli(*words, "-o", "bare").status == 3 and not Path("bare").exists()
    run = cli(*words, "-o", "out", "--skip-if-larger")
    assert run.status == 3 and tree("out") == before
    missed = records(run)["a.png"]
    assert (missed["status"], missed["output"]) == ("error", os.path.join("out", "a.png"))
    assert missed["error"].count("a.png") == 1 and "out of reach" in missed["error"]
    assert cli(*words, "--in-place").status == 3 and tree("in") == before
    piped = cli("-", "-k", 2, "--quality", 95, "--skip-if-larger", stdin=before["a.png"])
    assert (piped.status, piped.stdout) == (3, before["a.png"])


def test_scores_are_told_where_they_are_computed(cli):
    words = "in/a.png", "-o", "out.png", "--json"
    assert "score" not in records(cli(*words))["a.png"]
    for more, options in (("--quality 60", {"quality": 60}), ("--report r.html", {})):
        run, score = cli(*words, *more.split()), quantize("in/a.png", **options).score
        assert records(run)["a.png"]["score"] == pytest.approx(score, abs=0.01)
        assert f"score {score:.1f}" in run.errors[-1]
    assert f"score {score:.1f}" in Path("r.html").read_text("utf-8")
    assert re.search(r"score [\d.]+ to ", cli("in", "-o", "out", "--report", "r.html").errors[-1])


def test_the_hooks_settle_after_one_run(cli):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8")
    found = re.findall(r"entry: quantize (.*)\n  args: \[(.*)\]", hooks)
    fix, check = ([*entry.split(), *args.split(", "), "in"] for entry, args in found)
    Image.fromarray(photo()).save("in/c.webp", lossless=True)
    before = tree("in")
    assert [cli(*words).status for words in (check, fix, check)] == [4, 0, 0]
    after = tree("in")
    assert all(len(after[name]) <= len(before[name]) for name in before)
    assert cli(*fix).status == 0 and tree("in") == after != before
