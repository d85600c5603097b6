"""A video as a `Source`: the chosen stretch, at the chosen rate and size."""

import functools
import importlib.util
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

from quantize.decode.ahead import decoded_ahead
from quantize.decode.containers import Container
from quantize.decode.options import DecodeOptions, check_size
from quantize.decode.timing import Shown, at_own_times, at_rate, between, exact
from quantize.decode.video.damage import is_whole
from quantize.decode.video.spool import Spool
from quantize.errors import QuantizeError, missing_extra
from quantize.image.pictures import MOST_GIF_FPS, Picture, Source

MICROSECONDS = 1_000_000


def open_video(file: BinaryIO, container: Container, options: DecodeOptions) -> Source:
    if not importlib.util.find_spec("av"):
        raise missing_extra("reading video", "video")
    from quantize.decode.video.frames import DAMAGED, frame_rate, frames_from, opened
    from quantize.decode.video.pixels import Converter

    demuxer = container.demuxer
    if not is_whole(file, demuxer):
        raise QuantizeError(DAMAGED)
    with opened(file, demuxer) as (clip, stream):
        check_size((stream.width or 1, stream.height or 1), options.max_pixels)
        pixel_aspect, own_fps = stream.sample_aspect_ratio or Fraction(1), frame_rate(stream)
        length = (clip.duration or 0) / MICROSECONDS  # 0 if unknown
    if not (first := next(frames_from(file, demuxer, None), None)):
        raise QuantizeError("the video has no pictures")
    new_converter = functools.partial(Converter, first.frame, pixel_aspect, options)
    size = new_converter().size

    seconds = min(length - (options.start or 0), options.duration or math.inf)
    if length and seconds <= 0:
        raise QuantizeError(f"`start` is past the video's end at {length:g} s")
    if options.frame is None:
        fps = options.fps or own_fps / math.ceil(own_fps / MOST_GIF_FPS)
        check_size(size, options.max_pixels, int(max(seconds, 0) * fps))
    start = first.start + exact(options.start or 0)
    end = start + exact(options.duration) if options.duration else math.inf

    def pictures() -> Iterator[Picture]:
        frames = between(frames_from(file, demuxer, start if options.start else None), start, end)
        timed = at_rate(frames, exact(options.fps)) if options.fps else at_own_times(frames, end)
        converter, count = new_converter(), 0  # two passes cannot share one between their threads

        def convert(frame: tuple[Shown, Fraction]) -> Picture:
            shown, duration = frame
            return converter.picture(shown.frame)._replace(duration=float(1000 * duration))

        converted = decoded_ahead(convert, timed, options.jobs, in_order=True)
        for count, picture in enumerate(converted, start=1):
            check_size(size, options.max_pixels, count)
            yield picture
        if not count:
            raise QuantizeError("the video has no frames in that stretch of time")

    return Source(Spool(pictures).pictures, "animation", length=None)
