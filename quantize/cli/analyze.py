"""`quantize analyze INPUT`"""

import importlib.util
import json
from pathlib import Path
from typing import Any

import click

from quantize import files
from quantize.batch.work import display_name, readable
from quantize.cli import console, flags
from quantize.cli.flags import flag
from quantize.cli.side_files import check_targets
from quantize.codecs.source import open_source
from quantize.errors import QuantizeError, UsageError, about, missing_extra
from quantize.pipeline.analysis import Analysis, analyze
from quantize.pipeline.options import checked

FIGURE_FORMATS = ("png", "svg", "pdf")


def run(input: str, output: str | None, as_json: bool, quiet: bool, **keywords: Any) -> int:
    """Draw a figure that helps to choose k and shows the clustering."""
    options = checked({**keywords, "k": keywords["k"] or "auto"})
    if not output and not as_json:
        raise UsageError("name a figure with -o, or ask for the numbers with --json")
    format = Path(output or "").suffix.lower()[1:]
    if output:
        if format not in FIGURE_FORMATS:
            raise UsageError(f"{output}: a figure is one of {', '.join(FIGURE_FORMATS)}")
        if not importlib.util.find_spec("matplotlib"):
            raise missing_extra("drawing a figure", "plot")
        check_targets([output], [input])
    if not quiet:
        console.announce_compiling()

    name = display_name(input)
    with about(name), open_source(readable(input), options.reading) as source:
        if source.kind != "still":
            raise QuantizeError("there are several frames or pages; pick one with --frame N")
        analysis = analyze(source, options)
    if output:
        from quantize.report.figure import draw

        files.write_file(output, draw(analysis, Path(name).name, format))
    if as_json:
        click.echo(json.dumps({"input": input, **_numbers(analysis)}))
    if not quiet:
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


command = flags.Command(
    run,
    click.Argument(["input"]),
    {
        "Main": [
            flag("-o --output", "FILE", f"The figure: {', '.join(FIGURE_FORMATS)}."),
            flag("--json as_json", "", "Print its numbers."),
            flags.colors("The clustering to show.  [auto]"),
            flags.QUIET,
        ],
        "Input": [flags.BACKGROUND, flags.FIT, flags.FRAME, flags.MAX_PIXELS],
        "Clustering": [flags.SPACE, flags.WEIGHTING, flags.SAMPLE, flags.SEED, flags.JOBS],
    },
)
