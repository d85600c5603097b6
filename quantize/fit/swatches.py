"""The colours that a designer would pick: real, distinct, and with the accents."""

import numpy as np

from quantize.cluster.points import Clustering, Points, assign
from quantize.cluster.settings import Settings
from quantize.cluster.solve import cluster
from quantize.color.spaces import named_space, to_points, viewed_oklab
from quantize.fit.fitting import Cloud, Recipe, distinct, make_cloud, topped_up
from quantize.fit.histogram import Histogram
from quantize.fit.inks import inks
from quantize.native.arrays import Array

T = dict(a=2.2, b=2.2, p=0.5, irls=0.3, n=2, acc=0.16)
IGNORED_DISTANCE = 0.04  # in Oklab: takes in the noise and soft shadow of a background
BORDER_SHARE = 0.5
DOMINANT_SHARE = 0.2  # of its cluster: one such exact colour is the swatch, not the mean
LEAST_ACCENT_SHARE = 5e-4


def pick_swatches(histogram: Histogram, k: int, recipe: Recipe, ignored: Array) -> Array:
    """At most `k` colours, of which the first are those to keep."""
    keep, perceptual = recipe.keep, recipe.dither.perceptual
    drawn_in = inks(histogram) if perceptual else None
    if drawn_in is not None:  # the blends along edges are not colours; they count for their inks
        areas = nearest_areas(histogram, drawn_in)
        histogram = without(Histogram(drawn_in, areas, areas, areas, areas), keep)
    histogram = without(histogram, ignored)
    if len(histogram.colors) <= k and len(own := distinct(keep, histogram.colors)) <= k:
        return own

    space = named_space(recipe.dither.space)
    if perceptual and recipe.dither.space == "oklab":
        space = viewed_oklab(T["a"], T["b"])
    cloud = make_cloud(histogram, space, recipe.most_points)
    if not perceptual:
        state = cluster(cloud.points, k, recipe.clustering, cloud.centers_of(keep))
    else:
        state = _with_accents(cloud, k, recipe.clustering, keep)
    picked = [_representative(cloud, state, label) for label in range(len(keep), k)]
    return topped_up(distinct(keep, np.array(picked, np.uint32)), k, histogram, space)


def nearest_areas(histogram: Histogram, colors: Array) -> Array:
    """The area that is nearest to each of `colors`."""
    return np.bincount(nearest_swatch(histogram.colors, colors), histogram.areas, len(colors))


def nearest_swatch(pixels: Array, colors: Array) -> Array:
    space = named_space("oklab")
    points = Points.from_rows(to_points(pixels.ravel(), space))
    return assign(points, to_points(colors, space)).labels.reshape(pixels.shape)


def without(histogram: Histogram, colors: Array) -> Histogram:
    """`histogram` less whatever is close to one of `colors`."""
    return histogram.select(~_close(histogram.colors, colors)) if len(colors) else histogram


def background_color(pixels: Array) -> Array:
    """The colour round most of the border, or nothing, as an array of one or none."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    lightness = to_points(border, named_space("oklab"))[:, 0]
    typical = border[np.argsort(lightness, kind="stable")[[len(border) // 2]]]
    return typical[: int(typical[0] >> 24 > 0 and _close(border, typical).mean() >= BORDER_SHARE)]


def _close(colors: Array, to: Array) -> Array:
    space = viewed_oklab(1, 1)
    distances = assign(Points.from_rows(to_points(colors, space)), to_points(to, space)).distances
    return distances <= IGNORED_DISTANCE**2


def _with_accents(cloud: Cloud, k: int, settings: Settings, keep: Array) -> Clustering:
    """A colour counts by the root of its area, and for more the worse it is served."""
    points = cloud.points._replace(weights=(cloud.points.weights ** T["p"]).astype(np.float32))
    state = cluster(points, k, settings, cloud.centers_of(keep))
    typical = np.float32(max(state.inertia / state.masses.sum(), 1e-9))
    stress = np.zeros(points.size, np.float32)
    for round_ in range(1, T["n"] + 1):
        stress += state.distances / typical
        stressed = points._replace(
            weights=points.weights * (1 + np.float32(T["irls"] / round_) * stress)
        )
        state = cluster(stressed, k, settings, cloud.centers_of(keep))
    return state


def _representative(cloud: Cloud, state: Clustering, label: int) -> int:
    """The cluster's dominant colour if it has one, or else the real colour nearest its centre."""
    members = cloud.histogram.select(state.labels[cloud.cells.labels] == label)
    if not len(members.colors):
        members = cloud.histogram
    if members.flat_areas.max() >= DOMINANT_SHARE * members.areas.sum():
        return int(members.colors[members.flat_areas.argmax()])
    offsets = cloud.centers_of(members.colors) - state.centers[label]
    return int(members.colors[np.square(offsets).sum(axis=1).argmin()])
