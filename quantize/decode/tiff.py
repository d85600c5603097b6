"""Which of a TIFF's directories are its pages, and not thumbnails, masks or sensor data."""

import contextlib
import ctypes
import io
import struct
from typing import Any, BinaryIO

from PIL import TiffImagePlugin, _imaging

from quantize.decode.containers import CAMERA_RAW
from quantize.errors import QuantizeError
from quantize.image import tiff_tags as tags
from quantize.image.tiff_tags import Directory, is_page, numbers

SEPARATE = 2  # planes
SENSOR_DATA = (32803, 34892)  # photometric interpretations
RAW_TAGS = {33421, 33422, 50752, tags.DNG_VERSION}  # the colour filter array's two, and Canon's

# libtiff would print its complaints beside the one line that we make of them.
with contextlib.suppress(AttributeError):  # Pillow for Windows does not export this
    ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


def open_pages(file: BinaryIO) -> tuple[Any, list[int]]:
    """A Pillow image, and the numbers of its frames that are pages."""
    reader = tags.Reader(file)
    chain = reader.chain()
    children = (offset for one in chain.values() for offset in numbers(one, tags.SUB_DIRECTORIES))
    nested = [one for offset in children if offset for one in reader.chain(offset).values()]
    if any(map(_is_raw, [*chain.values(), *nested])):
        raise QuantizeError(CAMERA_RAW)
    pages = [number for number, one in enumerate(chain.values()) if is_page(one)]
    if not pages and any(map(is_page, nested)):
        raise QuantizeError("the TIFF's picture is in a SubIFD, which is unsupported")
    first = pages[0] if pages else 0
    file.seek(0)
    if first:  # Pillow cannot open a file that starts with a mask, so start it at the page
        content, link = file.read(), struct.pack(reader.order + reader.pointer, list(chain)[first])
        file = io.BytesIO(content[: len(link)] + link + content[2 * len(link) :])
    return TiffImagePlugin.TiffImageFile(file), [number - first for number in pages] or [0]


def refuse_deep_planes(page: Any) -> None:
    """Pillow would decode them as stripes, without a word."""
    is_planar = page.tag_v2.get(tags.PLANES) == SEPARATE and len(page.getbands()) > 1
    is_deep = 16 in page.tag_v2.get(tags.BITS, ())
    if is_planar and is_deep and len(page.tile) > 1:
        raise QuantizeError("uncompressed 16-bit TIFF in separate planes is unsupported")


def _is_raw(directory: Directory) -> bool:
    is_sensor_data = numbers(directory, tags.PHOTOMETRIC)[0] in SENSOR_DATA
    return is_sensor_data or not RAW_TAGS.isdisjoint(directory)
