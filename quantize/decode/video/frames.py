"""A video file's frames with their times, through PyAV. Damage is an error."""

import contextlib
import os
from collections import deque
from collections.abc import Generator, Iterator
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from quantize.decode.timing import Shown
from quantize.errors import QuantizeError

DAMAGED = "the video is damaged or cut short"
USUAL_FPS = Fraction(25)
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own skip the alpha
ALL_CORES = 0
# From 19 on, PyAV takes tags in any encoding and refuses this keyword.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


class _Cursor:
    """A place of its own in a file, which two passes over a video may be reading in turn."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.place, self.size = file, 0, file.seek(0, os.SEEK_END)

    def read(self, size: int) -> bytes:
        self.file.seek(min(self.place, self.size))
        content = self.file.read(size)
        self.place += len(content)
        return content

    def seek(self, offset: int, whence: int) -> int:
        self.place = max(0, offset + (0, self.place, self.size)[whence])
        return self.place

    def tell(self) -> int:
        return self.place


@contextlib.contextmanager
def opened(file: BinaryIO, demuxer: str) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The main video stream. With a named demuxer and no protocol, no other file is followed."""
    try:
        with av.open(
            _Cursor(file),
            "r",
            format=demuxer,
            container_options={"protocol_whitelist": "none"},
            **LENIENT_TAGS,
        ) as container:
            videos = container.streams.video
            streams = [one for one in videos if not one.disposition & Disposition.attached_pic]
            if not streams:
                raise QuantizeError("the video has no pictures")
            stream = max(streams, key=lambda one: bool(one.disposition & Disposition.default))
            if stream.codec_context is None:
                raise QuantizeError("the video's codec is unsupported")
            yield container, stream
    except MemoryError:
        raise
    except av.FFmpegError as error:
        raise QuantizeError(DAMAGED) from error


def frame_rate(stream: av.VideoStream) -> Fraction:
    return stream.average_rate or stream.guessed_rate or USUAL_FPS


def frames_from(file: BinaryIO, demuxer: str, start: Fraction | None) -> Iterator[Shown]:
    """From a frame at or before `start`, or from the first."""
    if start is not None:
        frames, first = _frames(file, demuxer, start), None
        with contextlib.suppress(QuantizeError):  # real damage will be met again
            first = next(frames, None)
        if first and first.start <= start:  # a poor index, or none, may lead past it
            yield first
            yield from frames
            return
        frames.close()
    yield from _frames(file, demuxer, None)


def _frames(
    file: BinaryIO, demuxer: str, start: Fraction | None, threads: int = ALL_CORES
) -> Generator[Shown, None, None]:
    with opened(file, demuxer) as (container, stream):
        decoder, unit = _decoder(stream, threads), stream.time_base or 1 / USUAL_FPS
        if start is not None:
            container.seek(int(start / unit), stream=stream)
        # AVI has only the times of decoding, and these codecs do not tell FFmpeg their order.
        lacks_times = demuxer == "avi" and decoder.name in ("h264", "hevc")
        waiting: deque[int] = deque()
        time = end = latest = Fraction(0)
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise QuantizeError(DAMAGED)
            if not packet.size and packet.dts is not None:  # it would flush the decoder
                continue
            if (stamp := packet.dts if lacks_times else packet.pts) is not None:
                latest = latest if packet.is_discard else max(latest, stamp * unit)
                waiting.extend([stamp] * lacks_times)
            for frame in decoder.decode(packet):
                if frame.is_corrupt:
                    raise QuantizeError(DAMAGED)
                stamp = waiting.popleft() if waiting else frame.pts
                time = end if stamp is None else stamp * unit
                end = time + (max(frame.duration, 0) * unit or 1 / frame_rate(stream))
                yield Shown(frame, time, end)
    if time < latest and threads != 1:
        # PyAV drops an error that comes while threads drain. One thread meets it in good time.
        deque(_frames(file, demuxer, time, threads=1), maxlen=0)


def _decoder(stream: av.VideoStream, threads: int) -> av.VideoCodecContext:
    decoder = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and decoder.name in ALPHA_DECODERS:
        name = ALPHA_DECODERS[decoder.name]
        plain, decoder = decoder, cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
        for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(decoder, tag, getattr(plain, tag))
    if decoder.name != "h264":  # which marks the frames that it patches up; others say nothing
        decoder.options = {"err_detect": "explode"}
    decoder.thread_type, decoder.thread_count = "AUTO", threads
    return decoder
