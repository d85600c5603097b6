"""The copyright and text fields that rewriting a file in place must keep, byte for byte."""

import re
from typing import Any

from PIL import Image

from quantize.codecs.pictures import Text

# Document name, description, page name, software, date, artist, copyright; then IPTC.
TEXT_TAGS = (269, 270, 285, 305, 306, 315, 33432)
IPTC_TAG = 33723
PNG_CHUNKS_KEY = "quantize:text chunks"
XMP_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|>))\d')
RAW_EXIF_KEYWORDS = (b"Raw profile type exif\0", b"Raw profile type APP1\0")


def text_of(image: Image.Image, exif: Any) -> Text:
    """Whatever could turn the picture is left out or reset, since its pixels are upright now."""
    found = ((tag, exif.get(tag)) for tag in TEXT_TAGS)
    tags = [
        (tag, value.encode("latin-1", "replace")) for tag, value in found if isinstance(value, str)
    ]
    if isinstance(iptc := getattr(image, "tag_v2", exif).get(IPTC_TAG), bytes | tuple):
        tags.append((IPTC_TAG, iptc if isinstance(iptc, bytes) else image.tag.tagdata[IPTC_TAG]))  # type: ignore[attr-defined]
    chunks = tuple(
        (kind, _upright(content))
        for kind, content in image.info.get(PNG_CHUNKS_KEY, ())
        if not content.startswith(RAW_EXIF_KEYWORDS)
    )
    comment, xmp = (image.info.get(key) for key in ("comment", "xmp"))
    return Text(
        tags=tuple(tags),
        png_chunks=chunks,
        comment=comment if isinstance(comment, bytes) else b"",
        xmp=_upright(xmp) if isinstance(xmp, bytes) else b"",
    )


def as_exif(text: Text) -> Image.Exif:
    exif = Image.Exif()
    exif.update(text.tags)
    return exif


def _upright(content: bytes) -> bytes:
    return XMP_ORIENTATION.sub(rb"\g<1>1", content)
