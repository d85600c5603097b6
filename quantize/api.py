"""The public functions, and `Result`."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, Unpack, get_args

import numpy as np
from PIL import Image

from quantize import files
from quantize.color.pixels import MOST_COLORS, OPAQUE, unpack
from quantize.color.score import mean_score
from quantize.color.spaces import named_space, squared_error
from quantize.decode.source import Frames, ImageLike, name_of, open_source, path_of
from quantize.encode import formats
from quantize.encode.formats import FormatName
from quantize.encode.pillow import to_paletted
from quantize.errors import QuantizeError, UsageError, about
from quantize.files import Origin, PathLike
from quantize.image.pacing import shortest_frame
from quantize.image.pictures import Source
from quantize.native.arrays import Array
from quantize.options import keywords
from quantize.options.checks import Given, check_format, check_source, checked
from quantize.options.keywords import DEFAULT_SWATCHES, ColorCount
from quantize.options.resolve import decode_options, pipeline_options, swatch_options
from quantize.palette.palette import Palette
from quantize.pipeline.outcome import PaletteUsage
from quantize.pipeline.quantizer import quantized
from quantize.pipeline.stages import before_and_after

if TYPE_CHECKING:
    from quantize.batch.run import Record
    from quantize.pipeline.analysis import Analysis

Function = TypeVar("Function", bound=Callable[..., Any])


def _listing_keywords(function: Function) -> Function:
    """Add them to the docstring, for `help`."""
    options = keywords.declared(*get_args(function.__annotations__["options"]))
    lines = (f"        {name}: {option.help}\n" for name, option in options.items() if name != "k")
    function.__doc__ = f"{function.__doc__}\n    Keywords:\n{''.join(lines)}"
    return function


@_listing_keywords
def quantize(
    image: ImageLike | Frames,
    k: ColorCount = MOST_COLORS,
    **options: Unpack[keywords.ImageKeywords],
) -> "Result":
    """Reduce `image` (a path, binary file, PIL image or NumPy array) to at most `k` colours.

    With `animate`, it is a sequence of those or a 4-D array.
    Raises `QuantizeError` for an image that cannot be read or an option that cannot apply.
    """
    given, name = checked({"k": k, **options}, keywords.ImageKeywords), name_of(image)
    with about(name):
        with open_source(image, decode_options(given)) as source:
            pictures = list(source.pictures())
        source = source._replace(pictures=lambda: iter(pictures))
        return Result(source, given, name, files.origin(path_of(image)))


@_listing_keywords
def extract_palette(
    image: ImageLike, k: ColorCount = DEFAULT_SWATCHES, **options: Unpack[keywords.SwatchKeywords]
) -> Palette:
    """The `k` colours that a designer would pick from `image`.

    Flat artwork gives the colours that it was drawn in, and so may give fewer.
    """
    from quantize.swatches.extraction import swatches_of, visible_colors

    given = checked({"k": k, **options}, keywords.SwatchKeywords)
    with about(name_of(image)):
        return swatches_of(visible_colors(image, given), swatch_options(given))


@_listing_keywords
def quantize_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    k: ColorCount = MOST_COLORS,
    executor: Executor | None = None,
    **options: Unpack[keywords.BatchKeywords],
) -> Iterator["Record"]:
    """Quantize files, folders and patterns into `output`, yielding a `Record` for each input.

    A plan that would lose data raises at once; a bad file is a record with the status "error".
    """
    from quantize.batch.images import plan_images, run_images

    given = checked({"k": k, **options}, keywords.BatchKeywords)
    named = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.fspath(path) for path in named]
    job, tasks = plan_images(paths, None if output is None else os.fspath(output), given)
    return run_images(job, tasks, executor)


@_listing_keywords
def analyze(
    image: ImageLike, k: ColorCount = "auto", **options: Unpack[keywords.AnalyzeKeywords]
) -> "Analysis":
    """The numbers that help to choose k for `image`.

    They are the elbow curve, the file at several k, and a comparison of seedings at this `k`.
    """
    from quantize.pipeline.analysis import analysis_of

    given = checked({"k": k, **options}, keywords.AnalyzeKeywords)
    with about(name_of(image)):
        return analysis_of(image, given)


def _load_palette(path: PathLike) -> Palette:
    """Read a palette file, or take the colours of an image that has at most 256."""
    from quantize.decode.palettes import load_palette

    return load_palette(path)


Palette.load = staticmethod(_load_palette)


class Result:
    """A quantized image. For an animation or several pages, arrays gain a first axis of frames."""

    def __init__(self, source: Source, given: Given, name: str, origin: Origin | None) -> None:
        self._source, self._given, self._name, self._origin = source, given, name, origin
        if format := given.get("format"):
            check_format(given, format, source.kind)
        check_source(given, source, format, name)
        self._options = pipeline_options(given, format, name)
        outcome = quantized(source, self._options)
        self._pictures, self._playback = list(outcome.pictures()), outcome.playback
        self._images = [picture.image for picture in self._pictures]

    @functools.cached_property
    def palette(self) -> Palette:
        """Where frames or pages have palettes of their own, the first."""
        usage = PaletteUsage(self._pictures[0])
        for picture in self._pictures:
            usage.count(picture)
        return usage.palette(self._options.fitting.palette)

    @property
    def indices(self) -> Array:
        """(height, width) uint8 positions in `palette`."""
        if any(image.colors is not self._images[0].colors for image in self._images):
            raise UsageError("these frames have palettes of their own; use to_array()")
        return _stacked([image.indices for image in self._images])

    @property
    def durations(self) -> list[float]:
        """How long each frame shows, in milliseconds."""
        return [image.duration for image in self._images]

    @functools.cached_property
    def score(self) -> float:
        """The estimated SSIMULACRA2, where 100 means identical; the mean over frames or pages."""
        return mean_score(before_and_after(self._pictures), self._options.jobs)

    @functools.cached_property
    def error(self) -> float:
        """The mean squared distance to the original in `space`, where black to white is 1."""
        space = named_space(self._options.remapping.space)
        total = sum(squared_error(*pair, space) for pair in before_and_after(self._pictures))
        return total / sum(image.indices.size for image in self._images)

    @property
    def history(self) -> tuple[float, ...]:
        """The clustering's weighted error before each iteration; empty if it had none to do."""
        return self._pictures[0].history

    def to_array(self) -> Array:
        """(height, width, 3) uint8, or (height, width, 4) if the palette has transparency."""
        pixels = _stacked([after for _, after in before_and_after(self._pictures)])
        opaque = min(pixels.min(), self._images[0].colors.min()) >= OPAQUE
        return np.ascontiguousarray(unpack(pixels)[..., : 3 if opaque else 4])

    def to_pil(self) -> Image.Image:
        """An image of mode P."""
        if len(self._images) > 1:
            raise UsageError("a PIL image is one picture; pass frame=N, or use save()")
        return to_paletted(self._images[0]).copy()

    def to_bytes(self, format: FormatName | None = None) -> bytes:
        """The file's content. A format that other indices or entries suit gets its own."""
        return self._encoded(format)

    def save(self, target: PathLike | BinaryIO, format: FormatName | None = None) -> None:
        """Write to a path, in the format that its extension names, or to a binary file."""
        if not isinstance(target, str | os.PathLike):
            target.write(self._encoded(format))
            return
        with about(os.fspath(target)):
            if self._origin and self._origin.is_at(target):
                raise QuantizeError("this is the input; quantize_files has in_place=True for that")
            named = formats.format_named_by(Path(target))
            if named and format and formats.format_called(format) != named:
                raise UsageError(f"format={format!r} contradicts the extension")
            files.write_file(target, self._encoded(named or format, os.fspath(target)))

    def _encoded(self, format: str | None, name: str = "") -> bytes:
        format, result = formats.format_called(format or self._options.encoding.format), self
        given = self._given | {"format": format}
        if self._needs_refit(format):
            result = Result(self._source, given, self._name, None)
        else:
            check_format(given, format, self._source.kind)
        encoding = pipeline_options(given, format, name).encoding
        return b"".join(formats.encode(result._images, result._playback, encoding))

    def _needs_refit(self, format: str) -> bool:
        both = {format, self._options.encoding.format}
        if self._options.palette_per_frame and format != self._given.get("format"):
            return True
        if len(both) == 1 or self._options.goal:
            return len(both) > 1
        remapping = pipeline_options(self._given, format).remapping
        if remapping != self._options.remapping and remapping.has_price:
            return True
        shortest = {shortest_frame(name) for name in both}
        if self._playback and len(shortest) > 1 and min(self.durations) <= max(shortest):
            return True
        pixels = [image.colors for image in self._images]
        pixels += [picture.pixels for picture in self._source.pictures()]
        alphas = {formats.OUTPUT_FORMATS[name].alpha for name in both}
        return len(alphas) > 1 and any(some.min() < OPAQUE for some in pixels)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise UsageError("a result holds indices, so its array is always a copy")
        return np.asarray(self.to_array(), dtype)

    def __repr__(self) -> str:
        height, width = self._images[0].indices.shape
        frames = f", {len(self._images)} frames" if len(self._images) > 1 else ""
        return f"<Result {width}×{height}, {len(self.palette)} colours{frames}>"

    def _repr_png_(self) -> bytes | None:
        return None if self._source.kind == "pages" else self.to_bytes("png")


def _stacked(frames: list[Array]) -> Array:
    if len({frame.shape for frame in frames}) > 1:
        raise UsageError("these pages differ in size; pass frame=N to get one")
    return frames[0] if len(frames) == 1 else np.stack(frames)
