"""The directories of TIFF files and of EXIF data, read and written with every value unchanged."""

import contextlib
import io
import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

HEADER = b"II*\0\x08\0\0\0"  # little-endian, with the first directory next
BIG_TIFF = 43
BYTE, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL = 1, 3, 4, 5, 7, 10
TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
TYPE_BYTES |= {16: 8, 17: 8, 18: 8, 129: 1}  # BigTIFF's, and EXIF's UTF-8
ENTRY_BYTES, INLINE_BYTES = 12, 4

SUBFILE_TYPE, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC = 254, 256, 257, 258, 259, 262
DESCRIPTION, STRIP_OFFSETS, ORIENTATION, SAMPLES, ROWS_PER_STRIP = 270, 273, 274, 277, 278
STRIP_SIZES, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, COLOR_MAP = 279, 282, 283, 296, 320
TILE_OFFSETS, TILE_SIZES, EXTRA_SAMPLES, SAMPLE_FORMAT, XMP = 324, 325, 338, 339, 700
EXIF, PROFILE, GPS, MAKER_NOTE, INTEROPERABILITY = 34665, 34675, 34853, 37500, 40965
OLD_SUBFILE_TYPE, PLANES, SUB_DIRECTORIES, DNG_VERSION = 255, 284, 330, 50706
REDUCED_OR_MASK, OLD_REDUCED = 0b101, 2  # of the subfile types
PALETTE, MASK = 3, 4  # photometric interpretations
INNER_DIRECTORIES = {None: (EXIF, GPS), EXIF: (INTEROPERABILITY,)}  # by the tag that leads to them

# What is said about a picture, and stays true however its pixels are stored.
DESCRIPTIVE = frozenset(
    {269, DESCRIPTION, 271, 272, 285, 297}  # document, make, model, page name and number
    | {X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, 286, 287, 318, 319}  # position, chromaticities
    | {305, 306, 315, 316, 33432}  # software, date, artist, computer, copyright
    | {18246, 18249, *range(40091, 40096)}  # Windows' rating, title, keywords and so on
    | {XMP, 33723, 34377, EXIF, GPS}  # with IPTC and Photoshop's resources
)


class Field(NamedTuple):
    type: int
    value: bytes  # little-endian
    offset: int = 0  # of the value, in the file that it came from
    inner: "Directory | None" = None  # the directory that it points to


Directory = dict[int, Field]


def field(type: int, *values: int) -> Field:
    return Field(type, np.array(values, f"<u{_word_bytes(type)}").tobytes())


def numbers(directory: Directory, tag: int, default: int = 0) -> list[int]:
    found = directory.get(tag)
    values = np.frombuffer(found.value, f"<u{_word_bytes(found.type)}").tolist() if found else []
    return values or [default]


def is_page(directory: Directory) -> bool:
    """Rather than a smaller version of one, or its mask."""
    return not (
        numbers(directory, SUBFILE_TYPE)[0] & REDUCED_OR_MASK
        or numbers(directory, OLD_SUBFILE_TYPE)[0] == OLD_REDUCED
        or numbers(directory, PHOTOMETRIC)[0] == MASK
    )


class Reader:
    """Passes over a damaged entry or link, as decoders do, and notes that it did."""

    def __init__(self, content: BinaryIO | bytes) -> None:
        self.file = io.BytesIO(content) if isinstance(content, bytes) else content
        self.size = self.file.seek(0, os.SEEK_END)
        self.spans: list[tuple[int, int]] = []  # the offset and size of all that has been read
        self.is_damaged = False
        self.file.seek(0)
        head = self.file.read(4)
        self.order, self.is_big = "<" if head[:2] == b"II" else ">", BIG_TIFF in head[2:]
        self.pointer = "Q" if self.is_big else "I"

    def chain(self, start: int = 0) -> dict[int, Directory]:
        """By offset, the directories that are linked from `start`, or from the header."""
        found: dict[int, Directory] = {}
        with self._tolerating():
            offset = start or self._number(8 if self.is_big else 4, self.pointer)
            while offset and offset not in found:
                found[offset], end = self._directory(offset, None)
                offset = self._number(end, self.pointer)
        return found

    def _directory(self, offset: int, parent: int | None) -> tuple[Directory, int]:
        """With the offset of its end."""
        counter, entry = "Q" if self.is_big else "H", f"{self.order}HH{self.pointer}"
        inline = struct.calcsize(self.pointer)
        start, step = offset + struct.calcsize(counter), struct.calcsize(entry) + inline
        entries = self._read(start, self._number(offset, counter) * step)
        directory = {}
        for at in range(0, len(entries), step):
            tag, type, count = struct.unpack_from(entry, entries, at)
            with self._tolerating():
                found = self._field(type, count, start + at + step - inline)
                if tag in INNER_DIRECTORIES.get(parent, ()):
                    pointer = int.from_bytes(found.value, "little")
                    inner = self._directory(pointer, tag)[0] if pointer else {}
                    found = found._replace(inner=inner)
                directory[tag] = found
        return directory, start + len(entries)

    def _field(self, type: int, count: int, place: int) -> Field:
        if (size := count * TYPE_BYTES[type]) > struct.calcsize(self.pointer):
            place = self._number(place, self.pointer)
        words = np.frombuffer(self._read(place, size), f"{self.order}u{_word_bytes(type)}")
        return Field(type, words.astype(f"<u{words.itemsize}").tobytes(), place)

    @contextlib.contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, KeyError) as error:
            self.is_damaged = True
            error.__traceback__ = None  # on Python 3.12, a cycle that holds the callers' pixels

    def _number(self, offset: int, code: str) -> int:
        return int(struct.unpack(self.order + code, self._read(offset, struct.calcsize(code)))[0])

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self.size:
            raise EOFError
        self.spans.append((offset, size))
        self.file.seek(offset)
        return self.file.read(size)


def serialized(directory: Directory, offset: int, following: int = 0) -> bytes:
    """`directory` and then its values, to be stored at `offset`. Its length is even."""
    entries, values = struct.pack("<H", len(directory)), b""
    start = offset + len(entries) + ENTRY_BYTES * len(directory) + INLINE_BYTES
    for tag, (type, value, _, inner) in sorted(directory.items()):
        place, count = start + len(values), len(value) // TYPE_BYTES[type]
        if inner is not None:
            type, count, value = LONG, 1, serialized(inner, place)
        if len(value) > INLINE_BYTES:
            values += padded(value)
            value = struct.pack("<I", place)
        entries += struct.pack("<HHI4s", tag, type, count, value)
    return entries + struct.pack("<I", following) + values


def padded(content: bytes) -> bytes:
    """Everything in a TIFF starts at an even offset."""
    return content + bytes(len(content) % 2)


def _word_bytes(type: int) -> int:
    return TYPE_BYTES[LONG if type in (RATIONAL, SIGNED_RATIONAL) else type]
