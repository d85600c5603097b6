"""Video frames, through imageio's ffmpeg plugin."""

import contextlib
import importlib.util
import logging
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from quantize.codecs import normalize
from quantize.codecs.containers import Container
from quantize.codecs.limits import check_size
from quantize.codecs.pictures import MOST_GIF_FPS, Picture, Reading, Source
from quantize.codecs.spool import Spool
from quantize.errors import QuantizeError, missing_extra

USUAL_FPS = 25
UNKNOWN_RIFF_SIZE = 0xFFFFFFFF
MATROSKA_HEAD_BYTES = 4096
MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # its ID, and the mark of a seven-byte size
MATROSKA_ALPHA_MODE = b"\x53\xc0\x81\x01"
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # ffmpeg's own skip the alpha
WITH_ALPHA = re.compile(r"yuva|gbrap|ya\d|rgba|bgra|argb|abgr|pal8")
HDR = re.compile(r"smpte2084|arib-std-b67")

SQUARE_PIXELS = "scale=iw*sar:ih"
HDR_TO_SRGB = (
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0,"
    "zscale=t=iec61966-2-1"
)
ALPHA_BELOW_COLOR = (  # imageio passes on only RGB
    "format=rgba,split[a][b];[a]format=rgb24[color];[b]alphaextract,format=rgb24[alpha];"
    "[color][alpha]vstack"
)

# The plugin warns whenever frames are turned or scaled, which is what we ask of it.
logging.getLogger("imageio_ffmpeg").addHandler(logging.NullHandler())


def open_video(file: BinaryIO, container: Container, reading: Reading) -> Source:
    if not importlib.util.find_spec("imageio_ffmpeg"):
        raise missing_extra("reading video", "video")
    if _promised_size(file, container.demuxer) > file.seek(0, os.SEEK_END):
        raise QuantizeError("the video is damaged or cut short")  # ffmpeg would just stop early
    with _reader(file, container, [], ["-frames:v", "1", "-vf", SQUARE_PIXELS]) as reader:
        about = reader.get_meta_data()
    check_size(about["size"], reading.max_pixels)
    native_fps = about["fps"] or USUAL_FPS
    fps = reading.fps or native_fps / math.ceil(native_fps / MOST_GIF_FPS)
    size = normalize.fitted_size(about["size"], reading.fit) if reading.fit else about["size"]
    seconds = min(about["duration"] - (reading.start or 0), reading.duration or math.inf)
    check_size(size, reading.max_pixels, int(max(seconds, 0) * fps))

    window = ["-ss", f"{reading.start:f}"] if reading.start else []
    window += ["-t", f"{reading.duration:f}"] if reading.duration else []
    filters = [
        f"fps={fps}:eof_action=pass",
        f"scale={size[0]}:{size[1]}:flags=lanczos+accurate_rnd+bitexact",
    ]
    if HDR.search(about["pix_fmt"]):
        filters.append(HDR_TO_SRGB)
    alpha_decoder = ALPHA_DECODERS.get(about["codec"]) if _has_alpha_track(file) else None
    if alpha_decoder:
        window += ["-c:v", alpha_decoder]
    if has_alpha := bool(alpha_decoder or WITH_ALPHA.match(about["pix_fmt"])):
        filters.append(ALPHA_BELOW_COLOR)

    def pictures() -> Iterator[Picture]:
        count = 0
        with _reader(file, container, window, ["-vf", ",".join(filters)]) as reader:
            for count, frame in enumerate(reader, start=1):
                check_size(size, reading.max_pixels, count)
                if has_alpha:
                    frame = np.dstack([frame[: size[1]], frame[size[1] :, :, 0]])
                yield normalize.from_array(frame)._replace(duration=1000 / fps)
        if not count:
            raise QuantizeError("the video has no frames in that stretch of time")

    if about["duration"] and seconds <= 0:
        raise QuantizeError(f"--start is past the video's end at {about['duration']:g} s")
    return Source(Spool(pictures).pictures, "animation", length=None)


def _has_alpha_track(file: BinaryIO) -> bool:
    file.seek(0)
    return MATROSKA_ALPHA_MODE in file.read(MATROSKA_HEAD_BYTES)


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
