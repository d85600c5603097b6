"""The registry of palette file formats."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from quantize.errors import QuantizeError, UsageError
from quantize.palette import sheet
from quantize.palette.entries import MOST_BYTES, MOST_COLORS
from quantize.palette.formats import adobe, document, lines, procreate, stylesheets
from quantize.palette.palette import Palette
from quantize.text import byte_size


class Format(NamedTuple):
    extension: str
    write: Callable[[Palette], bytes]
    read: Callable[[bytes], Palette] | None = None
    holds_alpha: bool = True
    most_colors: int = MOST_COLORS
    binary: bool = False


FORMATS = {
    "hex": Format(".hex", lines.write_hex, lines.read_hex),
    "gpl": Format(".gpl", lines.write_gpl, lines.read_gpl, holds_alpha=False),
    "pal": Format(".pal", lines.write_jasc, lines.read_pal, holds_alpha=False),
    "txt": Format(".txt", lines.write_paint_net, lines.read_paint_net),
    "json": Format(".json", document.write, document.read),
    "ase": Format(".ase", adobe.write_ase, adobe.read_ase, holds_alpha=False, binary=True),
    "aco": Format(".aco", adobe.write_aco, adobe.read_aco, holds_alpha=False, binary=True),
    "act": Format(
        ".act", adobe.write_act, adobe.read_act, holds_alpha=False, most_colors=256, binary=True
    ),
    "swatches": Format(".swatches", procreate.write, procreate.read, most_colors=30, binary=True),
    "css": Format(".css", stylesheets.write_css),
    "scss": Format(".scss", stylesheets.write_scss),
    "tailwind": Format(".tailwind.css", stylesheets.write_tailwind),
    "tokens": Format(".tokens.json", stylesheets.write_tokens),
    "png": Format(".png", sheet.write_png, most_colors=sheet.MOST_SWATCHES, binary=True),
    "svg": Format(".svg", sheet.write_svg, sheet.read_svg, most_colors=sheet.MOST_SWATCHES),
}


def named_by(path: Path) -> str:
    if name := _by_extension(path):
        return name
    extensions = " ".join(format.extension for format in FORMATS.values())
    raise UsageError(f"the extension names no palette format; use one of {extensions}")


def is_palette_file(path: Path) -> bool:
    return _by_extension(path) not in (None, "png")


def encode(palette: Palette, name: str) -> bytes:
    if name not in FORMATS:
        raise UsageError(f"format must be one of {', '.join(FORMATS)}, not {name!r}")
    format = FORMATS[name]
    if len(palette) > format.most_colors:
        raise QuantizeError(
            f"{name} holds at most {format.most_colors} colours; this palette has {len(palette)}"
        )
    if not format.holds_alpha and (palette.rgba[:, 3] < 255).any():
        raise QuantizeError(f"{name} cannot hold this palette's transparency; hex and json can")
    return format.write(palette)


def read(path: Path) -> Palette:
    name = named_by(path)
    reader = FORMATS[name].read
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if reader is None:
        raise QuantizeError(f"{name} palettes are written but not read")
    if len(content) > MOST_BYTES:
        raise QuantizeError(f"a palette file may be at most {byte_size(MOST_BYTES)}")
    return reader(content)


def _by_extension(path: Path) -> str | None:
    lowered = path.name.lower()
    matches = [name for name, format in FORMATS.items() if lowered.endswith(format.extension)]
    return max(matches, key=lambda name: len(FORMATS[name].extension), default=None)
