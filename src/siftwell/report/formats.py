"""The formats of a report. The heavier writers are imported only when asked for."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from siftwell.errors import InputError
from siftwell.records.report import Report
from siftwell.report.layout import Excerpt, Layout, layout_of
from siftwell.report.spreadsheets import Sheet, csv_text, report_xlsx, table_rows, xlsx_bytes
from siftwell.report.tabulation import plain_node
from siftwell.report.terminal import plain_text, table_text

Format = Literal["text", "markdown", "json", "html", "docx", "csv", "xlsx", "bibtex", "csl-json"]

FILE_TYPES: dict[Format, tuple[str, str]] = {
    "text": (".txt", "text/plain"),
    "markdown": (".md", "text/markdown"),
    "csl-json": (".csl.json", "application/vnd.citationstyles.csl+json"),  # before ".json", which it ends with
    "json": (".json", "application/json"),
    "html": (".html", "text/html"),
    "docx": (".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    "csv": (".csv", "text/csv"),
    "xlsx": (".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "bibtex": (".bib", "application/x-bibtex"),
}
"""Each format's suffix and media type."""

# JSON lets these stand raw, but a terminal obeys some, and UTF-8 cannot carry a lone surrogate.
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def render(report: Report, format: str = "text") -> str:
    """The report in any format but DOCX and XLSX. The text ends with a newline."""
    match format:
        case "json":
            return json_text(report.to_dict())
        case "bibtex" | "csl-json":
            from siftwell.report.bibliography import bibtex_text, csl_items

            return bibtex_text(report) if format == "bibtex" else json_text(csl_items(report))
        case "csv":
            return csv_text(table_rows(report))
        case "docx" | "xlsx":
            advice = f"Write it to a file, as with `siftwell show RUN --output report.{format}`."
            raise InputError(f"{format.upper()} is not text. {advice}")
    return render_layout(layout_of(report), format)


def render_layout(layout: Layout, format: str) -> str:
    match format:
        case "text":
            return plain_text(layout)
        case "markdown":
            from siftwell.report.markdown import markdown_text

            return markdown_text(layout)
        case "html":
            from siftwell.report.html import html_text

            return html_text(layout)
    raise InputError(f"Unknown format {format!r}. Choose one of: {', '.join(get_args(Format))}.")


def render_bytes(report: Report, format: str) -> bytes:
    """The report in any format, as the content of a file."""
    if format == "docx":
        from siftwell.report.word import docx_bytes

        return docx_bytes(layout_of(report), report.created)
    return report_xlsx(report) if format == "xlsx" else _encoded(render(report, format), format)


def grid_bytes(columns: Sequence[str], rows: Sheet, format: str) -> bytes:
    """Bare rows, as text, Markdown, CSV or XLSX."""
    from siftwell.report.markdown import excerpt_markdown

    if format == "xlsx":
        return xlsx_bytes({"Table": [columns, *rows]})
    if format == "csv":
        return _encoded(csv_text([columns, *rows]), format)
    table = plain_node(columns, [[str(field) for field in row] for row in rows])
    return (table_text(table) if format == "text" else excerpt_markdown(Excerpt((table,))) + "\n").encode()


def _encoded(text: str, format: str) -> bytes:
    """Without the mark at its start, Excel reads a CSV file in the system's old code page."""
    return text.encode("utf-8-sig" if format == "csv" and not text.isascii() else "utf-8")


def format_for(path: Path) -> Format:
    """The format that a file's name asks for."""
    for format, (suffix, _) in FILE_TYPES.items():
        if path.name.lower().endswith(suffix):
            return format
    raise InputError(f"The name {path} does not say which format to write. Add --format.")


def json_text(value: object, indent: int | None = 2) -> str:
    """JSON that is safe to print, ending with a newline. With no indent it is one line."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"
