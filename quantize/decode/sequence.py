"""Separate images as the frames of one animation."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from quantize import files
from quantize.decode.ahead import decoded_ahead
from quantize.decode.options import DecodeOptions, check_size
from quantize.decode.source import name_of, open_source, path_of
from quantize.errors import QuantizeError, UsageError, about
from quantize.image.pictures import Picture, Source

USUAL_FPS = 10


def open_sequence(images: Any, options: DecodeOptions) -> Source:
    """A file is open only while its frame is read."""
    is_one = isinstance(images, str | bytes | os.PathLike) or hasattr(images, "read")
    if isinstance(images, np.ndarray):
        is_one = images.ndim != 4
    if is_one or not isinstance(images, Iterable) or not (frames := list(images)):
        raise UsageError("`animate` takes a sequence of images, or a 4-D array")
    # An object may be listed twice, and cannot be read by two threads at once.
    jobs = options.jobs if all(isinstance(frame, str | os.PathLike) for frame in frames) else 1
    plain = DecodeOptions(options.max_pixels, options.keep_profile, options.keep_metadata)
    plain = plain._replace(jobs=options.jobs // jobs)
    names = [path_of(frame) or f"frame {number}" for number, frame in enumerate(frames)]

    def read(number: int) -> Picture:
        with about(names[number]), open_source(frames[number], plain) as source:
            if source.kind != "still":
                raise QuantizeError("a frame is one picture, not an animation or several pages")
            return next(source.pictures())

    def pictures() -> Iterator[Picture]:
        size = None
        for name, picture in zip(names, decoded_ahead(read, range(len(frames)), jobs), strict=True):
            with about(name):
                height, width = picture.pixels.shape
                check_size(size := size or (width, height), options.max_pixels, len(frames))
                if size != (width, height):
                    first = f"{size[0]}×{size[1]} of {name_of(frames[0])}"
                    raise QuantizeError(f"this frame is {width}×{height}, unlike the {first}")
            yield picture._replace(duration=1000 / (options.fps or USUAL_FPS))

    file_size = sum(files.size(path) or 0 for path in filter(None, map(path_of, frames)))
    return Source(pictures, "animation", "frames", len(frames), file_size=file_size)
