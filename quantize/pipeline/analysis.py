"""The numbers behind `quantize analyze`."""

from typing import NamedTuple

import numpy as np

from quantize.cluster.elbow import knee
from quantize.cluster.points import Clustering
from quantize.cluster.settings import Settings
from quantize.cluster.solve import cluster
from quantize.codecs.outputs import encode
from quantize.codecs.pictures import IndexedImage, Source, Writing
from quantize.color.pixels import MOST_COLORS
from quantize.fit.cloud import Cloud, make_cloud
from quantize.fit.fitting import fit_space
from quantize.native.arrays import Array
from quantize.pipeline import recipes, stages
from quantize.pipeline.options import Options
from quantize.pipeline.stills import Stills

SEEDS = 20
COMPARED_INITS = ("random", "k-means++")
VERSION_SCALES = (0.25, 0.5, 1, 4, 16)  # times the chosen k


class Version(NamedTuple):
    image: IndexedImage
    file_size: int


class Analysis(NamedTuple):
    """Errors are mean squared distances to the nearest centre, with every pixel counting once."""

    curve: Array  # for k = 1, 2, …
    suggested_k: int
    k: int  # at which the clustering below was run
    versions: list[Version]
    cloud: Cloud
    clustering: Clustering
    histories: dict[str, list[float]]  # by seeding: the error at each iteration
    final_errors: dict[str, list[float]]  # by seeding: the last error for each seed


def analyze(source: Source, options: Options) -> Analysis:
    stills = Stills(source, options)
    histogram = stills.surveys[0].histogram
    curve = stages.elbow_curve(histogram, options)
    k = min(stills.k, len(histogram.colors))

    versions = []
    most = min(MOST_COLORS, len(histogram.colors))
    for size in sorted({k, *(min(max(round(k * scale), 2), most) for scale in VERSION_SCALES)}):
        image = next(stills.images(size, None))
        pieces = encode([image], "png", Writing(effort=options.effort, jobs=options.jobs))
        versions.append(Version(image, sum(map(len, pieces))))

    space, area = fit_space(recipes.dither_of(options)), histogram.areas.sum()
    cloud = make_cloud(histogram._replace(weights=histogram.areas), space, stages.ELBOW_POINTS)
    runs = {
        init: [
            cluster(cloud.points, k, Settings(init=init, seed=options.seed + offset))
            for offset in range(SEEDS)
        ]
        for init in COMPARED_INITS
    }
    histories = {
        init: (np.array([*states[0].history, states[0].inertia]) / area).tolist()
        for init, states in runs.items()
    }
    finals = {init: [float(s.inertia / area) for s in states] for init, states in runs.items()}
    return Analysis(curve, knee(curve), k, versions, cloud, runs["k-means++"][0], histories, finals)
