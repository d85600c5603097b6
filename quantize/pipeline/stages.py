"""The way of every picture, still or frame: alpha → texture → statistics → palette → indices."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from quantize.color.pixels import NO_COLORS, among, with_alpha_limited, without_hidden_color
from quantize.color.spaces import named_space
from quantize.color.texture import TexturedPicture, even_texture, measure_texture
from quantize.encode.changes import painted
from quantize.fit.color_points import topped_up
from quantize.fit.fitting import fit_palette
from quantize.fit.statistics import ColorStatistics, measure
from quantize.image.nine_patch import border_marks
from quantize.image.pictures import IndexedImage, Picture, Source
from quantize.native.arrays import Array
from quantize.options.resolve import AlphaOptions, PipelineOptions
from quantize.pipeline.audition import audition
from quantize.pipeline.tiles import sample_tiles
from quantize.remap.dither import FittedPalette, count_indices, remap

WHITE = (255, 255, 255)
SAMPLE_TILE, SAMPLE_TILES_ACROSS = 128, 6


class Choice(NamedTuple):
    k: int
    price: float = 0  # of a bit; 0 leaves it to the format, or to an audition


class QuantizedPicture(NamedTuple):
    original: Picture
    image: IndexedImage
    history: tuple[float, ...]  # of its palette: the mean squared error before each iteration


def limit_alpha(source: Source, options: AlphaOptions) -> Source:
    """Leave only the transparency that the output can hold."""
    background = options.background or (WHITE if options.held == "none" else None)
    if options.held == "full" and not background:
        return source
    return source.mapped(lambda p: p._replace(pixels=with_alpha_limited(p.pixels, background)))


class Stages:
    """One picture on its way. Of a frame, `only` may pick the pixels that count."""

    def __init__(
        self, picture: Picture, options: PipelineOptions, is_frame: bool, only: Array | None = None
    ) -> None:
        self.original, self.options, self.is_frame = picture, options, is_frame
        self.jobs = 1 if is_frame else options.jobs  # an animation's threads go to whole frames
        pixels, remapping = picture.pixels, options.remapping
        if remapping.perceptual or remapping.dither == "auto":
            texture = measure_texture(pixels, self.jobs)
        else:
            texture = even_texture(pixels.shape)
        self.textured = TexturedPicture(pixels if only is None else pixels * only, texture)
        self._statistics: ColorStatistics | None = None
        self._fitted: dict[int, tuple[FittedPalette, float]] = {}
        self._sample: tuple[TexturedPicture, float] | None = None
        self._remapped: dict[Choice, IndexedImage] = {}

    def statistics(self) -> ColorStatistics:
        if self._statistics is None:
            marks = border_marks(self.textured.pixels) if self.options.nine_patch else NO_COLORS
            self._statistics = measure(self.textured, marks, self.options.sampling)
        return self._statistics

    def fit(self, k: int) -> tuple[FittedPalette, float]:
        """The picture's own palette, and the price that suits it."""
        if k not in self._fitted:
            options = self.options
            if self.is_frame or (options.goal and k != options.fitting.k):
                palette = fit_palette(self.statistics(), k, options.fitting, self.jobs)
                self._fitted[k] = palette, options.remapping.price
            else:
                self._fitted[k] = audition(self.textured, self.statistics(), k, options)
        return self._fitted[k]

    def run(self, choice: Choice) -> QuantizedPicture:
        """Of a still."""
        palette, price = self.fit(choice.k)
        image = self._remapped.get(choice) or self._remap(
            self.textured, palette, choice.price or price
        )
        image = image._replace(is_artwork=self.statistics().histogram.is_artwork)
        if palette.error and not self.options.fitting.palette:
            image = self._with_every_entry_used(image)
        image = image._replace(metadata=self.original.metadata)
        return QuantizedPicture(self.original, image, palette.history)

    def run_on_sample(self, choice: Choice) -> tuple[QuantizedPicture, float]:
        """With how many times larger the whole is."""
        self._sample = self._sample or sample_tiles(self.textured, SAMPLE_TILE, SAMPLE_TILES_ACROSS)
        (part, scale), (palette, price) = self._sample, self.fit(choice.k)
        image = self._remap(part, palette, choice.price or price)
        if part is self.textured:
            self._remapped[choice] = image
        else:
            image = image._replace(is_artwork=self.statistics().histogram.is_artwork)
        return QuantizedPicture(Picture(part.pixels), image, ()), scale

    def _remap(
        self, picture: TexturedPicture, palette: FittedPalette, price: float
    ) -> IndexedImage:
        remapping = self.options.remapping._replace(price=price)
        return remap(picture, palette, remapping, self.jobs)

    def _with_every_entry_used(self, image: IndexedImage) -> IndexedImage:
        """An entry that goes unused gives way to a colour of the image itself."""
        remapping, histogram = self.options.remapping, self.statistics().histogram
        pixels, bits = self.textured.pixels, self.options.fitting.bits
        if bits:
            from quantize.color.grid import on_grid
            from quantize.fit.grid import histogram_on_grid

            pixels, histogram = on_grid(pixels, bits), histogram_on_grid(histogram, bits)
        indices, colors = image.indices, image.colors
        while True:
            unused = count_indices(indices, len(colors)) == 0
            unused &= ~among(colors, self.options.fitting.keep)
            if not unused.any():
                return image._replace(indices=indices, colors=colors)
            used = without_hidden_color(colors[~unused])
            added = topped_up(used, len(colors), histogram, named_space(remapping.space))
            if len(added) < len(colors):  # the picture spans too few of the grid's colours
                return image._replace(indices=indices, colors=colors)
            colors = colors.copy()
            colors[unused] = added[-unused.sum() :]
            if remapping.dithers or bits:
                indices = indices.copy() if self._remapped else indices
                for index in np.flatnonzero(unused):
                    indices[pixels == colors[index]] = index
            else:  # every pixel must still have its exact nearest
                indices = remap(self.textured, FittedPalette(colors), remapping, self.jobs).indices


def before_and_after(pictures: Iterable[QuantizedPicture]) -> Iterator[tuple[Array, Array]]:
    """The pixels of each picture, and those that its file shows."""
    shown = NO_COLORS
    for picture in pictures:
        yield picture.original.pixels, (shown := painted(picture.image, shown))
