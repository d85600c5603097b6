"""From checked options to one small type for each stage. A field takes the option of its name."""

from typing import Any, NamedTuple, TypeVar

from quantize.color.css import Rgba
from quantize.color.pixels import MOST_COLORS
from quantize.decode.options import DecodeOptions
from quantize.encode.formats import OUTPUT_FORMATS, EncodeOptions
from quantize.fit.fitting import MOST_AUTO_COLORS
from quantize.fit.options import EFFORTS, SWATCH_EFFORT, SWATCH_RESTARTS, FitOptions, uniform_effort
from quantize.fit.statistics import SampleOptions
from quantize.native.arrays import Array
from quantize.options.checks import Given, keeps_marks
from quantize.options.keywords import DEFAULT_SWATCHES, BatchKeywords, SwatchKeywords, declared
from quantize.options.parsers import Quality
from quantize.palette.palette import Palette
from quantize.remap.dither import LOWEST_PRICE, RemapOptions

Stage = TypeVar("Stage", bound=NamedTuple)

# By effort: the trellis's groups of copies, in a plain run and under a goal, which has more time.
COPY_GROUPS = {"fast": (0, 1), "balanced": (1, 8), "best": (12, 31)}
# Likewise, the ways that the search for LZW's strings follows.
LZW_WAYS = {"fast": (1, 2), "balanced": (2, 4), "best": (8, 16)}

DEFAULTS: Given = {
    name: option.default if option.value.metavar else False
    for name, option in (declared(BatchKeywords) | declared(SwatchKeywords)).items()
}


class AlphaOptions(NamedTuple):
    background: Rgba | None
    held: str  # by the output: "full", "binary" or "none"


class GoalOptions(NamedTuple):
    quality: Quality | None
    max_size: int | None
    keep: Array
    has_price: bool  # the dither can trade picture for bytes
    fewest_colors: bool
    fps: float | None  # these three, if given, are not for a goal to lower
    fit: tuple[int, int] | None
    fill: tuple[int, int] | None


class PipelineOptions(NamedTuple):
    """For one input and one format. Only `pipeline/` sees it whole."""

    alpha: AlphaOptions
    sampling: SampleOptions
    fitting: FitOptions
    remapping: RemapOptions
    goal: GoalOptions | None
    encoding: EncodeOptions
    effort: str
    palette_per_frame: bool
    nine_patch: bool
    jobs: int


class SwatchOptions(NamedTuple):
    sampling: SampleOptions
    fitting: FitOptions
    background: Rgba | None
    ignore: Array
    ignore_background: bool
    sort: str
    jobs: int


class OutputOptions(NamedTuple):
    format: str | None
    force: bool
    resume: bool
    check: bool
    in_place: bool
    skip_if_larger: bool
    keep_dates: bool
    shared_palette: bool


def output_options(given: Given) -> OutputOptions:
    return _filled(OutputOptions, given)


def decode_options(given: Given, for_swatches: bool = False) -> DecodeOptions:
    return _filled(DecodeOptions, given, colors_only=for_swatches and "sample" not in given)


def pipeline_options(given: Given, format: str | None = None, *names: str) -> PipelineOptions:
    """A result that has no format yet is made as for PNG. The output is the last of `names`."""
    values, format = DEFAULTS | given, format or "png"
    output, palette = OUTPUT_FORMATS[format], values["palette"]
    has_goal = bool(given.keys() & {"quality", "max_size"})
    remapping = _filled(
        RemapOptions,
        given,
        price=max(output.compression.price, LOWEST_PRICE),
        copy_groups=COPY_GROUPS[values["effort"]][has_goal] * output.compression.copies_rows,
        lzw_ways=LZW_WAYS[values["effort"]][has_goal] * (format == "gif"),
        settles_entries=not has_goal,
        loosens_text="max_size" in given,
    )
    has_price = remapping.has_price
    if fewest_colors := "quality" in given and values["k"] == "auto":
        given = given | {"k": MOST_COLORS}
    effort, k = EFFORTS[values["effort"]], (values | given)["k"]
    if not remapping.perceptual:
        effort = uniform_effort(values["effort"], MOST_AUTO_COLORS if k == "auto" else k)
    is_fixed = palette or values["algorithm"] == "medoids"  # its entries may not move
    for_tuning = remapping._replace(price=LOWEST_PRICE, copy_groups=0, lzw_ways=0)  # it has no runs
    tuned_for = for_tuning if remapping.perceptual and remapping.dithers and not is_fixed else None
    thumbnail = effort.thumbnail if tuned_for else 0
    held = output.alpha
    is_hard = values["hard_alpha"] or (palette and not (palette.rgba[:, 3] % 255).any())
    if held == "full" and is_hard:
        held = "binary"
    goal = _filled(GoalOptions, given, has_price=has_price, fewest_colors=fewest_colors)
    return _filled(
        PipelineOptions,
        given,
        alpha=_filled(AlphaOptions, given, held=held),
        sampling=_filled(SampleOptions, given, least_sample=effort.sample, thumbnail=thumbnail),
        fitting=_filled(
            FitOptions,
            {"restarts": 1} | given,
            effort=effort,
            tuned_for=tuned_for,
            keeps_flat_colors="quality" in given,
        ),
        remapping=remapping,
        goal=goal if has_goal else None,
        encoding=_filled(
            EncodeOptions,
            given,
            format=format,
            smallest_depth=bool(palette) or not has_price,
            name=["", *names][-1],
        ),
        nine_patch=keeps_marks(format, names),
    )


def swatch_options(given: Given) -> SwatchOptions:
    usual = {"k": DEFAULT_SWATCHES, "restarts": SWATCH_RESTARTS[(DEFAULTS | given)["effort"]]}
    sampling = _filled(SampleOptions, given, least_sample=SWATCH_EFFORT.sample, thumbnail=0)
    fitting = _filled(
        FitOptions, usual | given, effort=SWATCH_EFFORT, tuned_for=None, keeps_flat_colors=False
    )
    return _filled(SwatchOptions, given, sampling=sampling, fitting=fitting)


def with_palette(given: Given, palette: Palette) -> Given:
    """As if the user had given all of `palette`."""
    return given | {"palette": palette, "k": MOST_COLORS}


def without_goal(given: Given, k: int) -> Given:
    return {name: given[name] for name in given.keys() - {"quality", "max_size"}} | {"k": k}


def _filled(stage: type[Stage], given: Given, **derived: Any) -> Stage:
    values = DEFAULTS | given | derived
    values["perceptual"] = values["weights"] == "perceptual"
    return stage._make(values[name] for name in stage._fields)
