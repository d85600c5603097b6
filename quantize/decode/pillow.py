"""The formats that Pillow decodes, and which of a file's pictures count."""

import functools
from collections.abc import Iterator
from typing import Any, BinaryIO

from quantize.decode import normalize
from quantize.decode.ahead import decoded_ahead
from quantize.decode.containers import Container, open_header
from quantize.decode.options import DecodeOptions, allowing, check_size
from quantize.image.pictures import Picture, Source

ANIMATED_FORMATS = ("webp", "avif")
HALVED_FROM_PIXELS = 8_000_000


def open_image(file: BinaryIO, container: Container, options: DecodeOptions) -> Source:
    header, frames = _opened(file, container, options)
    check_size(header.size, options.max_pixels, len(frames))

    def pictures() -> Iterator[Picture]:
        image, _ = _opened(file, container, options)
        is_large = image.width * image.height > HALVED_FROM_PIXELS
        if container.name == "jpeg" and options.colors_only and is_large:
            image.draft(None, (max(1, image.width // 2), max(1, image.height // 2)))
        for number in frames:
            picture = read_frame(image, number, options)
            if number == frames[-1]:
                del image  # Pillow's copy is as large as ours
            yield picture

    def animation() -> Iterator[Picture]:
        image, _ = _opened(file, container, options)  # which reads the whole file
        read = functools.partial(read_frame, image, options=options)
        return decoded_ahead(read, frames, options.jobs, in_order=True)

    if len(frames) == 1:
        return Source(pictures)
    if container.name in ANIMATED_FORMATS:
        return Source(animation, "animation", length=len(frames), plays=header.info.get("loop", 0))
    return Source(pictures, "pages", length=len(frames))


def read_frame(image: Any, number: int, options: DecodeOptions) -> Picture:
    if number != image.tell():
        if image.format == "TIFF":
            image.info.clear()  # or a page would inherit the tags that it lacks
        with allowing(image.size):
            image.seek(number)
    check_size(image.size, options.max_pixels)
    if image.format == "TIFF":
        from quantize.decode.tiff import refuse_deep_planes

        refuse_deep_planes(image)
    with allowing(image.size):
        return normalize.from_pil(image, options)


def _opened(file: BinaryIO, container: Container, options: DecodeOptions) -> tuple[Any, list[int]]:
    if container.name == "tiff":
        from quantize.decode.tiff import open_pages

        return open_pages(file)
    image = open_header(container, file)
    if container.name in ANIMATED_FORMATS:
        return image, list(range(image.n_frames))
    main = image.tell()  # a HEIC opens at its primary image
    if container.name == "heic" and options.frame:
        return image, [main, *(number for number in range(image.n_frames) if number != main)]
    return image, [main]
