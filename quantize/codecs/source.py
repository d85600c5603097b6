"""Open whatever the user brings as a `Source` of pictures."""

import contextlib
import io
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from PIL import Image

from quantize.codecs import normalize
from quantize.codecs.containers import Container, identify, open_header
from quantize.codecs.limits import allowing, check_size
from quantize.codecs.pictures import Picture, Reading, Source
from quantize.errors import QuantizeError, UsageError
from quantize.files import PathLike
from quantize.native.arrays import Array
from quantize.text import counted

ImageLike: TypeAlias = PathLike | BinaryIO | Image.Image | Array

ANIMATED_FORMATS = ("gif", "png", "webp", "avif")
PAGED_FORMATS = ("tiff", "heic")
HALVED_FROM_PIXELS = 8_000_000
PLANES_TAG, SEPARATE = 284, 2
SUBFILE_TYPE_TAG, REDUCED_OR_MASK = 254, 0b101


@contextlib.contextmanager
def open_source(image: ImageLike, reading: Reading) -> Iterator[Source]:
    with contextlib.ExitStack() as stack:
        if isinstance(image, str | os.PathLike):
            file = stack.enter_context(Path(image).open("rb"))
            source = _from_file(file if file.seekable() else io.BytesIO(file.read()), reading)
        elif isinstance(image, np.ndarray | Image.Image):
            picture = _from_memory(image, reading)
            source = Source(lambda: iter([picture]))
        elif hasattr(image, "read") and not isinstance(image, io.TextIOBase):
            source = _from_file(io.BytesIO(image.read()), reading)
        else:
            kinds = "a path, a binary file, a PIL image or a NumPy array"
            raise UsageError(f"an image is {kinds}, not {type(image).__name__}")
        yield _narrowed(source, reading)


def name_of(image: ImageLike) -> str:
    """What to call `image` in a message."""
    return path_of(image) or "the image"


def path_of(image: ImageLike) -> str | None:
    if isinstance(image, str | os.PathLike):
        return os.fspath(image)
    path = getattr(image, "filename", None) or getattr(image, "name", None)
    return path if isinstance(path, str) else None


def default_format(source: Source) -> str:
    return "gif" if source.kind == "animation" and source.format in ("gif", "video") else "png"


def peek(path: str) -> tuple[str | None, bool]:
    """A file's format, and whether it is a video or an animated GIF. It never fails."""
    format = None
    with contextlib.suppress(Exception):  # reading the file in earnest will say what is wrong
        if Path(path).is_file():  # a pipe can be read only once
            with Path(path).open("rb") as file:
                container = identify(file)
                format = container.name
                moves = format == "gif" and open_header(container, file).is_animated
                return format, moves or format == "video"
    return format, False


def read_picture(image: ImageLike, reading: Reading) -> Picture:
    """The one picture in `image`."""
    with open_source(image, reading) as source:
        if source.kind != "still":
            raise QuantizeError("expected one picture, not an animation or several pages")
        return next(source.pictures())


def _from_memory(image: Image.Image | Array, reading: Reading) -> Picture:
    if isinstance(image, np.ndarray):
        if image.ndim in (2, 3) and image.size:
            check_size(image.shape[1::-1], reading.max_pixels)
        return normalize.from_array(image, reading.jobs)
    check_size(image.size, reading.max_pixels)
    if image.format == "TIFF" and getattr(image, "tile", None) and (path := path_of(image)):
        # Not yet decoded, and Pillow scrambles a turned TIFF that it opened by path.
        return read_picture(path, reading._replace(frame=image.tell(), fit=None))
    with _decoding(image.format or "image"), allowing(image.size):
        return normalize.from_pil(image, reading)


def _from_file(file: BinaryIO, reading: Reading) -> Source:
    container = identify(file)
    if container.demuxer:
        from quantize.codecs.video import open_video

        source = open_video(file, container, reading)
    else:
        with _decoding(container.name):
            source = _open_image(file, container, reading)
    return source._replace(format=container.name, file_size=file.seek(0, os.SEEK_END))


def _open_image(file: BinaryIO, container: Container, reading: Reading) -> Source:
    header = open_header(container, file)
    check_size(header.size, reading.max_pixels)
    with allowing(header.size):
        frames = _frame_numbers(header, container.name)
    check_size(header.size, reading.max_pixels, len(frames))

    def pictures() -> Iterator[Picture]:
        with _decoding(container.name):
            image, decoded = open_header(container, file), None
            is_large = image.width * image.height > HALVED_FROM_PIXELS
            if container.name == "jpeg" and reading.colors_only and is_large:
                image.draft(None, (max(1, image.width // 2), max(1, image.height // 2)))
            if container.name == "png":
                from quantize.codecs import png_reader

                with allowing(image.size):
                    decoded = png_reader.decode(image, file)
            for number in frames:
                with allowing(image.size):
                    if number != image.tell():
                        image.seek(number)
                check_size(image.size, reading.max_pixels)
                with allowing(image.size):
                    picture = normalize.from_pil(image, reading, decoded)
                if number == frames[-1]:
                    del image, decoded  # Pillow's copy is as large as ours
                yield picture

    if len(frames) == 1:
        return Source(pictures)
    if container.name in PAGED_FORMATS:
        return Source(pictures, "pages", length=len(frames))
    plays = _plays(header, container.name)
    return Source(pictures, "animation", length=len(frames), plays=plays)


def _frame_numbers(header: Any, format: str) -> list[int] | range:
    if format == "tiff":
        pages = []
        for number in range(header.n_frames):
            header.seek(number)
            _refuse_deep_planes(header)
            if not header.tag_v2.get(SUBFILE_TYPE_TAG, 0) & REDUCED_OR_MASK:  # not a thumbnail
                pages.append(number)
        return pages or [0]
    if format not in ANIMATED_FORMATS + PAGED_FORMATS:
        return [0]
    # An APNG may open with a picture that only viewers without animation show.
    return range(bool(header.info.get("default_image")), header.n_frames)


def _refuse_deep_planes(page: Any) -> None:
    """Pillow would decode them as stripes, without a word."""
    is_planar = page.tag_v2.get(PLANES_TAG) == SEPARATE and len(page.getbands()) > 1
    is_deep = 16 in page.tag_v2.get(normalize.BITS_TAG, ())
    if is_planar and is_deep and len(page.tile) > 1:
        raise QuantizeError("uncompressed 16-bit TIFF in separate planes is unsupported")


def _plays(header: Any, format: str) -> int:
    repeats = header.info.get("loop")
    if format == "gif":  # which counts the plays after the first
        return 1 if repeats is None else repeats and repeats + 1
    return int(repeats or 0)


def _narrowed(source: Source, reading: Reading) -> Source:
    """`source` with only the chosen frame, and at the chosen size."""
    is_video = source.format == "video"
    if not is_video and (reading.fps, reading.start, reading.duration) != (None, None, None):
        raise UsageError("--fps, --start and --duration apply only to video")

    def pictures() -> Iterator[Picture]:
        chosen = source.pictures()
        if reading.frame is not None:
            picture = next(itertools.islice(chosen, reading.frame, None), None)
            if picture is None:
                total = f": it has {counted(source.length, 'frame')}" if source.length else ""
                raise QuantizeError(f"no frame {reading.frame}, counting from 0{total}")
            chosen = iter([picture])
        for picture in chosen:
            if reading.fit:
                picture = picture._replace(
                    pixels=normalize.shrunk_to_fit(picture.pixels, reading.fit)
                )
            yield picture

    if reading.frame is None:
        return source._replace(pictures=pictures)
    return source._replace(pictures=pictures, kind="still", length=1)


@contextlib.contextmanager
def _decoding(format: str) -> Iterator[None]:
    try:
        yield
    except (QuantizeError, MemoryError):
        raise
    except Exception as error:  # on a damaged file, Pillow's plugins raise nearly anything
        cause = " ".join(str(error).split()) or type(error).__name__
        raise QuantizeError(f"damaged or unsupported {format.upper()}: {cause}") from error
