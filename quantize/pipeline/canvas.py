"""Painting each frame over those before it."""

from typing import NamedTuple

import numpy as np

from quantize.color.pixels import OPAQUE, TRANSPARENT, without_hidden_color
from quantize.color.texture import BLOCK, TexturedPicture
from quantize.encode.changes import bounds, clear_index, with_clear_entry
from quantize.image.pictures import Backdrop, IndexedImage, Picture
from quantize.native.arrays import Array
from quantize.pipeline.stages import QuantizedPicture
from quantize.remap.dither import FittedPalette, RemapOptions, remap


class Frame(NamedTuple):
    original: Picture
    textured: TexturedPicture
    lifetimes: Array  # as in a `Backdrop`
    palette: FittedPalette


class Canvas:
    """While there is one palette, a frame's indices are whole. After that it has clear holes."""

    def __init__(self, options: RemapOptions, jobs: int) -> None:
        self.options, self.jobs = options, jobs
        self.shown = self.indices = np.empty(0)
        self.only_palette: FittedPalette | None = None

    def paint(self, frame: Frame) -> QuantizedPicture:
        original, _, _, palette = frame
        colors = with_clear_entry(palette.colors)
        clear = clear_index(colors)
        if is_first := not self.shown.size:
            self.shown, self.only_palette = np.full_like(original.pixels, TRANSPARENT), palette
        if is_first or palette is not self.only_palette:
            self.indices = np.full(self.shown.shape, clear or 0, np.uint8)
            self.only_palette = palette if is_first else None

        erases = self.options.lzw_ways and colors is palette.colors
        can_plan = self.options.has_price and palette.error and clear is not None
        if can_plan and (erases or original.pixels.min() >= OPAQUE):
            image, painted = self._planned(frame, clear or 0)
        else:
            image, painted = self._whole(frame)
        self.indices = np.where(painted, image.indices, self.indices)
        pixels = np.where(painted, without_hidden_color(colors).take(image.indices), self.shown)
        changed = pixels != self.shown
        if image.box and self.options.lzw_ways:  # a string may repaint a pixel as it was
            changed |= painted & (image.indices != clear)
        self.shown = pixels
        image = image._replace(
            indices=self.indices,
            colors=palette.colors if self.only_palette or painted.all() else colors,
            metadata=original.metadata,
            duration=original.duration,
            changed=None if is_first else changed,
        )
        return QuantizedPicture(original, image, palette.history)

    def _whole(self, frame: Frame) -> tuple[IndexedImage, Array]:
        """With the pixels of it that count."""
        options = self.options._replace(copy_groups=0)  # the rows above may not be stored
        image = remap(frame.textured, frame.palette, options, self.jobs)
        return image._replace(copies=None, resets=()), frame.lifetimes > 0

    def _planned(self, frame: Frame, clear: int) -> tuple[IndexedImage, Array]:
        """The search sees just what the writer will store: a box, with holes."""
        _, textured, lifetimes, palette = frame
        rows, columns = (slice(side.start & -BLOCK, side.stop) for side in bounds(lifetimes))
        box, part = (rows, columns), textured.part(rows, columns)
        backdrop = Backdrop(self.shown[box].copy(), lifetimes[box].copy(), clear)
        moved = backdrop.lifetimes > 0
        if not self.options.lzw_ways and not moved.all():  # the trellis takes holes for a colour
            part = part._replace(pixels=part.pixels * moved)
            flats = np.append(palette.flat_colors, np.uint32(TRANSPARENT))
            palette = palette._replace(colors=with_clear_entry(palette.colors), flat_colors=flats)
        image = remap(part, palette, self.options, self.jobs, backdrop)
        indices, painted = np.zeros_like(self.indices), np.zeros(lifetimes.shape, bool)
        indices[box] = image.indices
        painted[box] = (image.indices != clear) | (moved & (part.pixels == TRANSPARENT))
        return image._replace(indices=indices, box=box), painted
