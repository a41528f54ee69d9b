"""The report as a DOCX file, in Word's own styles, so that a template can restyle it."""

import datetime as dt
import io

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from siftwell.report.outline import Line, Outline, Part, Reference

_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF])  # the outline has already lost the control characters
_LONGEST_PROPERTY = 255
_GREY = RGBColor(0x5A, 0x64, 0x6E)


def docx_bytes(outline: Outline, created: dt.datetime) -> bytes:
    document = _blank()
    properties = document.core_properties
    properties.title = outline.question.translate(_NOT_XML)[:_LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = "siftwell"
    properties.comments = ""
    properties.created = properties.modified = created

    _paragraph(document, outline.question, "Title")
    if outline.notice:
        _paragraph(document, outline.notice, "Quote")
    for line in outline.answer:
        _line(document, line, "Normal")
    for part in outline.parts:
        _part(document, part)
    if outline.references:
        _paragraph(document, "Sources", "Heading 1")
    for reference in outline.references:
        _reference(document, reference)
    facts = Part("About this report", tuple(Line(f"{name}: {text}") for name, text in outline.facts))
    for part in (*outline.caveats, facts):
        _part(document, part)

    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _blank() -> Document:
    document = docx.Document()
    styles = document.styles
    styles["Title"].font.size = Pt(20)
    code = styles.add_style("Source Code", WD_STYLE_TYPE.PARAGRAPH)
    code.font.name, code.font.size = "Consolas", Pt(9.5)
    code.paragraph_format.left_indent = Cm(1)
    source = styles.add_style("Bibliography", WD_STYLE_TYPE.PARAGRAPH)
    source.font.size = Pt(10)
    source.paragraph_format.left_indent, source.paragraph_format.first_line_indent = Cm(1), Cm(-1)
    source.paragraph_format.space_after = Pt(4)
    styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER).font.color.rgb = RGBColor(0x0B, 0x6A, 0x8A)
    styles.add_style("Aside", WD_STYLE_TYPE.CHARACTER).font.color.rgb = _GREY
    return document


def _part(document: Document, part: Part) -> None:
    _paragraph(document, part.heading, "Heading 1")
    for line in part.lines:
        _line(document, line, "List Bullet")


def _line(document: Document, line: Line, style: str) -> None:
    paragraph = _paragraph(document, "", "Source Code" if line.code else style)
    if line.about:
        _add(paragraph, f"{line.about}: ", "Aside")
    _add(paragraph, line.text)
    if line.marks:
        paragraph.add_run("\n" if line.code else " ")
    for mark in line.marks:
        _add(paragraph, f"[{mark.number}]", link=mark.link)
    if line.remark:
        _add(paragraph, f" ({line.remark})", "Aside")
    for item in line.under:
        _line(document, item, "List Bullet 2")


def _reference(document: Document, reference: Reference) -> None:
    paragraph = _paragraph(document, f"[{reference.number}]\t", "Bibliography")
    _add(paragraph, reference.label, link=reference.link)
    if reference.details:
        _add(paragraph, f" ({reference.details})", "Aside")
    if reference.address != reference.label:
        _add(paragraph, f"\n{reference.address}", "Aside")
    for quote in reference.quotes:
        _add(paragraph, f"\n“{quote}”", "Emphasis")


def _paragraph(document: Document, text: str, style: str) -> Paragraph:
    return document.add_paragraph(text.translate(_NOT_XML), style)


def _add(paragraph: Paragraph, text: str, style: str | None = None, link: str | None = None) -> None:
    run = paragraph.add_run(text.translate(_NOT_XML), "Hyperlink" if link else style)
    if link:  # python-docx reads hyperlinks, but has no call that writes one
        hyperlink = OxmlElement("w:hyperlink")
        hyperlink.set(qn("r:id"), paragraph.part.relate_to(link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        paragraph.paragraph_format.element.append(hyperlink)
        hyperlink.append(run.element)
