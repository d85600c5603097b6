"""Standard error: messages, the note about compiling, and progress bars."""

import logging
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from quantize.errors import UsageError
from quantize.text import printable

Item = TypeVar("Item")

BAR_DELAY_SECONDS = 0.3
WIPE = "\r\x1b[K"  # the line


def say(message: object) -> None:
    wipe = WIPE if sys.stderr.isatty() else ""  # a progress bar may be on this line
    click.echo(wipe + printable(message), err=True)


def error(message: object) -> None:
    say(f"quantize: {message}")


class _Compiling(logging.Handler):
    """One line for all kernels; on a terminal also one that counts them while they compile."""

    count = 0

    def emit(self, record: logging.LogRecord) -> None:
        has_begun = record.levelno == logging.INFO
        if record.levelno >= logging.WARNING:
            error(record.getMessage())
        elif has_begun and not self.count:
            say("compiling for this processor, which may take a minute")
        self.count += has_begun
        if sys.stderr.isatty():
            line = f"kernel {self.count}: {record.getMessage()}" if has_begun else ""
            click.echo(WIPE + line, err=True, nl=False)


def announce_compiling(quiet: bool) -> None:
    logger = logging.getLogger("quantize.native")
    logger.setLevel(logging.DEBUG)
    logger.handlers = [logging.NullHandler() if quiet else _Compiling()]


def progress(items: Iterable[Item], total: int | None, unit: str, quiet: bool) -> Iterator[Item]:
    if quiet or total == 1 or not sys.stderr.isatty():
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, total=total, unit=unit, leave=False, delay=BAR_DELAY_SECONDS))


def refuse_binary_on_terminal() -> None:
    if sys.stdout.isatty():
        raise UsageError("the output is binary and standard output is a terminal; name a file")
