"""The page that compares each image with its result."""

from collections.abc import Iterator

from quantize.batch.work import Record
from quantize.report.page import escaped, page
from quantize.text import counted, size_change

MOST_PICTURES = 40
MOST_ROWS = 5000


class BeforeAfter:
    def __init__(self) -> None:
        self.sections: list[str] = []
        self.rows: list[str] = []
        self.count = 0

    def add(self, record: Record) -> None:
        self.count += 1
        if record.comparison:
            self.sections.append("".join(_comparison(record)))
        if len(self.rows) < MOST_ROWS:
            note = record.error or record.reason or _outcome(record)
            self.rows.append(
                f'<tr class="{record.status}"><td>{escaped(record.input)}</td>'
                f"<td>{record.status}</td><td>{escaped(note)}</td></tr>"
            )

    def to_html(self, summary: str) -> bytes:
        table = (
            f'<section><p class="lead">{counted(self.count, "file")}: {len(self.sections)} shown'
            f' above, {len(self.rows):,} listed here.</p><table class="files">'
            f"<tr><th>File</th><th>Status</th><th>Result</th></tr>{''.join(self.rows)}</table></section>"
        )
        needs_table = self.count > 1 or not self.sections
        return page("Before and after", summary, [*self.sections, table * needs_table])


def _outcome(record: Record) -> str:
    sizes = size_change(record.input_bytes or 0, record.output_bytes or 0)
    return f"{counted(record.colors or 0, 'colour')}, {sizes}"


def _comparison(record: Record) -> Iterator[str]:
    assert record.comparison and record.palette
    before, after, (width, height), shown_width = record.comparison
    reduced = f", shown at {shown_width / width:.0%}" if shown_width < width else ""
    yield f"""<section><h2>{escaped(record.input)}</h2>
<p class="lead">{_outcome(record)} · {width}×{height}{reduced}</p>
<div class="stage compare"><img alt="before" src="{before}">
<img class="over" alt="after" src="{after}"><span>before</span><span>after</span>
<input type="range" step="0.1" value="50" aria-label="Where before meets after"></div>
<div class="chips">"""
    for code in record.palette.hex:
        yield f'<button data-copy="{code}" title="{code}" style="background:{code}"></button>'
    yield "</div></section>\n"
