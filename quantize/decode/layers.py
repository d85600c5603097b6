"""Compositing the frames of a GIF or an APNG from the layers that the file stores."""

import enum
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from quantize.color.pixels import OPAQUE, TRANSPARENT, pack
from quantize.image.pictures import Box, to_pil
from quantize.native.arrays import Array


class Disposal(enum.IntEnum):
    """What becomes of a layer's rectangle once it has been shown. The numbers are APNG's."""

    KEEP = 0
    CLEAR = 1
    RESTORE = 2


class Layer(NamedTuple):
    pixels: Array
    corner: tuple[int, int]  # left and top
    blends: bool  # with what is beneath, instead of replacing it
    disposal: Disposal
    duration: float


def composite(size: tuple[int, int], layers: Iterable[Layer]) -> Iterator[tuple[Array, float]]:
    """Each frame and its duration. The canvas starts clear, and clips what reaches beyond it."""
    canvas = np.broadcast_to(np.uint32(TRANSPARENT), size[::-1])
    for layer in layers:
        (left, top), (height, width) = layer.corner, layer.pixels.shape
        box = np.s_[top : top + height, left : left + width]
        beneath = canvas[box]
        above = layer.pixels[: beneath.shape[0], : beneath.shape[1]]
        frame = _pasted(canvas, box, _over(beneath, above) if layer.blends else above)
        yield frame, layer.duration
        if layer.disposal == Disposal.KEEP:
            canvas = frame
        elif layer.disposal == Disposal.CLEAR:
            canvas = _pasted(canvas, box, np.zeros_like(beneath))


def _pasted(canvas: Array, box: Box, part: Array) -> Array:
    """Neither is changed, since either may be a frame that is still in use."""
    if part.shape == canvas.shape:
        return np.ascontiguousarray(part)
    frame = canvas.copy()
    frame[box] = part
    return frame


def _over(beneath: Array, above: Array) -> Array:
    is_opaque = above >= OPAQUE
    if is_opaque.all() or not beneath.any():
        return above
    if np.count_nonzero(is_opaque) == np.count_nonzero(above):  # the rest is clear, as in any GIF
        return np.asarray(beneath * ~is_opaque | above)
    return pack(np.asarray(Image.alpha_composite(to_pil(beneath), to_pil(above))))
