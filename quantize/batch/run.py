"""What every batch has, of images or of swatches: a job, its tasks, and a record of each."""

import functools
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any, Literal, NamedTuple, TypeVar

from quantize import files
from quantize.batch.discover import STANDARD_STREAM
from quantize.batch.executors import run_all
from quantize.batch.plan import Task
from quantize.decode.source import ImageLike
from quantize.errors import QuantizeError, about
from quantize.image.pictures import Source
from quantize.options.checks import Given
from quantize.palette.palette import Palette

Outcome = TypeVar("Outcome")
Change = Literal["write", "replace"]

WOULD_CHANGE = 4  # the exit status of a check that found work to do


class Job(NamedTuple):
    given: Given  # resolved for each input, once its format is known
    folder: str  # that relative paths start from; a worker elsewhere may be in another
    preview: Callable[..., Any] | None = None  # makes what a report shows of a task
    watch: Callable[[Source], Source] | None = None  # lets the command show frames going by

    def located(self, path: str) -> str:
        if path == STANDARD_STREAM or os.getcwd() == self.folder:
            return path
        return os.path.join(self.folder, path)


class Record(NamedTuple):
    """What became of one input."""

    input: str
    output: str | None
    status: Literal["ok", "skipped", "error"]
    colors: int | None = None
    input_bytes: int | None = None
    output_bytes: int | None = None
    error: str | None = None  # the message of `exception`
    reason: str | None = None  # why it was skipped
    exception: QuantizeError | None = None
    seconds: float = 0.0
    score: float | None = None  # where a goal or a report called for it
    palette: Palette | None = None
    history: tuple[float, ...] = ()  # the mean squared error before each iteration
    preview: Any = None
    location: bool = False  # the output is a copy of the input, which tells where it was made
    would: Change | None = None  # what `check` kept from being done to the output
    reduced_to: str = ""  # the frame rate and the size, where `max_size` lowered them

    @property
    def exit_status(self) -> int:
        if self.exception:
            return self.exception.exit_status
        return WOULD_CHANGE if self.would else 0


def change_to(path: str) -> Change:
    return "replace" if os.path.lexists(path) else "write"


def run_tasks(
    work: Callable[[Job, Task], Outcome], job: Job, tasks: list[Task], executor: Executor | None
) -> Iterator[Outcome | Record]:
    """For each task in order, its outcome or the record of its failure."""
    jobs = job.given["jobs"]  # many files get a core each; a few share the cores out
    job = job._replace(given=job.given | {"jobs": -(-jobs // len(tasks))})
    outcomes = run_all(functools.partial(_attempt, work, job), tasks, jobs, executor)
    for task, outcome in zip(tasks, outcomes, strict=True):
        yield failure(task.input, outcome) if isinstance(outcome, Exception) else outcome


def failure(path: str, error: Exception) -> Record:
    if not isinstance(error, QuantizeError):
        error = QuantizeError(f"{display_name(path)}: {type(error).__name__}: {error}")
    size = files.size(path)
    return Record(path, None, "error", input_bytes=size, error=str(error), exception=error)


def readable(path: str) -> ImageLike:
    return io.BytesIO(sys.stdin.buffer.read()) if path == STANDARD_STREAM else path


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def save_palettes(palette: Palette, paths: Sequence[str], dry_run: bool = False) -> None:
    contents = {path: palette.to_bytes(path=path) for path in paths}
    write_all({} if dry_run else contents)


def write_all(contents: dict[str, bytes]) -> None:
    """They come ready, so that a format that refuses a palette leaves no other file written."""
    for path, content in contents.items():
        files.make_folder_of(path)
        files.write_file(path, content)


def _attempt(work: Callable[[Job, Task], Outcome], job: Job, task: Task) -> Outcome | Exception:
    try:
        with about(display_name(task.input)):
            return work(job, task)
    except Exception as error:  # one bad file never stops the rest
        error.__traceback__ = error.__cause__ = error.__context__ = None  # they hold its pixels
        return error
