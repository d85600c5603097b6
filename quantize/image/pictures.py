"""What decoders hand over and encoders take."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from quantize.color.pixels import unpack
from quantize.image.png_parts import Chunk
from quantize.native.arrays import Array, U8x2, U32x2
from quantize.native.hashing import ABSENT

MOST_GIF_FPS = 50  # browsers slow down frames that last less than 20 ms
DEFLATE_WINDOW = 1 << 15  # how far back a copy can reach

Box = tuple[slice, slice]  # rows and columns


class Text(NamedTuple):
    """What is said about a picture, in the forms that formats share, and in the source's own."""

    exif: bytes = b""
    xmp: bytes = b""
    comment: bytes = b""
    early_chunks: tuple[Chunk, ...] = ()  # before a PNG's pixels
    late_chunks: tuple[Chunk, ...] = ()
    background: bytes = b""  # the RGB that a PNG suggests
    gif_extensions: bytes = b""


class Metadata(NamedTuple):
    dpi: tuple[float, float] | None = None
    profile: bytes | None = None  # ICC; None means sRGB
    text: Text = Text()


class Picture(NamedTuple):
    pixels: Array  # (height, width) uint32, upright
    metadata: Metadata = Metadata()
    duration: float = 0.0  # milliseconds, in an animation


class Source(NamedTuple):
    """An opened input. Each call of `pictures` decodes it again from the start."""

    pictures: Callable[[], Iterator[Picture]]
    kind: Literal["still", "pages", "animation"] = "still"
    format: str = ""
    length: int | None = 1  # None where it is not known before decoding
    plays: int = 0  # 0 is for ever
    file_size: int = 0

    def mapped(self, change: Callable[[Picture], Picture]) -> "Source":
        return self._replace(pictures=lambda: map(change, self.pictures()))


class Copies(NamedTuple):
    """Where remapping took each index from, so that deflate need not search for it."""

    choices: Array  # (height, 1 + width) uint8 rows of `offsets`, after a column for PNG's filter
    offsets: Array  # (n, 2) rows up and columns to the left


class Backdrop(NamedTuple):
    """What a frame is painted over."""

    shown: U32x2  # pixels
    lifetimes: U8x2  # for how many frames each pixel will stay; 0 where it may not change now
    clear: int  # the index that leaves a pixel as it is


NO_BACKDROP = Backdrop(np.empty((0, 0), np.uint32), np.empty((0, 0), np.uint8), ABSENT)


class IndexedImage(NamedTuple):
    indices: Array  # (height, width) uint8
    colors: Array  # (k,) uint32
    metadata: Metadata = Metadata()
    duration: float = 0.0
    changed: Array | None = None  # in an animation, the pixels to repaint; None is all of them
    box: Box | None = None  # the part of a frame that was planned to be stored, just as it is
    copies: Copies | None = None  # within the box
    resets: tuple[int, ...] = ()  # the box's rows that were planned for a fresh LZW dictionary
    is_artwork: bool = False  # it may repeat itself from afar, as text does


class Playback(NamedTuple):
    """What the file of an animation says before its first frame."""

    length: int
    plays: int


def to_pil(pixels: Array) -> Image.Image:
    """An RGBA image that shares the memory of `pixels`."""
    return Image.fromarray(unpack(pixels))
