"""The dithers on offer, and the one entry to remapping."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from quantize import tuned
from quantize.color.pixels import NO_COLORS, without_hidden_color
from quantize.color.spaces import Space, named_space, working_space
from quantize.color.texture import TexturedPicture
from quantize.image.pictures import NO_BACKDROP, Backdrop, IndexedImage
from quantize.native import kernel
from quantize.native.arrays import Array, I64x1, U8x1
from quantize.remap import thresholds
from quantize.remap.lookup import build_lookup
from quantize.remap.ordered import NO_THRESHOLDS, remap_ordered
from quantize.remap.trellis import TrellisOptions, search_indices

DitherName = Literal[
    "auto", "none", "floyd-steinberg", "atkinson", "jarvis", "stucki", "sierra",
    "bayer", "bayer-2", "bayer-4", "blue-noise",
]  # fmt: skip
MatchName = Literal["exact", "stretch", "lightness"]
DITHERS = get_args(DitherName)

THRESHOLD_MAPS: dict[str, Callable[[], Array]] = {
    "bayer": lambda: thresholds.bayer(8),
    "bayer-2": lambda: thresholds.bayer(2),
    "bayer-4": lambda: thresholds.bayer(4),
    "blue-noise": thresholds.blue_noise,
}

AXIS_STRETCH = (0.87, 0.87)  # of Oklab's colour axes: the eye forgives colour noise first
LOWEST_PRICE = 1 / 16  # any lower, and the picture gains nothing more
TEXT_PRICE = 2.0  # past it, a GIF's text may take near entries: fewer colours would harm it more
LIMIT_ERRORS, SPACING_ERRORS = 6.0, 3.0  # times the palette's typical error


class RemapOptions(NamedTuple):
    dither: DitherName
    dither_strength: float | None
    space: str
    perceptual: bool
    price: float  # of a bit; 1 is usual for PNG
    copy_groups: int
    lzw_ways: int  # that the search for LZW's strings follows; 0 for other formats
    settles_entries: bool  # a pixel that equals an entry gets it, though that breaks a run
    loosens_text: bool  # past TEXT_PRICE, where a size must be met
    match: str | None = None  # only a given palette has one
    linear_light: bool = False

    @property
    def dithers(self) -> bool:
        return self.dither != "none" and self.dither_strength != 0

    @property
    def has_price(self) -> bool:
        """Whether the dither can trade picture for bytes."""
        return self.dither == "auto" and self.dithers and not self.match

    @property
    def searches_strings(self) -> bool:
        return self.has_price and self.lzw_ways > 0


class FittedPalette(NamedTuple):
    """A palette, with what is known of how it fits the image."""

    colors: Array  # (k,) pixels
    error: float = 0.0  # the typical distance from a pixel to its nearest entry
    flat_colors: Array = NO_COLORS  # that automatic dithering leaves clean: plain areas and pins
    history: tuple[float, ...] = ()  # the mean squared error before each iteration


def remap(
    picture: TexturedPicture,
    palette: FittedPalette,
    options: RemapOptions,
    jobs: int = 1,
    backdrop: Backdrop = NO_BACKDROP,
) -> IndexedImage:
    pixels, colors = picture.pixels, without_hidden_color(palette.colors)  # as clear pixels are
    strength, copies = options.dither_strength or 1.0, None
    resets: tuple[int, ...] = ()
    if options.match:
        from quantize.remap.given import remap_given

        indices = remap_given(pixels, colors, palette.error, options, jobs)
    elif not (options.dithers and palette.error):
        indices = nearest_indices(pixels, colors, options.space, jobs)
    elif options.dither == "auto":
        flat_colors, settles_entries = palette.flat_colors, options.settles_entries
        lookup = build_lookup(colors, dither_space(options), flat_colors, settles_entries)
        price = options.price * usual_price(palette.error)
        trellis = TrellisOptions(palette.error, price, options.copy_groups, strength)
        if options.lzw_ways:
            from quantize.remap.strings import search_strings

            if options.loosens_text and options.price > TEXT_PRICE:
                openness = np.ones_like(picture.texture.openness)
                picture = picture._replace(texture=picture.texture._replace(openness=openness))
            ways = options.lzw_ways
            indices, resets = search_strings(picture, lookup, trellis, ways, backdrop, jobs)
        else:
            indices, copies = search_indices(picture, lookup, trellis, jobs)
    elif make_thresholds := THRESHOLD_MAPS.get(options.dither):
        lookup = build_lookup(colors, dither_space(options))
        indices = remap_ordered(pixels, lookup, make_thresholds(), strength, jobs)
    else:
        from quantize.remap.error_diffusion import KERNELS, diffuse, diffusion_by

        shares, error = KERNELS[options.dither] * strength, palette.error
        limits = np.full((3, 4), min(LIMIT_ERRORS * error, 1))
        diffusion = diffusion_by(shares, limits, SPACING_ERRORS * error)
        indices = diffuse(pixels, build_lookup(colors, dither_space(options)), diffusion, jobs)
    return IndexedImage(indices, palette.colors, copies=copies, resets=resets)


def nearest_indices(pixels: Array, colors: Array, space: str, jobs: int = 1) -> Array:
    return remap_ordered(pixels, build_lookup(colors, named_space(space)), NO_THRESHOLDS, 0, jobs)


def dither_space(options: RemapOptions) -> Space:
    stretch = (1, tuned.DITHER_BLUE_YELLOW) if options.dither == "auto" else AXIS_STRETCH
    return working_space(options.space, options.perceptual, stretch)


def usual_price(error: float) -> float:
    return tuned.PRICE * error


def count_indices(indices: Array, k: int) -> Array:
    counts = np.zeros(4 * 256, np.int64)
    _count(indices.ravel(), counts)
    return np.asarray(counts.reshape(4, 256).sum(axis=0)[:k])


@kernel
def _count(indices: U8x1, counts: I64x1) -> None:
    for i in range(len(indices)):  # four tables in turn, or a run would wait on one counter
        counts[(i & 3) << 8 | indices[i]] += 1
