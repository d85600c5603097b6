"""Colours that least squares would blur or drop, but that people notice."""

import math

import numpy as np

from quantize.cluster.breathing import merge_down
from quantize.cluster.options import ClusterOptions
from quantize.cluster.points import Clustering, Points, assign
from quantize.cluster.solve import ITERATIONS, cluster
from quantize.color.pixels import (
    NO_COLORS,
    OPAQUE,
    TRANSPARENT,
    among,
    distinct,
    unpack,
    without_hidden_color,
)
from quantize.color.spaces import named_space, to_points
from quantize.fit.color_points import ColorPoints
from quantize.fit.histogram import Histogram
from quantize.native.arrays import Array

MOST_FLAT_COLORS = 512
LEAST_FLAT_AREA = 16
LEAST_FLAT_SHARE = 1e-3  # of the image
FLAT_WITHIN_COLOR = 0.3  # of a colour's pixels, the share that must be flat
BAND_LEVELS = 2  # the bands of a gradient differ by no more than this,
BAND_AREA_RATIO = 4  # and are of like size

# An area is large if it covers this much of one entry's fair share of the image.
LARGE_FLAT_PORTION = 0.4
ALWAYS_LARGE_SHARE = 0.04
PINNED_SHARE_OF_PALETTE = 0.75
MOST_EXACT_COLORS = 64
LOCAL_FAULT = 0.04  # in Oklab: twice what can just be seen

OPAQUE_SHARE = 0.3  # a cluster with this much of its weight in opaque pixels becomes opaque
LEAST_ERROR = 1e-3  # about what rounding to 8 bits leaves
ACCENT_DISTANCE = 1.1  # from every entry, over the root of the typical error
HUE_DISTANCE = 0.025  # across hues in Oklab: just what can be seen
HUE_SHARE = 0.003  # of the image
ENTRIES_PER_HUE = 12  # with fewer, none can be spared
LEAST_ACCENT_AREA = 4
ACCENT_SHARE = 2e-3  # of the image, over k squared: glints get no entry of a small palette
ACCENTS_SHARE_OF_PALETTE = 1 / 3


def least_entries(pins: Array, histogram: Histogram) -> int:
    """Enough for `pins`, for clear pixels to stay clear and for opaque ones to stay opaque."""
    has_opaque = histogram.colors.max() >= OPAQUE
    is_served = (pins >= OPAQUE).any() if has_opaque else pins.any()
    return len(distinct(pins, histogram.clear)) + (not is_served)


def with_clear(pins: Array, histogram: Histogram, k: int) -> Array:
    """`pins`, and the transparent colour if the image has it and `k` leaves room."""
    return distinct(pins, histogram.clear) if least_entries(pins, histogram) <= k else pins


def flat_colors(histogram: Histogram, least_share: float = LEAST_FLAT_SHARE) -> Histogram:
    """The colours of plain areas, largest first. The steps of a gradient are not among them."""
    least = max(LEAST_FLAT_AREA, least_share * histogram.areas.sum())
    found = histogram.select(np.flatnonzero(histogram.flat_areas >= least / BAND_AREA_RATIO))
    found = found.select(np.argsort(-found.flat_areas, kind="stable")[:MOST_FLAT_COLORS])
    found = found.select(found.colors != TRANSPARENT)
    is_plain = found.flat_areas >= np.maximum(least, FLAT_WITHIN_COLOR * found.areas)
    plain = found.select(is_plain)
    is_step = np.ones((len(plain.colors), len(found.colors)), bool)
    for ours, theirs in zip(unpack(plain.colors).T, unpack(found.colors).T, strict=True):
        is_step &= np.abs(ours[:, None].astype(np.int16) - theirs) <= BAND_LEVELS
    is_step &= plain.colors[:, None] != found.colors
    is_step &= found.areas * BAND_AREA_RATIO >= plain.areas[:, None]
    # Two panels may be near twins; a gradient has a third step.
    steps = is_step.sum(axis=1)
    ends_gradient = (is_step[:, is_plain] & (steps > 1)).any(axis=1)
    return plain.select((steps < 2) & ~ends_gradient)


def large_flat_colors(flats: Histogram, histogram: Histogram, room: int) -> Array:
    visible = histogram.areas[histogram.colors != TRANSPARENT].sum()
    share = min(LARGE_FLAT_PORTION / max(room, 1), ALWAYS_LARGE_SHARE)
    large: Array = flats.colors[flats.flat_areas >= share * visible]
    return large[: int(room * PINNED_SHARE_OF_PALETTE)]


def exact_colors(histogram: Histogram) -> Array:
    """Those of plain areas however small, such as a legend's keys."""
    return flat_colors(histogram, least_share=0).colors[:MOST_EXACT_COLORS]


def serves_solid_colors(colors: Array, histogram: Histogram) -> bool:
    """Whether every plain area has its own entry, and every small solid one a near entry."""
    solid, space = histogram.select(histogram.solid_areas > 0), named_space("oklab")
    points = Points.from_rows(to_points(solid.colors, space))
    distances = assign(points, to_points(without_hidden_color(colors), space)).distances
    is_served = solid.solid_areas[distances > LOCAL_FAULT**2].sum() < LEAST_FLAT_AREA
    return bool(is_served and among(exact_colors(histogram), colors).all())


def with_accents(
    binned: ColorPoints,
    state: Clustering,
    pins: Array,
    options: ClusterOptions,
) -> tuple[Clustering, Array]:
    """The clustering and its pinned colours, once the least useful centres have made room."""
    k, points = len(state.centers), binned.points
    room = int((k - len(pins)) * ACCENTS_SHARE_OF_PALETTE)
    accents = _accents(binned, state, room)
    if k - len(pins) >= ENTRIES_PER_HUE:
        accents = distinct(accents, _missing_hue(binned, state, accents))
    while len(accents):
        pins, room = np.concatenate([accents, pins]), room - len(accents)
        crowded = assign(points, np.vstack([binned.centers_of(accents), state.centers]))
        centers = merge_down(points, crowded, k, len(pins))
        state = ITERATIONS[options.algorithm](points, centers, options, len(pins))
        accents = _accents(binned, state, room)  # a small colour's own centre is the first to go
    return state, pins


def _accents(binned: ColorPoints, state: Clustering, room: int) -> Array:
    """Colours of small areas that lie far from every centre, the most missed first."""
    histogram, least = binned.histogram, ACCENT_DISTANCE**2 * typical_error(state)
    distances, areas = _distances(binned, state), histogram.areas - histogram.edge_areas
    far = np.flatnonzero((distances > least) & (areas > 0))
    colors, distances, areas = histogram.colors[far], distances[far], areas[far]
    points, left = binned.centers_of(colors), np.arange(len(far))
    least_area = max(
        LEAST_ACCENT_AREA, ACCENT_SHARE * histogram.areas.sum() / len(state.centers) ** 2
    )
    found: list[int] = []
    while len(left) and len(found) < room:
        accent = left[np.argmax(distances[left] * np.sqrt(areas[left]))]
        to_accent = np.square(points[left] - points[accent]).sum(axis=1)
        served = to_accent <= least
        if areas[left[served]].sum() >= least_area:
            found.append(colors[accent])
        distances[left] = np.minimum(distances[left], to_accent)
        left = left[~served]
    return np.array(found, np.uint32)


def _missing_hue(binned: ColorPoints, state: Clustering, accents: Array) -> Array:
    """Dither can make a colour lighter, darker or greyer, but not of a hue that no entry has."""
    rays = np.vstack([state.centers, binned.centers_of(accents)])[:, 1:3]
    rays /= np.maximum(np.sqrt(np.square(rays).sum(axis=1, keepdims=True)), HUE_DISTANCE)
    color = binned.cells.means[:, 1:3]
    chroma, along = np.square(color).sum(axis=1), (color * rays[state.labels]).sum(axis=1).clip(0)
    unsure = chroma - along * along > HUE_DISTANCE**2  # for most, their own entry's hue will do
    others = color[unsure, :1] * rays[:, 0] + color[unsure, 1:] * rays[:, 1]
    along[unsure] = others.max(axis=1, initial=0)
    missing = chroma - along * along
    areas = np.bincount(binned.cells.labels, binned.histogram.areas)
    far = np.flatnonzero(missing > HUE_DISTANCE**2)
    if areas[far].sum() < HUE_SHARE * areas.sum():
        return NO_COLORS
    weights = areas[far] * missing[far] ** 2
    state = cluster(
        Points.from_rows(binned.points.rows(far), weights), 1, ClusterOptions("medoids")
    )
    return binned.colors_of(state.centers)


def _distances(binned: ColorPoints, state: Clustering) -> Array:
    """Squared, from each colour to the nearest centre that it may use."""
    colors, distances = binned.histogram.colors, state.distances[binned.cells.labels]
    if len(binned.points.coordinates) == 4 and (is_opaque := colors >= OPAQUE).any():
        usable = state.centers[opaque_centers(binned, state)]
        points = Points.from_rows(binned.centers_of(colors[is_opaque]))
        distances[is_opaque] = assign(points, usable).distances if len(usable) else 1
    return np.asarray(distances)


def opaque_centers(binned: ColorPoints, state: Clustering) -> Array:
    """Opaque pixels may use only opaque entries, so the clusters that they fill must be opaque."""
    histogram, labels, k = binned.histogram, state.labels[binned.cells.labels], len(state.centers)
    opaque = np.bincount(labels, histogram.weights * (histogram.colors >= OPAQUE), k)
    chosen = opaque > OPAQUE_SHARE * np.bincount(labels, histogram.weights, k)
    chosen |= binned.colors_of(state.centers) >= OPAQUE
    return chosen


def typical_error(state: Clustering) -> float:
    return max(math.sqrt(state.inertia / state.masses.sum()), LEAST_ERROR)
