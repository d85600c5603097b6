"""From a survey of an image to the palette that it will be remapped to."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from quantize.cluster.breathing import breathe, merge_down
from quantize.cluster.points import Clustering, Points, assign
from quantize.cluster.settings import Settings
from quantize.cluster.solve import ITERATIONS, cluster
from quantize.color.pixels import OPAQUE, TRANSPARENT, unpack
from quantize.color.spaces import Space, named_space, to_pixels, to_points, viewed_oklab
from quantize.fit import protect
from quantize.fit.cells import Cells, gather
from quantize.fit.emphasis import PHOTO, Emphasis
from quantize.fit.histogram import Histogram
from quantize.fit.survey import Survey
from quantize.fit.tuning import tune
from quantize.native.arrays import Array
from quantize.remap.dither import Dither, Target

OPAQUE_SHARE = 0.3  # a cluster with this much of its weight in opaque pixels becomes opaque
BOLD_ROUNDS = 3  # later rounds of tuning take shorter steps, so that they settle
NO_COLORS = np.empty(0, np.uint32)


class Recipe(NamedTuple):
    clustering: Settings
    dither: Dither
    most_points: int
    tuning_rounds: int
    keep: Array = NO_COLORS


class Fit(NamedTuple):
    target: Target
    history: tuple[float, ...] = ()  # the mean squared error before each iteration


class Cloud(NamedTuple):
    """A histogram as points for clustering."""

    histogram: Histogram
    space: Space
    cells: Cells
    points: Points  # the cells; without the alpha axis if all is opaque

    def centers_of(self, colors: Array) -> Array:
        return to_points(colors, self.space)[:, : len(self.points.coordinates)]

    def colors_of(self, centers: Array) -> Array:
        points = np.full((len(centers), 4), self.space.matrix[3, 3])
        points[:, : centers.shape[1]] = centers
        return to_pixels(points, self.space)

    def commonest(self, cells: Array) -> Array:
        """The colour that covers most area in each of `cells`."""
        by_area = np.argsort(self.histogram.areas, kind="stable")
        winners = np.zeros(self.points.size, np.intp)
        np.maximum.at(winners, self.cells.labels[by_area], np.arange(len(by_area)))
        return self.histogram.colors[by_area[winners[cells]]]


def make_cloud(
    histogram: Histogram, space: Space, most_points: int, others: Array = NO_COLORS
) -> Cloud:
    """`others` are colours that will be measured against the points."""
    cells = gather(to_points(histogram.colors, space), histogram.weights, most_points)
    axes = 3 if min(histogram.colors.min(), others.min(initial=OPAQUE)) >= OPAQUE else 4
    return Cloud(histogram, space, cells, Points.from_rows(cells.means[:, :axes], cells.weights))


def fit_space(dither: Dither, emphasis: Emphasis = PHOTO) -> Space:
    if dither.space == "oklab" and dither.perceptual:
        return viewed_oklab(*emphasis.stretch)
    return named_space(dither.space)


def fit_palette(survey: Survey, k: int, recipe: Recipe, emphasis: Emphasis) -> Fit:
    """Exactly `k` distinct colours, or the image's own if they are no more than that."""
    histogram, keep, perceptual = survey.histogram, recipe.keep, recipe.dither.perceptual
    if len(histogram.colors) <= k and len(own := distinct(keep, histogram.colors)) <= k:
        return Fit(Target(own))

    pins, flats = keep, None
    if len(keep) < k - 1:
        pins = distinct(pins, histogram.colors[histogram.colors == TRANSPARENT])
    if perceptual:
        flats = protect.flat_colors(histogram)
        pins = distinct(pins, protect.large_flat_colors(flats, histogram, k - len(pins)))
    free = histogram.select(~among(histogram.colors, pins))
    if not emphasis.by_texture:
        free = free._replace(weights=free.areas)
    cloud = make_cloud(free, fit_space(recipe.dither, emphasis), recipe.most_points, pins)
    if perceptual:
        weights = cloud.cells.weights**emphasis.damping
        cloud = cloud._replace(points=cloud.points._replace(weights=weights.astype(np.float32)))
        state, pins, error = _cluster_perceptually(cloud, k, pins, recipe.clustering, emphasis)
    else:
        state = cluster(cloud.points, k, recipe.clustering, cloud.centers_of(pins))
        error = typical_error(state)

    medoids = recipe.clustering.algorithm == "medoids"
    colors = _real_colors(cloud, state) if medoids else cloud.colors_of(state.centers)
    colors[: len(pins)] = pins
    colors = _with_opaque_entries(colors, len(pins), cloud, state)
    target = Target(colors, error, flats and flats.colors)
    if (
        perceptual
        and not medoids
        and recipe.dither.method != "none"
        and recipe.dither.strength != 0
    ):
        steps = [
            emphasis.boldness * min(1, BOLD_ROUNDS / (n + 1)) for n in range(recipe.tuning_rounds)
        ]
        colors = tune(target, len(pins), survey.thumbnails, recipe.dither, steps)
    if _is_grey(histogram.colors):  # rounding may split the channels by a level
        channels = unpack(colors)[len(pins) :]
        channels[:, 0] = channels[:, 2] = channels[:, 1]
    history = tuple(inertia / state.masses.sum() for inertia in state.history)
    return Fit(
        target._replace(colors=topped_up(distinct(colors), k, histogram, cloud.space)), history
    )


def typical_error(state: Clustering) -> float:
    return max(math.sqrt(state.inertia / state.masses.sum()), 1e-3)


def distinct(*colors: Array) -> Array:
    """In the order in which they first appear."""
    return np.array(list(dict.fromkeys(np.concatenate(colors).tolist())), np.uint32)


def among(colors: Array, some: Array) -> Array:
    if not len(some):
        return np.zeros(len(colors), bool)
    ordered = np.sort(some)
    return np.asarray(ordered[np.searchsorted(ordered, colors).clip(max=len(some) - 1)] == colors)


def topped_up(colors: Array, k: int, histogram: Histogram, space: Space) -> Array:
    """`colors`, and as many of the image's worst served colours as make `k`."""
    if len(colors) >= k:
        return colors
    spare = histogram.select(~among(histogram.colors, colors))
    points = Points.from_rows(to_points(spare.colors, space))
    costs, added = assign(points, to_points(colors, space)).distances * np.sqrt(spare.areas), []
    for _ in range(min(k - len(colors), points.size)):
        added.append(int(costs.argmax()))
        costs = np.minimum(
            costs, assign(points, points.rows(added[-1:])).distances * np.sqrt(spare.areas)
        )
        costs[added] = -1
    return np.concatenate([colors, spare.colors[added]])


def _cluster_perceptually(
    cloud: Cloud, k: int, pins: Array, settings: Settings, emphasis: Emphasis
) -> tuple[Clustering, Array, float]:
    points = cloud.points
    state = cluster(points, k, settings._replace(breaths=0), cloud.centers_of(pins))
    error, history = typical_error(state), state.history
    if settings.algorithm == "lloyd" and settings.breaths and len(pins) < k:
        in_lightness = np.square(points.coordinates[0] - state.centers[state.labels, 0])
        excess = emphasis.lightness_stress * in_lightness + emphasis.color_stress * (
            state.distances - in_lightness
        )
        stressed = points._replace(weights=points.weights * (1 + excess / np.float32(error**2)))
        state = breathe(
            stressed, assign(stressed, state.centers), settings, len(pins), Random(settings.seed)
        )
        state = assign(points, state.centers)
    accents = protect.accents(cloud.histogram, cloud.cells, state, k - len(pins))
    if len(accents):
        crowded = np.vstack([cloud.centers_of(accents), state.centers])
        pins = np.concatenate([accents, pins])
        centers = merge_down(points, assign(points, crowded), k, len(pins))
        state = ITERATIONS[settings.algorithm](points, centers, settings, len(pins))
    return state._replace(history=history), pins, error


def _real_colors(cloud: Cloud, state: Clustering) -> Array:
    """For each centre, a colour of the image from the cell nearest to it."""
    return cloud.commonest(assign(Points.from_rows(state.centers), cloud.points.rows(...)).labels)


def _with_opaque_entries(colors: Array, pinned: int, cloud: Cloud, state: Clustering) -> Array:
    """Opaque pixels may use only opaque entries, so the clusters that they fill must be opaque."""
    if colors.min() >= OPAQUE:
        return colors
    histogram, labels = cloud.histogram, state.labels[cloud.cells.labels]
    opaque = np.bincount(labels, histogram.weights * (histogram.colors >= OPAQUE), len(colors))
    becomes_opaque = opaque > OPAQUE_SHARE * np.bincount(labels, histogram.weights, len(colors))
    becomes_opaque[:pinned] = False
    if opaque.any() and pinned < len(colors) and not (becomes_opaque | (colors >= OPAQUE)).any():
        becomes_opaque[pinned + opaque[pinned:].argmax()] = True
    return np.where(becomes_opaque, colors | np.uint32(OPAQUE), colors)


def _is_grey(colors: Array) -> bool:
    return not ((colors ^ colors >> 8) & 0xFFFF).any()
