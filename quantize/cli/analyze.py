"""`quantize analyze INPUT`"""

import importlib.util
import json
from pathlib import Path
from typing import Annotated, Any

import click

from quantize import files
from quantize.batch.run import display_name, readable
from quantize.cli import console
from quantize.cli.flags import Command, Quiet
from quantize.cli.side_files import check_side_files
from quantize.errors import UsageError, about, missing_extra
from quantize.options.checks import Given
from quantize.options.keywords import MAIN, AnalyzeKeywords, ColorCount, K, Option, Value
from quantize.pipeline.analysis import Analysis, analysis_of

FIGURE_FORMATS = ("png", "svg", "pdf")


def _figure(path: str) -> str:
    if Path(path).suffix.lower()[1:] not in FIGURE_FORMATS:
        raise UsageError(f"{path}: a figure is one of {', '.join(FIGURE_FORMATS)}")
    if not importlib.util.find_spec("matplotlib"):
        raise missing_extra("drawing a figure", "plot")
    return path


Figure = Annotated[str, Value("FILE", _figure)]


class Flags(AnalyzeKeywords, total=False):
    k: Annotated[ColorCount, K._replace(default="auto")]
    output: Annotated[Figure, Option(MAIN, "The figure: PNG, SVG or PDF.", flags="-o --output")]
    json: Annotated[bool, Option(MAIN, "Print its numbers.")]
    quiet: Quiet


def run(input: str, given: Given) -> int:
    """Draw a figure that helps to choose k and shows the clustering."""
    output, name = given.get("output"), display_name(input)
    if not output and "json" not in given:
        raise UsageError("name a figure with -o, or ask for the numbers with --json")
    check_side_files([output], given, [input])
    console.announce_compiling("quiet" in given)

    with about(name):
        analysis = analysis_of(readable(input), given)
    if output:
        from quantize.report.figure import plot

        files.write_file(output, plot(analysis, Path(name).name, Path(output).suffix.lower()[1:]))
    if "json" in given:
        click.echo(json.dumps({"input": input, **_numbers(analysis)}))
    if "quiet" not in given:
        console.say(f"{name}: suggested k = {analysis.suggested_k}")
    return 0


def _numbers(analysis: Analysis) -> dict[str, Any]:
    return {
        "suggested_k": analysis.suggested_k,
        "k": analysis.k,
        "elbow": [{"k": k, "error": error} for k, error in enumerate(analysis.curve.tolist(), 1)],
        "sizes": [{"k": len(image.colors), "bytes": size} for image, size in analysis.versions],
        "error_by_iteration": analysis.histories,
        "final_errors": analysis.final_errors,
    }


command = Command(run, Flags, many=False)
