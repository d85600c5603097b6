"""Records in words."""

from collections import Counter
from collections.abc import Iterator

from quantize.batch.discover import STANDARD_STREAM
from quantize.batch.run import Change, Record, display_name
from quantize.text import byte_size, counted, printable, size_change


def describe(record: Record) -> str:
    name = display_name(record.input)
    if record.status == "skipped":
        return f"{name}: skipped, {record.reason}"
    output = "standard output" if record.output == STANDARD_STREAM else record.output
    return f"{name} -> {output}: {outcome(record)}, {record.seconds:.2f} s"


def outcome(record: Record) -> str:
    sizes = size_change(record.input_bytes or 0, record.output_bytes or 0)
    score = "" if record.score is None else f", score {record.score:.1f}"
    colors = counted(record.colors or 0, "colour")
    colors += record.reduced_to and f", reduced to {record.reduced_to}"
    return record.error or record.reason or f"{colors}, {sizes}{score}"


def describe_change(path: str, change: Change, note: str = "") -> str:
    return printable(f"would {change} {path}{note and ': '}{note}")


def describe_iterations(record: Record) -> Iterator[str]:
    for number, error in enumerate(record.history, start=1):
        yield f"iteration {number}: error {error:.6g}"
    if record.status == "ok" and not record.history:
        yield "no iterations to show: the palette was exact, given or shared"


class Totals:
    def __init__(self, is_check: bool = False) -> None:
        self.is_check = is_check
        self.statuses: Counter[str] = Counter()
        self.before = self.after = 0
        self.exit_status = 0  # the lowest wins: a failure, then a goal, then work that is left
        self.scores: list[float] = []
        self.reasons: Counter[str | None] = Counter()
        self.first_skipped: dict[str | None, Record] = {}
        self.located: list[str] = []

    def add(self, record: Record) -> None:
        self.statuses[record.status] += 1
        self.add_status(record.exit_status)
        if record.score is not None:
            self.scores.append(record.score)
        if record.location:
            self.located.append(display_name(record.input))
        if record.status == "ok":
            self.before += record.input_bytes or 0
            self.after += record.output_bytes or 0
        elif record.status == "skipped":
            self.reasons[record.reason] += 1
            self.first_skipped.setdefault(record.reason, record)

    def add_status(self, status: int) -> None:
        self.exit_status = min(filter(None, (self.exit_status, status)), default=0)

    def notes(self, with_skips: bool) -> Iterator[str]:
        for reason, first in self.first_skipped.items() if with_skips else ():
            others = self.reasons[reason] - 1
            more = f" and {counted(others, 'other')}" if others else ""
            yield describe(first._replace(input=first.input + more))
        was = "would be" if self.is_check else "was"
        for name in self.located:
            yield f"{name} {was} copied as it is, with the location that it holds"

    def describe(self, seconds: float) -> str:
        done, saved = ("to do", "to save") if self.is_check else ("done", "saved")
        parts = [f"{counted(self.statuses['ok'], 'file')} {done}"]
        if self.statuses["skipped"]:
            parts.append(f"{self.statuses['skipped']:,} skipped")
        parts.append(f"{self.statuses['error']:,} failed")
        if self.before:
            parts.append(size_change(self.before, self.after))
        if self.after < self.before:
            parts.append(f"{byte_size(self.before - self.after)} {saved}")
        if self.scores:
            parts.append(self._describe_scores())
        return ", ".join([*parts, f"{seconds:.2f} s"])

    def _describe_scores(self) -> str:
        ends = dict.fromkeys(f"{end(self.scores):.1f}" for end in (min, max))
        is_partial = len(self.scores) < self.statuses["ok"]
        return f"score {' to '.join(ends)}" + f" on {len(self.scores):,} of them" * is_partial
