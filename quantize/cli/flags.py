"""Every option of every command, by the section of `--help` that it appears in.

Values stay text here: `pipeline.options` checks them, for the command and the library alike.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import click

from quantize import __version__
from quantize.cluster.settings import ALGORITHMS, INITS
from quantize.codecs.outputs import OUTPUT_FORMATS
from quantize.codecs.pictures import DEFAULT_MAX_PIXELS
from quantize.palette.palette import SORT_ORDERS
from quantize.pipeline.effort import EFFORTS
from quantize.pipeline.options import SPACES, WEIGHTS
from quantize.remap.dither import DITHERS


def flag(names: str, value: str, help: str, **settings: Any) -> click.Option:
    """`value` is how the help shows what it takes; "" makes a switch."""
    if not value:
        settings["is_flag"] = True
    return click.Option(names.split(), metavar=value or None, help=help, **settings)


def colors(help: str) -> click.Option:
    return flag("-k --colors k", "N|auto", help)


EFFORT = flag("--effort", "LEVEL", f"{', '.join(EFFORTS)}  [balanced]")
KEEP = flag("--keep", "COLOR", "Pin a colour; repeatable.", multiple=True)
MASK = flag("--mask", "IMAGE", "Brighter pixels count for more, black for nothing.")
BACKGROUND = flag("--background", "COLOR", "Flatten transparency onto it.")
FIT = flag("--fit", "WxH", "Shrink to fit first.")
FRAME = flag("--frame", "N", "Take one frame or page, counting from 0.")
MAX_PIXELS = flag("--max-pixels", "N", f"Refuse larger images.  [{DEFAULT_MAX_PIXELS}]")
SPACE = flag("--space", "NAME", f"{', '.join(SPACES)}  [oklab]")
WEIGHTING = flag("--weights", "NAME", f"{', '.join(WEIGHTS)} (textbook k-means)  [perceptual]")
SAMPLE = flag("--sample", "N|all", "Pixels to count.")
SEED = flag("--seed", "N", "[0]")
JOBS = flag("-j --jobs", "N", "Cores to use.  [all]")
QUIET = flag("-q --quiet", "", "Print only errors.")
SHARED_PALETTE = flag("--shared-palette", "", "One palette for all inputs.")
SCHEDULER = flag("--scheduler", "ADDRESS", "Run on a Dask cluster.")

VIDEO = [
    flag("--fps", "N", "Frames a second to take from a video."),
    flag("--start", "SECONDS", "Where in a video to begin."),
    flag("--duration", "SECONDS", "How much of a video to take."),
]
CLUSTERING = [
    SPACE,
    WEIGHTING,
    flag("--algorithm", "NAME", f"{', '.join(ALGORITHMS)}  [lloyd]"),
    flag("--init", "NAME", f"{', '.join(INITS)}  [k-means++]"),
    SAMPLE,
    flag("--restarts", "N", "Keep the best of N runs."),
    flag("--max-iter", "N", "Iterations, at the most."),
    flag("--tol", "X", "Stop when centres move less than this."),
    SEED,
]
PICTURE = [
    flag("--dither", "NAME", f"{', '.join(DITHERS)}  [auto]"),
    flag("--dither-strength", "0..1", "How much of the error to make up for."),
    flag("--quality", "0..100", "The fewest colours that reach this score."),
    flag("--max-size", "SIZE", "The best result within 80kB, 1.5MB, 200KiB."),
    flag("--palette", "SOURCE", 'Remap onto a palette file or "#123,white".'),
    flag("--palette-per-frame", "", "Give each frame of a GIF or WebP its own."),
    KEEP,
    MASK,
]
IMAGE_FORMAT = flag("--format", "NAME", f"{', '.join(OUTPUT_FORMATS)}; for folders and -.")
SORT = flag("--sort", "ORDER", f"{', '.join(SORT_ORDERS)}  [share]")


class Command(click.Command):
    """A command whose options are listed in sections."""

    def __init__(
        self,
        run: Callable[..., int],
        inputs: click.Argument,
        sections: dict[str, list[click.Option]],
        epilog: str | None = None,
    ) -> None:
        self.sections = sections
        super().__init__(
            run.__name__,
            {"help_option_names": ["-h", "--help"], "max_content_width": 100},
            callback=run,
            params=[inputs, *itertools.chain(*sections.values())],
            help=run.__doc__,
            epilog=epilog,
            no_args_is_help=True,
        )
        click.version_option(__version__, message="quantize %(version)s")(self)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = set(itertools.chain(*self.sections.values()))
        rest = [p for p in self.get_params(ctx) if isinstance(p, click.Option) and p not in listed]
        sections: dict[str, Sequence[click.Parameter]] = {**self.sections, "About": rest}
        for title, params in sections.items():
            with formatter.section(title):
                formatter.write_dl([row for p in params if (row := p.get_help_record(ctx))])


INPUTS = click.Argument(["inputs"], nargs=-1, required=True, metavar="INPUT...")
