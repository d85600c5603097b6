"""A Pillow image of any mode, or an array, to upright sRGB pixels."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from quantize.color.pixels import MOST_COLORS, OPAQUE, pack, without_hidden_color
from quantize.decode import profiles
from quantize.decode.options import DecodeOptions
from quantize.errors import QuantizeError, UsageError
from quantize.image.pictures import Metadata, Picture, to_pil
from quantize.native import in_threads, spans
from quantize.native.arrays import Array

STRIP_PIXELS = 1 << 18  # conversions go strip by strip, so that none copies the whole image
WHITE_IS_ZERO = 0
FLOAT_SLACK = 0.01
MOST_DPI = 1e6

Info = Mapping[Any, Any]  # as in a Pillow image
Order = tuple[bool, int, int]  # whether to transpose, then the steps down and across

# By EXIF orientation.
STORED_ORDER = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, -1, 1),
    7: (True, -1, -1),
    8: (True, 1, -1),
}
UPRIGHT = (False, 1, 1)
ORIENTING_KEYWORDS = ("Raw profile type exif", "XML:com.adobe.xmp")  # of PNG text


def from_pil(image: Image.Image, options: DecodeOptions) -> Picture:
    image.load()
    if isinstance(image.info.get("transparency"), str):  # a PNG's text, which Pillow trips over
        image = image.copy()
        del image.info["transparency"]
    info = {
        key: value
        for key, value in image.info.items()
        if not isinstance(value, str) or key in ORIENTING_KEYWORDS
    }
    if image.format == "TIFF":
        _drop_absent_tags(info, image)
    order = _stored_order(image)
    profile, transform = _color_management(info, image.mode, options.keep_profile)
    pixels = _converted(_at_eight_bits(image), order, transform, options.jobs)
    return Picture(pixels, Metadata(_dpi(info, order), profile), float(info.get("duration") or 0))


def from_pixels(pixels: Array, info: Info, is_grey: bool, options: DecodeOptions) -> Picture:
    """For our own decoders, whose `info` has the keys that Pillow's would."""
    holder = Image.Image()
    holder.info = dict(info)
    order = _stored_order(holder)
    profile, transform = _color_management(info, "L" if is_grey else "RGB", options.keep_profile)
    if order != UPRIGHT or transform:
        pixels = _converted(to_pil(pixels), order, transform, options.jobs)
    return Picture(pixels, Metadata(_dpi(info, order), profile))


def from_array(array: Array, jobs: int = 1) -> Picture:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4 or not array.size:
        raise UsageError(
            f"an image array is (height, width) or (height, width, 1 to 4), and not empty;"
            f" this one is {array.shape}; frames need `animate`"
        )
    if array.ndim == 2 and array.shape[1] in (3, 4):
        raise UsageError(
            f"an array of shape {array.shape} is ambiguous: pass array[None] for a list of"
            f" colours, or array[..., None] for a grey image {array.shape[1]} pixels wide"
        )
    array = np.asarray(array).reshape(*array.shape[:2], channels)
    pixels = np.empty(array.shape[:2], np.uint32)

    def convert_strip(rows: slice) -> None:
        levels = np.ascontiguousarray(to_bytes(array[rows]))
        pixels[rows] = _pixels_of(Image.fromarray(levels[..., 0] if channels == 1 else levels))

    in_threads(convert_strip, strips(len(array), array.shape[1]), jobs)
    return Picture(pixels)


def to_bytes(values: Array, white: int = 65535) -> Array:
    """Samples of any supported type, scaled to 0..255."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "u" and values.dtype.itemsize == 2:
        return ((values.astype(np.uint32) * 255 + white // 2) // white).astype(np.uint8)
    if values.dtype.kind not in "fb":
        raise UsageError(f"an image array is uint8, uint16 or float, not {values.dtype}")
    low, high = float(values.min()), float(values.max())
    if math.isnan(low):
        raise UsageError("the image contains NaN")
    if low < -FLOAT_SLACK or high > 1 + FLOAT_SLACK:
        raise UsageError(f"float pixels must lie in 0..1, and these reach {low:g}..{high:g}")
    return np.asarray(np.rint(values.astype(np.float32).clip(0, 1) * 255), np.uint8)


def table_of(rgb: bytes, alphas: bytes = b"") -> Array:
    """A pixel for each of 256 indices. As in browsers, those beyond `rgb` are black."""
    levels = np.frombuffer(rgb.ljust(3 * MOST_COLORS, b"\0"), np.uint8, 3 * MOST_COLORS)
    alpha = np.frombuffer(alphas.ljust(MOST_COLORS, b"\xff"), np.uint8, MOST_COLORS)
    return without_hidden_color(pack(np.column_stack([levels.reshape(-1, 3), alpha])))


def shrunk_to_fit(pixels: Array, box: tuple[int, int]) -> Array:
    return _resized(pixels, fitted_size(pixels.shape[::-1], box))


def scaled_to_fill(pixels: Array, size: tuple[int, int]) -> Array:
    height, width = pixels.shape
    across = min(width, height * size[0] / size[1])
    down = min(height, width * size[1] / size[0])
    left, top = (width - across) / 2, (height - down) / 2
    if (across, down) == size:  # a crop between two pixels would blur them
        left, top = int(left), int(top)
        return np.ascontiguousarray(pixels[top : top + size[1], left : left + size[0]])
    return _resized(pixels, size, (left, top, width - left, height - top))


def _resized(
    pixels: Array, size: tuple[int, int], crop: tuple[float, float, float, float] | None = None
) -> Array:
    if size == pixels.shape[::-1]:
        return pixels
    if pixels.min() >= OPAQUE:  # spares Pillow a premultiplied copy
        image = Image.frombuffer("RGBX", pixels.shape[::-1], pixels, "raw", "RGBX", 0, 1)
    else:
        image = to_pil(pixels)
    return _pixels_of(image.resize(size, Image.Resampling.LANCZOS, crop, reducing_gap=3))


def fitted_size(size: tuple[int, ...], box: tuple[int, int]) -> tuple[int, int]:
    scale = min(1, box[0] / size[0], box[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def strips(height: int, width: int) -> list[slice]:
    return spans(height, max(1, STRIP_PIXELS // width))


def _drop_absent_tags(info: dict[Any, Any], page: Image.Image) -> None:
    """Pillow makes up a resolution of 1, and lends a page the profile of the page before."""
    tags = getattr(page, "tag_v2", ())
    if Tag.XResolution not in tags:
        info.pop("dpi", None)
    if Tag.InterColorProfile not in tags and page.tell():
        info.pop("icc_profile", None)


def _stored_order(image: Image.Image) -> Order:
    with contextlib.suppress(Exception):  # browsers show a picture whose EXIF is broken
        return STORED_ORDER.get(Image.Image.getexif(image)[Tag.Orientation], UPRIGHT)
    return UPRIGHT


def _color_management(info: Info, mode: str, keep_profile: bool) -> tuple[bytes | None, Any]:
    """The profile to embed, and the transform to apply."""
    profile = profiles.profile_of(info)
    is_grey = Image.getmodebase(mode) == "L"
    fitting = ["CMYK"] if mode == "CMYK" else ["RGB", "L"] if is_grey else ["RGB"]
    if profile is None or profiles.mode_of(profile) not in fitting:
        return None, None
    transform = profiles.transform_to_srgb(profile)
    if keep_profile and transform and transform.input_mode == "RGB":
        return profile, None
    return None, transform


def _converted(image: Image.Image, order: Order, transform: Any, jobs: int) -> Array:
    width, height = image.size
    transposed, down, across = order
    pixels = np.empty((width, height) if transposed else (height, width), np.uint32)
    stored = (pixels.T if transposed else pixels)[::down, ::across]
    np.empty(4 * STRIP_PIXELS, np.uint32)  # freeing it has glibc reuse the strips' memory

    def convert_strip(rows: slice) -> None:
        stored[rows] = _pixels_of(image.crop((0, rows.start, width, rows.stop)), transform)

    in_threads(convert_strip, strips(height, width), jobs)
    return pixels


def _pixels_of(image: Image.Image, transform: Any = None) -> Array:
    has_alpha = image.has_transparency_data
    if image.mode == "La":
        image = image.convert("LA")
    if has_alpha:
        image = image.convert("RGBA")
    if transform:
        managed = transform.apply(image.convert(transform.input_mode))
        if has_alpha:
            managed.putalpha(image.getchannel("A"))
        image = managed
    if image.mode not in ("RGB", "RGBA"):
        image = image.convert("RGB")
    content = image.tobytes("raw", "RGBA" if has_alpha else "RGBX")
    pixels = np.frombuffer(content, np.uint32).reshape(image.height, image.width)
    return without_hidden_color(pixels) if has_alpha else pixels | np.uint32(OPAQUE)


def _at_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip deep greys instead of scaling them."""
    if not image.mode.startswith(("I", "F")):
        return image
    values, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode == "I":
        if values.min() < 0 or values.max() > 65535:
            raise QuantizeError("32-bit and signed pixels outside 0..65535 have no agreed white")
        is_eight_bit = values.max() <= 255 and image.format != "PPM"  # as `convert("I")` makes
        values = values.astype(np.uint8 if is_eight_bit else np.uint16)
    try:
        grey = to_bytes(values, 4095 if tags.get(Tag.BitsPerSample) == (12,) else 65535)
    except UsageError as error:
        raise QuantizeError(error) from None
    if tags.get(Tag.PhotometricInterpretation) == WHITE_IS_ZERO:
        grey = 255 - grey
    if "transparency" in image.info:
        alpha = (values != image.info["transparency"]) * np.uint8(255)
        return Image.fromarray(np.dstack([grey, alpha]))
    return Image.fromarray(grey)


def _dpi(info: Info, order: Order) -> tuple[float, float] | None:
    x, y = map(float, info.get("dpi") or (0, 0))
    if not (0 < x < MOST_DPI and 0 < y < MOST_DPI):
        return None
    return (y, x) if order[0] else (x, y)
