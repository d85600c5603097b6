"""Draw badge.png: flat colours, a gradient, smooth edges and a soft shadow on transparency."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageOps

SIDE, OVERSAMPLING = 320, 4
LARGE = SIDE * OVERSAMPLING
CARD, CORNER = (160, 130, 1120, 1090), 210
DOTS = {"#ff5d5d": (500, 480), "#ffd23f": (780, 480), "#3bceac": (500, 760), "#ffffff": (780, 760)}
DOT_RADIUS = 115
SHADOW_DROP, SHADOW_BLUR, SHADOW_ALPHA = 45, 45, 120


def card_mask(fill: int, drop: int = 0) -> Image.Image:
    mask = Image.new("L", (LARGE, LARGE))
    left, top, right, bottom = CARD
    ImageDraw.Draw(mask).rounded_rectangle((left, top + drop, right, bottom + drop), CORNER, fill)
    return mask


badge = Image.new("RGBA", (LARGE, LARGE))
badge.putalpha(card_mask(SHADOW_ALPHA, SHADOW_DROP).filter(ImageFilter.GaussianBlur(SHADOW_BLUR)))
ramp = Image.linear_gradient("L").resize(badge.size)
badge.paste(ImageOps.colorize(ramp, "#5b7cfa", "#2a1a6e"), mask=card_mask(255))
for color, center in DOTS.items():
    ImageDraw.Draw(badge).circle(center, DOT_RADIUS, color)
badge.reduce(OVERSAMPLING).save(Path(__file__).with_name("badge.png"))
