"""The frame of a self-contained HTML page."""

import html
from collections.abc import Iterable
from pathlib import Path

from quantize.text import printable

ASSETS = Path(__file__).parent
NOTHING_FROM_OUTSIDE = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def escaped(text: object) -> str:
    return html.escape(printable(text))


def page(title: str, lead: str, sections: Iterable[str]) -> bytes:
    """`title` and `lead` are text; `sections` are markup."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{NOTHING_FROM_OUTSIDE}">
<title>{escaped(title)}</title>
<style>{(ASSETS / "page.css").read_text("utf-8")}</style>
</head>
<body>
<h1>{escaped(title)}</h1>
<p class="lead">{escaped(lead)}</p>
{"".join(sections)}
<div id="toast" role="status"></div>
<script>{(ASSETS / "page.js").read_text("utf-8")}</script>
</body>
</html>
""".encode()
