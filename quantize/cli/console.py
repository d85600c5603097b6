"""Standard error: messages, the note about compiling, and progress bars."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from quantize.errors import UsageError
from quantize.text import printable

Item = TypeVar("Item")

BAR_DELAY_SECONDS = 0.3


def say(message: object) -> None:
    wipe = "\r\x1b[K" if sys.stderr.isatty() else ""  # a progress bar may be on this line
    click.echo(wipe + printable(message), err=True)


def error(message: object) -> None:
    say(f"quantize: {message}")


def announce_compiling() -> None:
    logger, process = logging.getLogger("quantize.native"), os.getpid()

    class Once(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            logger.removeHandler(self)
            if os.getpid() == process:
                say("compiling for this processor; later runs start at once")

    logger.setLevel(logging.INFO)
    logger.addHandler(Once())


def progress(items: Iterable[Item], total: int | None, unit: str, quiet: bool) -> Iterator[Item]:
    if quiet or total == 1 or not sys.stderr.isatty():
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, total=total, unit=unit, leave=False, delay=BAR_DELAY_SECONDS))


def refuse_binary_on_terminal() -> None:
    if sys.stdout.isatty():
        raise UsageError("the output is binary and standard output is a terminal; name a file")
