"""Video frames, through imageio's ffmpeg plugin."""

import contextlib
import importlib.util
import logging
import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from quantize.codecs import normalize
from quantize.codecs.containers import Container
from quantize.codecs.limits import check_size
from quantize.codecs.pictures import Picture, Reading, Source
from quantize.codecs.spool import Spool
from quantize.errors import QuantizeError, missing_extra

MOST_FPS = 50  # browsers slow a GIF down if its frames last less than 20 ms
USUAL_FPS = 25
UNKNOWN_RIFF_SIZE = 0xFFFFFFFF
MATROSKA_HEAD_BYTES = 256
MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # its ID, and the mark of a seven-byte size

# The plugin warns whenever frames are turned or scaled, which is what we ask of it.
logging.getLogger("imageio_ffmpeg").addHandler(logging.NullHandler())


def open_video(file: BinaryIO, container: Container, reading: Reading) -> Source:
    if not importlib.util.find_spec("imageio_ffmpeg"):
        raise missing_extra("reading video", "video")
    if _promised_size(file, container.demuxer) > file.seek(0, os.SEEK_END):
        raise QuantizeError("the video is damaged or cut short")  # ffmpeg would just stop early
    with _reader(file, container, [], ["-frames:v", "1"]) as reader:
        about = reader.get_meta_data()
    check_size(about["size"], reading.max_pixels)
    native_fps = about["fps"] or USUAL_FPS
    fps = reading.fps or native_fps / math.ceil(native_fps / MOST_FPS)
    size = normalize.fitted_size(about["size"], reading.fit) if reading.fit else about["size"]
    seconds = min(about["duration"] - (reading.start or 0), reading.duration or math.inf)
    check_size(size, reading.max_pixels, int(max(seconds, 0) * fps))

    window = ["-ss", f"{reading.start:f}"] if reading.start else []
    window += ["-t", f"{reading.duration:f}"] if reading.duration else []
    filters = ["-vf", f"fps={fps},scale={size[0]}:{size[1]}:flags=lanczos+accurate_rnd+bitexact"]

    def pictures() -> Iterator[Picture]:
        count = 0
        with _reader(file, container, window, filters) as reader:
            for count, frame in enumerate(reader, start=1):
                check_size(size, reading.max_pixels, count)
                yield normalize.from_array(frame)._replace(duration=1000 / fps)
        if not count:
            raise QuantizeError("the video has no frames in that stretch of time")

    if about["duration"] and seconds <= 0:
        raise QuantizeError(f"--start is past the video's end at {about['duration']:g} s")
    return Source(Spool(pictures).pictures, "animation", length=None)


def _promised_size(file: BinaryIO, demuxer: str) -> int:
    """How long the container's outermost parts say that the file is; 0 if they do not say."""
    file.seek(0)
    if demuxer == "avi":
        return int.from_bytes(file.read(8)[4:], "little") % UNKNOWN_RIFF_SIZE
    if demuxer == "matroska":
        head = file.read(MATROSKA_HEAD_BYTES)
        place = head.find(MATROSKA_SEGMENT) + len(MATROSKA_SEGMENT)
        size = int.from_bytes(head[place : place + 7]) if MATROSKA_SEGMENT in head else 0
        return size % (2**56 - 1) and place + 7 + size  # all ones, in a live recording
    end = 0
    while len(box := file.read(16)) == 16 and box[4:8].isalnum():
        size = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if size < 8 or (end := end + size) > 2**62:
            break
        file.seek(end)
    return end


@contextlib.contextmanager
def _reader(file: BinaryIO, container: Container, before: Any, after: Any) -> Iterator[Any]:
    import imageio.v2

    with tempfile.TemporaryDirectory() as folder:
        # imageio and ffmpeg both read meaning into names, so they get a name of ours.
        path = Path(folder, "clip.mp4")
        try:
            path.symlink_to(Path(file.name).resolve())
        except (AttributeError, OSError):
            file.seek(0)
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        # A named demuxer cannot be talked into following a playlist.
        before = ["-f", container.demuxer, "-protocol_whitelist", "file", *before]
        try:
            with imageio.v2.get_reader(
                path,
                "FFMPEG",
                input_params=before,
                output_params=after,
            ) as reader:
                yield reader
        except (OSError, RuntimeError) as error:
            raise QuantizeError("the video is damaged, cut short or has no pictures") from error
