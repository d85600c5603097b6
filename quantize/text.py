"""Text for people: sizes, counts, and users' own words made harmless."""

import os


def printable(text: object) -> str:
    """`text` on one line, with control characters and undecodable bytes spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def file_name(path: str) -> str:
    """For pages and sheets, which are passed on: the folders above a file are private."""
    return os.path.basename(path) or path


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def byte_size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size:.0f} B"


def size_change(before: int, after: int) -> str:
    if not before:
        return byte_size(after)
    percent = abs(after - before) / before * 100
    change = f"{percent:.{1 if percent < 1 or 99 < percent < 100 else 0}f}% "
    change += "larger" if after > before else "smaller"
    return f"{byte_size(before)} -> {byte_size(after)} ({change if percent else 'the same size'})"
