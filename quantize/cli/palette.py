"""`quantize palette INPUT...`"""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import click

from quantize import files
from quantize.batch.discover import STANDARD_STREAM, discover
from quantize.batch.executors import command_executor
from quantize.batch.plan import ask_for_previews, is_folder
from quantize.batch.run import failure
from quantize.batch.swatches import exported, plan_swatches, run_swatches
from quantize.cli import console
from quantize.cli.flags import Command, Quiet, Report
from quantize.cli.side_files import announce_key_color, check_side_files, palette_files
from quantize.cli.summary import Totals
from quantize.errors import QuantizeError, about
from quantize.options import keywords
from quantize.options.checks import Given, check_palette_outputs
from quantize.options.keywords import MAIN, OUTPUT, Option, Value
from quantize.options.parsers import one_of
from quantize.palette.formats import PALETTE_FORMATS, SHEETS, encode_sheet, named_by
from quantize.palette.formats.stylesheets import of_theme, parse_prefix
from quantize.palette.palette import Palette
from quantize.palette.sheet import MOST_PALETTES
from quantize.palette.theme import Theme
from quantize.text import printable

CHIP = " " * 8

Outputs = Annotated[list[str], Value("PATH", tuple, repeatable=True)]
FormatChoice = Annotated[str, Value("NAME", one_of(tuple(PALETTE_FORMATS)))]
Prefix = Annotated[str, Value("NAME", parse_prefix)]


class Flags(keywords.SwatchKeywords, keywords.FolderKeywords, total=False):
    k: Annotated[keywords.ColorCount, keywords.K._replace(default=keywords.DEFAULT_SWATCHES)]
    output: Annotated[Outputs, Option(MAIN, "A palette file, or a folder.", flags="-o --output")]
    format: Annotated[FormatChoice, Option(MAIN, f"One of {', '.join(PALETTE_FORMATS)}.")]
    theme: Annotated[bool, Option(MAIN, "Build scales, and light and dark roles.")]
    prefix: Annotated[Prefix, Option(OUTPUT, "Start every variable's name.")]
    report: Report
    quiet: Quiet


def run(arguments: tuple[str, ...], given: Given) -> int:
    """Print or save the colours that a designer would pick, or convert a palette file."""
    output, format, report = given.get("output", ()), given.get("format"), given.get("report")
    quiet, shared = "quiet" in given, "shared_palette" in given
    folders = [path for path in output if is_folder(path)]
    named = palette_files([path for path in output if path not in (*folders, STANDARD_STREAM)])
    inputs = discover(arguments, folders[0] if folders else None)
    several, prints = len(inputs) > 1 and not shared, STANDARD_STREAM in output or not output
    check_palette_outputs(given, named, folders, 1 if shared else len(inputs))
    if prints and format and PALETTE_FORMATS[format].binary:
        console.refuse_binary_on_terminal()
    check_side_files([*named, report], given, (one.path for one in inputs))
    places = {path: named_by(Path(path)) for path in named}
    places |= {STANDARD_STREAM: format} if prints and format else {}
    joint = {place: name for place, name in places.items() if several and name in SHEETS}
    job, tasks = plan_swatches(inputs, [] if joint else named, folders, given)
    saved = {task.input: task.palette_files for task in tasks}
    has_sheets = any(name in SHEETS for name in [*places.values(), format])
    ask_for_previews(tasks, len(tasks) if has_sheets else MOST_PALETTES if report else 0)
    console.announce_compiling(quiet)

    totals = Totals()
    shown: list[Palette] = []
    with command_executor(None, len(tasks), given["jobs"]) as executor:
        records = run_swatches(job, tasks, executor)
        for record in console.progress(records, len(tasks), "file", quiet or prints):
            try:
                if prints and record.palette and STANDARD_STREAM not in joint:
                    _print(record.palette, given, several)
            except QuantizeError as error:
                record = failure(record.input, error)
            totals.add(record)
            if record.exception:
                console.error(command.worded(record.exception))
            if record.palette and not quiet:
                announce_key_color(record.palette, saved[record.input], format if prints else None)
            if record.palette and len(shown) < MOST_PALETTES:
                shown.append(record.palette)
    for place, name in joint.items() if shown else ():
        _write_sheet(shown, name, place)
    if report and shown:
        from quantize.report.swatch_page import swatch_page

        files.write_file(report, swatch_page(shown, totals.statuses["ok"], "theme" in given))
    return totals.exit_status


def _write_sheet(palettes: Sequence[Palette], format: str, place: str) -> None:
    with about(place):
        content = encode_sheet(palettes, format)
    if place == STANDARD_STREAM:
        click.echo(content, nl=False)
    else:
        files.write_file(place, content)


def _print(palette: Palette, given: Given, with_heading: bool) -> None:
    if "format" in given:
        click.echo(exported(palette, given["format"], palette.title, given), nl=False)
        return
    if with_heading:
        click.echo(f"{printable(palette.title)}:")
    with_chips = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    palette = _listed(palette.theme()) if "theme" in given else palette
    click.echo("\n".join(_lines(palette, with_chips)))


def _listed(theme: Theme) -> Palette:
    colors = of_theme(theme, None).with_both_schemes()
    return Palette(colors.values(), names=["-".join(name) for name in colors])


def _lines(palette: Palette, with_chips: bool) -> Iterator[str]:
    for swatch in palette:
        columns = [
            swatch.hex,
            click.style(CHIP, bg=swatch.rgb) if with_chips else "",
            "" if swatch.share is None else f"{swatch.share:6.1%}",
            "rgb({:3} {:3} {:3})".format(*swatch.rgb),
            "oklch({:.3f} {:.3f} {:5.1f})".format(*swatch.oklch),
            "black text" if swatch.text_color == "#000000" else "white text",
            printable(swatch.name),
        ]
        yield "  ".join(filter(None, columns))


command = Command(run, Flags)
