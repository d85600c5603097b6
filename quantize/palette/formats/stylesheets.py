"""Palettes as variables: CSS, Sass, Tailwind and W3C design tokens."""

import json
import re
from collections import Counter

from quantize.palette.palette import Palette, Swatch

COMPONENT_DECIMALS = 4


def write_css(palette: Palette) -> bytes:
    return _block(":root", palette)


def write_tailwind(palette: Palette) -> bytes:
    return _block("@theme", palette)


def write_scss(palette: Palette) -> bytes:
    lines = (f"$color-{name}: {swatch.hex};\n" for name, swatch in _variables(palette).items())
    return "".join(lines).encode()


def write_tokens(palette: Palette) -> bytes:
    tokens = {
        name: {
            "$type": "color",
            "$value": {
                "colorSpace": "srgb",
                "components": [round(value / 255, COMPONENT_DECIMALS) for value in swatch.rgb],
                "alpha": round(swatch.alpha / 255, COMPONENT_DECIMALS),
                "hex": swatch.hex[: len("#rrggbb")],
            },
        }
        for name, swatch in _variables(palette).items()
    }
    return json.dumps({"color": tokens}, indent=2).encode() + b"\n"


def _block(selector: str, palette: Palette) -> bytes:
    lines = (f"  --color-{name}: {swatch.hex};\n" for name, swatch in _variables(palette).items())
    return f"{selector} {{\n{''.join(lines)}}}\n".encode()


def _variables(palette: Palette) -> dict[str, Swatch]:
    """Each swatch under a distinct name made only of letters, digits and hyphens."""
    variables: dict[str, Swatch] = {}
    uses: Counter[str] = Counter()
    for swatch in palette:
        name = stem = "-".join(re.findall(r"[^\W_]+", swatch.name.lower())) or swatch.hex[1:]
        while name in variables:
            uses[stem] += 1
            name = f"{stem}-{uses[stem] + 1}"
        variables[name] = swatch
    return variables
