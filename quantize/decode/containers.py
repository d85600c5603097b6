"""The input formats, told apart by content. Nothing that is not listed here is ever opened."""

import importlib
import re
from typing import Any, BinaryIO, NamedTuple

from quantize.errors import QuantizeError, missing_extra

HEAD_BYTES = 64
CAMERA_RAW = "a camera RAW file must be developed first; export it as TIFF or JPEG"
# Canon's three, Fujifilm, Olympus, Panasonic, Minolta and Sigma. The rest look like any TIFF.
RAW_SIGNATURE = (
    rb"II\*\0....CR\x02|II....HEAPCCDR|....ftypcrx |FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb"
)


class Container(NamedTuple):
    name: str
    signature: bytes  # a pattern for the start of the file
    extensions: str
    opener: str = ""  # a Pillow class for it
    demuxer: str = ""  # ffmpeg's name for it, if it is video


CONTAINERS = (
    Container("png", rb"\x89PNG\r\n\x1a\n", ".png .apng", "PIL.PngImagePlugin.PngImageFile"),
    Container(
        "jpeg", rb"\xff\xd8\xff", ".jpg .jpeg .jpe .jfif .mpo", "PIL.JpegImagePlugin.JpegImageFile"
    ),
    Container("gif", rb"GIF8[79]a", ".gif", "PIL.GifImagePlugin.GifImageFile"),
    Container("webp", rb"RIFF....WEBP", ".webp", "quantize.decode.webp.WebPFile"),
    Container("avif", rb"....ftyp(....)*avi[fs]", ".avif", "quantize.decode.avif.AvifFile"),
    Container(
        "heic", rb"....ftyp(he[iv].|m[is]f1)", ".heic .heif .hif", "pillow_heif.HeifImageFile"
    ),
    Container("tiff", rb"II[*+]\0|MM\0[*+]", ".tif .tiff", "PIL.TiffImagePlugin.TiffImageFile"),
    Container("bmp", rb"BM.{12}.\0\0\0", ".bmp", "quantize.decode.bmp.BmpFile"),
    Container("pnm", rb"P[1-6f]\s", ".pnm .ppm .pgm .pbm .pfm", "PIL.PpmImagePlugin.PpmImageFile"),
    Container("ico", rb"\0\0\x01\0[^\0]\0", ".ico", "PIL.IcoImagePlugin.IcoImageFile"),
    Container("video", rb"....(ftyp|moov|mdat|wide)", ".mp4 .m4v .mov", demuxer="mov"),
    Container("video", rb"\x1a\x45\xdf\xa3", ".mkv .webm", demuxer="matroska"),
    Container("video", rb"RIFF....AVI ", ".avi", demuxer="avi"),
    Container(
        "tga",  # it has no signature, only a header that must make sense
        rb".[\0\x01][\x01-\x03\x09-\x0b].{13}[\x01\x08\x0f\x10\x18\x20]",
        ".tga",
        "PIL.TgaImagePlugin.TgaImageFile",
    ),
)
IMAGE_EXTENSIONS = frozenset(
    extension for kind in CONTAINERS if kind.opener for extension in kind.extensions.split()
)


def identify(file: BinaryIO) -> Container:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if re.match(RAW_SIGNATURE, head, re.DOTALL):
        raise QuantizeError(CAMERA_RAW)
    for container in CONTAINERS:
        if re.match(container.signature, head, re.DOTALL):
            return container
    if not head:
        raise QuantizeError("the file is empty")
    names = ", ".join(kind.name.upper() for kind in CONTAINERS if kind.opener)
    raise QuantizeError(f"not an image in a supported format ({names}) or a video")


def open_header(container: Container, file: BinaryIO) -> Any:
    """A Pillow image whose pixels are not yet decoded."""
    module, _, opener = container.opener.rpartition(".")
    try:
        plugin = importlib.import_module(module)
    except ImportError:
        raise missing_extra("reading HEIC", "heif") from None
    file.seek(0)
    return getattr(plugin, opener)(file)
