"""The output formats that Pillow writes well: WebP, BMP and TIFF."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from quantize.codecs import normalize
from quantize.codecs.changes import composed
from quantize.codecs.pictures import IndexedImage, Metadata, Text, Writing
from quantize.codecs.text import as_exif
from quantize.color.pixels import OPAQUE, unpack

WEBP_EFFORTS = {"fast": (0, 0), "balanced": (1, 30), "best": (5, 90)}  # method, quality
COLOR_MAP_TAG, XMP_TAG = 320, 700
MOST_PLAYS = 0xFFFF


def to_paletted(image: IndexedImage) -> Image.Image:
    paletted = Image.fromarray(image.indices)
    mode = "RGB" if image.colors.min() >= OPAQUE else "RGBA"
    paletted.putpalette(unpack(image.colors)[:, : len(mode)].tobytes(), mode)
    paletted.info.update(_saved_fields(image.metadata._replace(text=Text())))
    return paletted


def write_webp(images: Iterable[IndexedImage], writing: Writing) -> Iterator[bytes]:
    images = list(images)
    frames = [normalize.to_pil(pixels) for pixels in composed(images)]
    ends = np.cumsum([0, *(image.duration for image in images)])
    method, quality = WEBP_EFFORTS[writing.effort]
    fields = _saved_fields(images[0].metadata) | {
        "lossless": True,
        "method": method,
        "quality": quality,
    }
    if writing.animated:
        fields |= {
            "save_all": True,
            "append_images": frames[1:],
            "duration": np.diff(np.rint(ends)).astype(int).tolist(),
            "loop": min(writing.plays, MOST_PLAYS),
            "background": (0, 0, 0, 0),
            "kmax": 0,  # no key frames
        }
    yield _saved(frames[0], "WEBP", fields)


def write_bmp(images: Iterable[IndexedImage], writing: Writing) -> Iterator[bytes]:
    (image,) = images
    yield _saved(to_paletted(image), "BMP", _saved_fields(image.metadata))


def write_tiff(images: Iterable[IndexedImage], writing: Writing) -> Iterator[bytes]:
    from PIL import TiffImagePlugin

    content = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(content) as pages:
        for image in images:
            text = image.metadata.text
            tags = dict(text.tags) | ({XMP_TAG: text.xmp} if text.xmp else {})
            fields = _saved_fields(image.metadata._replace(text=Text()))
            fields |= {"compression": "tiff_adobe_deflate", "tiffinfo": tags}
            pages.write(_with_full_color_map(_saved(to_paletted(image), "TIFF", fields)))
            pages.newFrame()
    yield content.getvalue()


def _with_full_color_map(tiff: bytes) -> bytes:
    """Pillow widens the colour map by 256 instead of 257, so other readers see 255 as 254."""
    from PIL import TiffImagePlugin

    narrow = np.array(TiffImagePlugin.TiffImageFile(io.BytesIO(tiff)).tag_v2[COLOR_MAP_TAG])
    layout = "<u2" if tiff.startswith(b"II") else ">u2"
    old, new = (values.astype(layout).tobytes() for values in (narrow, (narrow >> 8) * 257))
    return new.join(tiff.rsplit(old, 1))


def _saved(image: Image.Image, format: str, fields: dict[str, Any]) -> bytes:
    content = io.BytesIO()
    image.save(content, format, **fields)
    return content.getvalue()


def _saved_fields(metadata: Metadata) -> dict[str, Any]:
    fields: dict[str, Any] = {"dpi": metadata.dpi, "icc_profile": metadata.profile}
    fields |= {"exif": as_exif(metadata.text), "xmp": metadata.text.xmp}
    return {name: value for name, value in fields.items() if value}
