"""An image's own colours, as a palette."""

from pathlib import Path

import numpy as np

from quantize.codecs.containers import identify, open_header
from quantize.codecs.pictures import Reading
from quantize.codecs.source import open_source
from quantize.color.pixels import MOST_COLORS, pack, unpack
from quantize.errors import QuantizeError
from quantize.palette.palette import Palette
from quantize.palette.sheet import PNG_TEXT_KEY


def palette_of_image(path: Path) -> Palette:
    """In the order of the file's colour table if it has one, and otherwise as they first appear."""
    found: dict[int, None] = {}
    with open_source(path, Reading()) as source, path.open("rb") as file:
        header = open_header(identify(file), file) if source.format != "video" else None
        if header and PNG_TEXT_KEY in header.info:
            return Palette(header.info[PNG_TEXT_KEY])
        for picture in source.pictures():
            colors, first_places = np.unique(picture.pixels, return_index=True)
            found |= dict.fromkeys(colors[np.argsort(first_places)][: MOST_COLORS + 1].tolist())
            if len(found) > MOST_COLORS:
                raise QuantizeError(
                    f"the image has more than {MOST_COLORS} colours; `quantize palette` picks some"
                )
        table = []
        if header and header.mode == "P":
            header.apply_transparency()
            table = pack(np.array(header.getpalette("RGBA"), np.uint8).reshape(-1, 4)).tolist()
    ordered = dict.fromkeys(color for color in table if color in found) | found
    return Palette(unpack(np.array(list(ordered), np.uint32)))
