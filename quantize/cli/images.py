"""`quantize INPUT...`"""

import json
import time
from typing import Annotated

import click

from quantize import files
from quantize.batch.discover import STANDARD_STREAM
from quantize.batch.executors import command_executor
from quantize.batch.images import plan_images, run_images
from quantize.batch.plan import ask_for_previews
from quantize.batch.run import WOULD_CHANGE, Record, change_to
from quantize.cli import console
from quantize.cli.flags import Command, Quiet, Report
from quantize.cli.side_files import announce_key_color, check_side_files, palette_files
from quantize.cli.summary import Totals, describe, describe_change, describe_iterations, outcome
from quantize.image.pictures import Source
from quantize.options.checks import Given
from quantize.options.keywords import FILES, MAIN, OUTPUT, BatchKeywords, Option, Value

JSON_FIELDS = ("input", "output", "status", "colors", "input_bytes", "output_bytes")
OPTIONAL_JSON_FIELDS = ("error", "reason", "location", "would", "reduced_to")
SCORE_DECIMALS = 2

Output = Annotated[str, Value("PATH", str)]
PaletteFiles = Annotated[list[str], Value("FILE", palette_files, repeatable=True)]


class Flags(BatchKeywords, total=False):
    output: Annotated[Output, Option(MAIN, "File, folder or -.", "*-quantized.png", "-o --output")]
    save_palette: Annotated[PaletteFiles, Option(OUTPUT, "Format by extension.")]
    report: Report
    json: Annotated[bool, Option(OUTPUT, "Print a line of JSON for each input.")]
    quiet: Quiet
    verbose: Annotated[bool, Option(OUTPUT, "Print each iteration's error.", flags="-v --verbose")]
    scheduler: Annotated[str, Value("ADDRESS", str), Option(FILES, "Run on a Dask cluster.")]


def run(inputs: tuple[str, ...], given: Given) -> int:
    """Reduce images to a small palette. An INPUT is a file, folder, pattern or -."""
    start = time.perf_counter()
    as_json, quiet, verbose, check = (
        name in given for name in ("json", "quiet", "verbose", "check")
    )
    report, scheduler = given.get("report"), given.get("scheduler")
    saved = given.get("save_palette", ())
    job, tasks = plan_images(inputs, given.get("output"), given)
    if tasks[0].output == STANDARD_STREAM:
        console.refuse_binary_on_terminal()
    check_side_files([*saved, report], given, (t.input for t in tasks), (t.output for t in tasks))
    console.announce_compiling(quiet)
    if len(tasks) == 1 and not quiet and not scheduler:
        job = job._replace(watch=_with_frame_bar)
    if report:
        from quantize.report.before_after import MOST_PICTURES, BeforeAfter
        from quantize.report.previews import compare

        ask_for_previews(tasks, MOST_PICTURES)
        job, page = job._replace(preview=compare), BeforeAfter()

    totals, palette = Totals(check), None
    with command_executor(scheduler, len(tasks), given["jobs"]) as executor:
        for record in console.progress(run_images(job, tasks, executor), len(tasks), "file", quiet):
            if record.exception:
                record = record._replace(error=command.worded(record.exception))
            totals.add(record)
            palette = record.palette or palette
            if report:
                page.add_row(record.input, record.status, outcome(record))
            if record.preview and record.palette:
                page.add_picture(record.input, outcome(record), record.preview, record.palette)
            _tell(record, as_json, verbose, in_words=verbose or (len(tasks) == 1 and not quiet))

    if check:
        for path in filter(None, [*saved, report]):
            totals.add_status(WOULD_CHANGE)
            (console.say if as_json else click.echo)(describe_change(path, change_to(path)))
    elif saved and palette and not quiet:
        announce_key_color(palette, saved)
    summary = totals.describe(time.perf_counter() - start)
    if report and not check:
        files.write_file(report, page.to_html(summary))
    lists_skips = "in_place" in given and len(tasks) > 1 and not verbose
    for line in () if quiet else totals.notes(lists_skips):
        console.say(line)
    if len(tasks) > 1 and not quiet:
        console.say(summary)
    return totals.exit_status


def _with_frame_bar(source: Source) -> Source:
    pictures, length = source.pictures, source.length
    return source._replace(pictures=lambda: console.progress(pictures(), length, "frame", False))


def _tell(record: Record, as_json: bool, verbose: bool, in_words: bool) -> None:
    if as_json:
        fields = [*JSON_FIELDS, *(name for name in OPTIONAL_JSON_FIELDS if getattr(record, name))]
        score = {} if record.score is None else {"score": round(record.score, SCORE_DECIMALS)}
        click.echo(json.dumps({name: getattr(record, name) for name in fields} | score))
    elif record.would and record.output:
        note = outcome(record) if record.status == "ok" else "a copy of the original"
        click.echo(describe_change(record.output, record.would, note))
    if record.error:
        console.error(record.error)
    elif in_words and not record.would:
        for line in describe_iterations(record) if verbose else ():
            console.say(line)
        console.say(describe(record))


command = Command(run, Flags, epilog="See also: quantize palette -h, quantize analyze -h")
