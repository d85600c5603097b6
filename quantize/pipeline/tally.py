"""The palette of a result, with each entry's share, counted as its images go by."""

import numpy as np

from quantize.codecs.pictures import IndexedImage
from quantize.color.pixels import unpack
from quantize.palette.palette import Palette
from quantize.remap.dither import count_indices


class Tally:
    """Where frames or pages have palettes of their own, it is the first that counts."""

    def __init__(self) -> None:
        self.colors = np.empty(0, np.uint32)
        self.counts = np.empty(0, np.int64)

    def add(self, image: IndexedImage) -> None:
        if not len(self.colors):
            self.colors, self.counts = image.colors, np.zeros(len(image.colors), np.int64)
        if image.colors is self.colors:
            self.counts += count_indices(image.indices, len(self.colors))

    def palette(self) -> Palette:
        return Palette(unpack(self.colors), self.counts / self.counts.sum())
