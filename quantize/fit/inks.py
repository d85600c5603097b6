"""Telling flat artwork from a photo, and finding the colours that it was drawn in."""

import numpy as np

from quantize.color.pixels import among
from quantize.color.spaces import named_space, to_points
from quantize.fit.cloud import make_cloud
from quantize.fit.histogram import Histogram
from quantize.fit.protect import flat_colors
from quantize.native.arrays import Array

# Distances are in RGB, where edges blend along straight lines; 1 is from black to white.
SAME_INK = 0.02  # what JPEG and scanning do to one colour
TWINS = 0.055
BLEND_SLACK = 0.05
LEAST_INK_AREA, LEAST_INK_SHARE = 4, 1e-4
LEAST_SOLID_SHARE = 0.02  # less than this of its pixels, and a colour is only ever an edge
HAIRLINE_DISTANCE, LEAST_HAIRLINE_SHARE = 0.17, 3e-4
LEAST_SOLID_OVERALL = 1 / 3
EXPLAINED = 0.85
MOST_INKS = 24
MOST_POINTS = 4096


def inks(histogram: Histogram) -> Array | None:
    """None unless a few solid colours, and blends between them, account for the image."""
    space = named_space("rgb")
    cloud = make_cloud(histogram._replace(weights=histogram.areas), space, MOST_POINTS)
    points, areas, labels = cloud.cells.means, cloud.cells.weights, cloud.cells.labels
    solid = np.bincount(labels, histogram.solid_areas)
    least = max(LEAST_INK_AREA, LEAST_INK_SHARE * areas.sum())

    found: list[int] = []
    unclaimed, stray = solid.copy(), solid.copy()
    stray -= np.bincount(labels, histogram.solid_areas * _is_flat(histogram))
    foreground = np.ones(len(points), bool)
    while unclaimed.max() > 0 and len(found) < MOST_INKS:
        distances = np.sqrt(np.square(points - points[unclaimed.argmax()]).sum(axis=1))
        same = distances <= SAME_INK
        if unclaimed[same].sum() < max(least, LEAST_SOLID_SHARE * areas[same].sum()):
            break
        if not found:  # a huge plain background must not vouch for the photo in front of it
            foreground = ~same
        found.append(histogram.colors[np.argmax(histogram.solid_areas * same[labels])])
        unclaimed[distances <= TWINS], stray[same] = 0, 0
    if not found or stray.sum() > (1 - EXPLAINED) * solid[foreground].sum():
        return None
    is_blend = _distance_to_blends(points, found) <= BLEND_SLACK
    explained = areas[foreground & is_blend].sum() >= EXPLAINED * areas[foreground].sum()
    if not explained or solid.sum() < LEAST_SOLID_OVERALL * areas.sum():
        return None
    while len(found) < MOST_INKS:  # hairlines have no solid pixel, but no blend explains them
        distances = _distance_to_blends(points, found)
        far = np.flatnonzero(distances > HAIRLINE_DISTANCE)
        if areas[far].sum() < max(LEAST_INK_AREA, LEAST_HAIRLINE_SHARE * areas.sum()):
            break
        found.append(cloud.commonest(far[[np.argmax(distances[far] ** 2 * areas[far] ** 0.5)]])[0])
    return np.array(found, np.uint32)


def _is_flat(histogram: Histogram) -> Array:
    return among(histogram.colors, flat_colors(histogram).colors)


def _distance_to_blends(points: Array, colors: list[int]) -> Array:
    ends = to_points(np.array(colors, np.uint32), named_space("rgb"))
    nearest = np.full(len(points), np.inf)
    for i, start in enumerate(ends):
        offsets, steps = points - start, ends[i:] - start
        along = sum(offsets[:, [axis]] * steps[:, axis] for axis in range(3))
        lengths = np.square(steps).sum(axis=1)
        shares = np.clip(along / np.maximum(lengths, 1e-9), 0, 1)
        gains = (shares * (2 * along - shares * lengths)).max(axis=1)
        nearest = np.minimum(nearest, np.square(offsets).sum(axis=1) - gains)
    return np.asarray(np.sqrt(nearest.clip(min=0)))
