"""One image of a batch, from its file to its record. This is what runs on a worker."""

import io
import os
import sys
import time
from pathlib import Path
from typing import BinaryIO

from quantize import files
from quantize.batch.discover import STANDARD_STREAM
from quantize.batch.plan import UP_TO_DATE, SkipError, Task
from quantize.batch.run import (
    Job,
    Record,
    change_to,
    display_name,
    failure,
    readable,
    save_palettes,
)
from quantize.decode.source import ImageLike, default_format, open_source
from quantize.errors import UnreachableError, about
from quantize.options.checks import check_format, check_source
from quantize.options.resolve import OutputOptions, decode_options, output_options, pipeline_options
from quantize.pipeline.outcome import QuantizedFile
from quantize.pipeline.quantizer import quantized

TOO_LARGE = "the result would be larger"


def convert(job: Job, task: Task) -> Record:
    start = time.perf_counter()
    here = task._replace(input=job.located(task.input), output=job.located(task.output))
    here = here._replace(palette_files=tuple(map(job.located, task.palette_files)))
    try:
        record = _convert(job, here)
    except SkipError as skip:
        if here.palette_files:
            from quantize.decode.palettes import load_palette

            palette = load_palette(here.output).named_after(job.given.get("palette"))
            save_palettes(palette, here.palette_files, dry_run="check" in job.given)
        sizes = files.size(here.input), files.size(here.output)
        return Record(task.input, task.output, "skipped", None, *sizes, reason=str(skip))
    output = record.output and (task.output if record.output == here.output else task.copy)
    return record._replace(input=task.input, output=output, seconds=time.perf_counter() - start)


def _convert(job: Job, task: Task) -> Record:
    if task.skip:
        raise SkipError(task.skip)
    options, image = output_options(job.given), readable(task.input)
    dates = os.stat(task.input) if options.keep_dates else None
    task = task._replace(over=files.stamp(task.input)) if options.in_place else task
    try:
        result, input_bytes = _quantized(job, task, image)
    except UnreachableError as error:
        if not options.skip_if_larger:
            raise
        record = failure(task.input, error.naming(display_name(task.input)))
        record = _leave_original(record, task, image, options)
    else:  # the input is closed by now, or Windows would refuse to replace it
        with result.content:
            record = _deliver(job, task, image, result, input_bytes)
    if dates and record.output and files.identity(record.output) and not options.check:
        os.utime(record.output, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    return record


def _quantized(job: Job, task: Task, image: ImageLike) -> tuple[QuantizedFile, int]:
    """With the size of the input."""
    given, names, inventory = job.given, (task.input, task.output), None
    if output_options(given).in_place:
        from quantize.batch import in_place

        given, inventory = in_place.settle(task.input, given)
    with open_source([*map(job.located, task.frames)] or image, decode_options(given)) as source:
        format = source.format if inventory else task.format or default_format(source)
        check_format(given, format, source.kind)
        check_source(given, source, format, *names)
        source = in_place.with_stored_colors(source, inventory) if inventory else source
        source = job.watch(source) if job.watch else source
        outcome = quantized(source, pipeline_options(given, format, *names))
        return outcome.to_file(with_score=task.preview), source.file_size


def _deliver(
    job: Job, task: Task, image: ImageLike, result: QuantizedFile, input_bytes: int
) -> Record:
    (content, palette, first, score, reduced_to), options = result, output_options(job.given)
    record = Record(task.input, task.output, "skipped", None, input_bytes, content.tell())
    record = record._replace(palette=palette, history=first.history, reduced_to=reduced_to)
    save_palettes(palette, task.palette_files, dry_run=True)  # a refusal leaves all as it was
    if options.skip_if_larger and content.tell() >= input_bytes:
        record = _leave_original(record._replace(reason=TOO_LARGE), task, image, options)
    elif task.doubtful and _holds(task.output, content):
        record = record._replace(reason=UP_TO_DATE)
    else:
        preview = job.preview(first.original, first.image) if job.preview and task.preview else None
        record = record._replace(status="ok", colors=len(palette), score=score, preview=preview)
        record = _write(record, task, task.output, content, options)
    save_palettes(palette, task.palette_files, dry_run=options.check)
    return record


def _leave_original(record: Record, task: Task, image: ImageLike, options: OutputOptions) -> Record:
    record = record._replace(output=None, output_bytes=record.input_bytes)
    if not task.mirrored and task.output != STANDARD_STREAM:  # a pipeline still needs its picture
        return record
    from quantize.decode.metadata import holds_location

    output = task.copy if task.mirrored else task.output
    with image if isinstance(image, io.BytesIO) else Path(task.input).open("rb") as original:
        if task.doubtful and _holds(output, original):
            return record._replace(output=output)
        location = original.seekable() and holds_location(original)
        record = record._replace(output=output, location=location)
        return _write(record, task, output, original, options)


def _holds(path: str, content: BinaryIO) -> bool:
    if not files.identity(path):
        return False
    content.seek(0)
    with Path(path).open("rb") as file:
        while piece := content.read(files.COPY_BYTES):
            if piece != file.read(len(piece)):
                return False
        return not file.read(1)


def _write(
    record: Record, task: Task, path: str, content: BinaryIO, options: OutputOptions
) -> Record:
    if options.check:
        if Path(path).parent.exists():
            files.check_writable(path)
        return record._replace(would=change_to(path))
    if path == STANDARD_STREAM:
        with about("standard output"):
            files.copy(content, sys.stdout.buffer)
        return record
    if task.mirrored:
        files.make_folder_of(path)
    files.write_file(path, content, task.over, task.fresh)
    return record
