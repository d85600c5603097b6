"""One input of a batch, from its file to its record. This is what runs on a worker."""

import contextlib
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from quantize import files
from quantize.batch.discover import STANDARD_STREAM
from quantize.batch.plan import Policy, Task
from quantize.codecs.outputs import OUTPUT_FORMATS
from quantize.codecs.pictures import IndexedImage, Picture, Source
from quantize.codecs.source import ImageLike, default_format, open_source
from quantize.errors import QuantizeError, about
from quantize.palette.palette import Palette
from quantize.pipeline.options import Options, for_format
from quantize.pipeline.rendering import Rendering
from quantize.pipeline.tally import Tally
from quantize.report.previews import Comparison, compare


class Record(NamedTuple):
    """What became of one input."""

    input: str
    output: str | None
    status: Literal["ok", "skipped", "error"]
    colors: int | None = None
    input_bytes: int | None = None
    output_bytes: int | None = None
    error: str | None = None
    reason: str | None = None  # why it was skipped
    exit_status: int = 0
    seconds: float = 0.0
    palette: Palette | None = None
    history: tuple[float, ...] = ()  # the mean squared error before each iteration
    comparison: Comparison | None = None


class Job(NamedTuple):
    options: Options
    policy: Policy
    folder: str  # that relative paths start from; a worker elsewhere may be in another
    palette_files: tuple[str, ...] = ()
    watch: Callable[[Source], Source] | None = None  # lets the command show frames going by

    def located(self, path: str) -> str:
        if path == STANDARD_STREAM or os.getcwd() == self.folder:
            return path
        return os.path.join(self.folder, path)


def convert(job: Job, task: Task) -> Record:
    start = time.perf_counter()
    here = task._replace(input=job.located(task.input), output=job.located(task.output))
    if task.skip:
        for path in job.palette_files:
            Palette.load(here.output).save(job.located(path))
        sizes = _size(here.input), _size(here.output)
        return Record(task.input, task.output, "skipped", None, *sizes, reason=task.skip)
    with about(display_name(task.input)):
        record = _convert(job, here)
    output = record.output and (task.output if record.output == here.output else task.copy)
    return record._replace(input=task.input, output=output, seconds=time.perf_counter() - start)


def failure(path: str, error: BaseException) -> Record:
    known = isinstance(error, QuantizeError)
    message = str(error) if known else f"{display_name(path)}: {type(error).__name__}: {error}"
    status = error.exit_status if isinstance(error, QuantizeError) else 1
    return Record(path, None, "error", input_bytes=_size(path), error=message, exit_status=status)


def readable(path: str) -> ImageLike:
    return io.BytesIO(sys.stdin.buffer.read()) if path == STANDARD_STREAM else path


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def _convert(job: Job, task: Task) -> Record:
    options, policy, image = job.options, job.policy, readable(task.input)
    dates = os.stat(task.input) if policy.keep_dates else None
    tally, comparison = Tally(), None
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(open_source(image, options.reading))
        options = _for_output(options, task, source, policy)
        rendering = Rendering(job.watch(source) if job.watch else source, options)
        first: list[IndexedImage] = []

        def tallied() -> Iterator[IndexedImage]:
            for one in rendering.images():
                tally.add(one)
                first[:] = first or [one]
                yield one

        content = stack.enter_context(rendering.encode(tallied()))
        if task.preview:
            original: Picture = next(rendering.painter.originals())
            comparison = compare(original, first[0])

        palette, size = tally.palette(), content.tell()
        record = Record(task.input, task.output, "ok", len(palette), source.file_size, size)
        record = record._replace(
            palette=palette, history=rendering.painter.history, comparison=comparison
        )
        palettes = _encoded_palettes(palette, job.palette_files)
        if policy.skip_if_larger and size >= source.file_size:
            record = _leave_original(record, task, image)
        else:
            _write(task, task.output, content, durable=policy.in_place)
    for path, encoded in palettes:
        files.write_file(job.located(path), encoded)
    if dates and record.output and files.identity(record.output):
        os.utime(record.output, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    return record


def _for_output(options: Options, task: Task, source: Source, policy: Policy) -> Options:
    if not policy.in_place:
        return for_format(options, task.format or default_format(source))
    if source.format not in OUTPUT_FORMATS:
        raise QuantizeError(f"{source.format.upper()} cannot be rewritten in place with a palette")
    if OUTPUT_FORMATS[source.format].alpha == "none" and not options.background:
        if any((picture.pixels >> 24).min() < 255 for picture in source.pictures()):
            raise QuantizeError(f"in place, a {source.format.upper()} would lose its transparency")
    return options._replace(format=source.format)


def _encoded_palettes(palette: Palette, paths: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """Made before the image is written, so that a format's refusal leaves everything as it was."""
    return [(path, palette.to_bytes(path=path)) for path in paths]


def _leave_original(record: Record, task: Task, image: ImageLike) -> Record:
    output = None
    if task.mirrored:
        output = task.copy
        with Path(task.input).open("rb") as original:
            _write(task, output, original)
    elif task.output == STANDARD_STREAM:  # a pipeline still needs its picture
        output = task.output
        _write(
            task, output, image if isinstance(image, io.BytesIO) else Path(task.input).read_bytes()
        )
    return record._replace(
        output=output,
        status="skipped",
        colors=None,
        output_bytes=record.input_bytes,
        reason="the result would be larger",
        comparison=None,
    )


def _write(task: Task, path: str, content: bytes | BinaryIO, durable: bool = False) -> None:
    if path == STANDARD_STREAM:
        with about("standard output"):
            files.copy(content, sys.stdout.buffer)
        return
    if task.mirrored:
        with about(path):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
    files.write_file(path, content, durable)


def _size(path: str) -> int | None:
    return os.path.getsize(path) if os.path.isfile(path) else None
