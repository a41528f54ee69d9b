"""The report as a DOCX file, in Word's own styles, so that a template can restyle it."""

import datetime as dt
import io
from collections.abc import Iterable, Sequence

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from siftwell.report.blocks import Node, Span, citation_spans, columns_in, figure_columns
from siftwell.report.layout import Excerpt, Layout
from siftwell.report.references import Pointer, Reference

_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF])  # the layout has already lost the control characters
_LONGEST_PROPERTY = 255
_GREY, _BLUE, _AMBER = RGBColor(0x5A, 0x64, 0x6E), RGBColor(0x0B, 0x6A, 0x8A), RGBColor(0x8A, 0x5A, 0x00)
_LEVEL_CM = 0.635  # the step of Word's list styles
_STYLES = {"code": "Code", "strong": "Strong", "emphasis": "Emphasis", "aside": "Aside", "warning": "Caution"}


def docx_bytes(layout: Layout, created: dt.datetime) -> bytes:
    document = _blank()
    properties = document.core_properties
    properties.title = layout.question.translate(_NOT_XML)[:_LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = "siftwell"
    properties.comments = ""
    properties.created = properties.modified = created

    _paragraph(document, "Title", [Span(layout.question)])
    sure = layout.headline.tone in ("high", "medium", "plain")
    _paragraph(document, "Normal", [Span(str(layout.headline), "aside" if sure else "warning")])
    if layout.short_answer:
        _paragraph(document, "Short Answer", layout.short_answer)
    _excerpts(document, layout.answer)
    for part in layout.parts:
        _paragraph(document, "Heading 1", [Span(part.heading)])
        _excerpts(document, part.excerpts)
    _listed(document, "Not found", layout.missing)
    if layout.see_also:
        document.add_heading(layout.see_also_heading)
    for pointer in layout.see_also:
        _place(document.add_paragraph(style="List Bullet"), pointer, pointer.preview)
    if layout.references:
        document.add_heading("Sources")
    for reference in layout.references:
        paragraph = document.add_paragraph(f"[{reference.number}]\t", "Bibliography")
        _place(paragraph, reference, reference.details)
        if reference.query:
            _add(paragraph, f"\n{reference.query}", "Code")
        for quote in reference.quotes:
            _add(paragraph, f"\n“{quote}”", "Emphasis")
    for heading, lines in layout.caveats:
        _listed(document, heading, lines)
    _listed(document, "About this report", [f"{name}: {text}" for name, text in layout.facts])

    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _blank() -> Document:
    document = docx.Document()
    styles = document.styles
    styles["Title"].font.size = Pt(20)
    styles.add_style("Short Answer", WD_STYLE_TYPE.PARAGRAPH).font.size = Pt(16)
    origin = styles.add_style("Origin", WD_STYLE_TYPE.PARAGRAPH)
    origin.font.size, origin.font.color.rgb = Pt(9.5), _GREY
    origin.paragraph_format.keep_with_next = True
    origin.paragraph_format.space_before, origin.paragraph_format.space_after = Pt(10), Pt(3)
    for name, kind in (("Source Code", WD_STYLE_TYPE.PARAGRAPH), ("Code", WD_STYLE_TYPE.CHARACTER)):
        font = styles.add_style(name, kind).font
        font.name, font.size = "Consolas", Pt(9.5)
    source = styles.add_style("Bibliography", WD_STYLE_TYPE.PARAGRAPH)
    source.font.size = Pt(10)
    source.paragraph_format.left_indent, source.paragraph_format.first_line_indent = Cm(1), Cm(-1)
    source.paragraph_format.space_after = Pt(4)
    for name, colour in (("Hyperlink", _BLUE), ("Aside", _GREY), ("Caution", _AMBER)):
        styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font.color.rgb = colour
    return document


def _excerpts(document: Document, excerpts: Iterable[Excerpt]) -> None:
    for excerpt in excerpts:
        if origin := excerpt.origin:
            details = f" ({origin.details})" if origin.details else ""
            _paragraph(document, "Origin", [Span(f"From {origin.label}{details}"), *citation_spans(origin.marks)])
        for node in excerpt.nodes:
            _node(document, node, 0)


def _node(document: Document, node: Node, depth: int) -> None:
    level = ("", " 2", " 3")[min(depth, 2)]
    if node.kind == "table":
        _table(document, node)
    elif node.kind == "item":
        # Word would count a list afresh, so the author's own number is written out.
        number = [Span(f"{node.number}\t")] if node.number else []
        _paragraph(document, f"List{level}" if number else f"List Bullet{level}", [*number, *node.spans])
        for child in node.children:
            _node(document, child, depth + 1)
    elif node.kind == "code":
        paragraph = _paragraph(document, "Source Code", [*node.spans, *([Span("\n"), *node.tail] if node.tail else [])])
        paragraph.paragraph_format.left_indent = Cm(_LEVEL_CM * (depth + 1))
    else:
        paragraph = _paragraph(document, "Heading 2" if node.kind == "heading" else "Normal", node.spans)
        paragraph.paragraph_format.left_indent = Cm(_LEVEL_CM * depth) if depth else None


def _table(document: Document, node: Node) -> None:
    rows = [row for row in node.rows if row.kind != "caption"]
    for row in node.rows:
        if row.kind == "caption":
            _paragraph(document, "Caption", row.cells[0])
    if not rows:
        return
    table = document.add_table(0, columns_in(node), "Table Grid")
    figures = figure_columns(node)
    for row in rows:
        cells = table.add_row().cells
        if row.kind == "cut":
            cells[0].merge(cells[-1])
        for at, (cell, spans) in enumerate(zip(cells, row.cells, strict=False)):
            if at in figures:
                cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
            _write(cell.paragraphs[0], spans, bold=row.kind == "header")
    document.add_paragraph().paragraph_format.space_after = Pt(0)


def _listed(document: Document, heading: str, lines: Sequence[str]) -> None:
    if lines:
        document.add_heading(heading)
    for line in lines:
        _paragraph(document, "List Bullet", [Span(line)])


def _place(paragraph: Paragraph, place: Reference | Pointer, details: str = "") -> None:
    _add(paragraph, place.label, link=place.link)
    if details:
        _add(paragraph, f" ({details})", "Aside")
    if place.address != place.label:
        _add(paragraph, f"\n{place.address}", "Aside")


def _paragraph(document: Document, style: str, spans: Sequence[Span]) -> Paragraph:
    paragraph = document.add_paragraph(style=style)
    _write(paragraph, spans)
    return paragraph


def _write(paragraph: Paragraph, spans: Sequence[Span], bold: bool = False) -> None:
    for at, span in enumerate(spans):
        if span.mark and at and not spans[at - 1].mark and spans[at - 1].text != "\n":
            paragraph.add_run(" ")
        run = _add(paragraph, span.text, _STYLES.get(span.style), span.mark.link if span.mark else None)
        if bold:
            run.bold = True
        if span.style == "marked":
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        if span.standing == "contradicted":
            run.font.strike = True


def _add(paragraph: Paragraph, text: str, style: str | None = None, link: str | None = None) -> Run:
    run = paragraph.add_run(text.translate(_NOT_XML), "Hyperlink" if link else style)
    if link:  # python-docx reads hyperlinks, but has no call that writes one
        hyperlink = OxmlElement("w:hyperlink")
        hyperlink.set(qn("r:id"), paragraph.part.relate_to(link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        paragraph.paragraph_format.element.append(hyperlink)
        hyperlink.append(run.element)
    return run
