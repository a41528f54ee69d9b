"""Preparing the text of a DOCX file: its marks, its numbers, and what it embeds."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from siftwell.errors import ReadError
from siftwell.extraction.draft import Piece
from siftwell.extraction.embedded import read_embedded
from siftwell.extraction.office.charts import chart_pieces
from siftwell.extraction.office.findings import Findings
from siftwell.extraction.office.marks import CODE_LINE, Style, font_style, marked
from siftwell.extraction.package import attribute, linked_part, local_name, markup_parts, related, remove, xml_tree
from siftwell.extraction.tree import Element

_WORD_TEXT = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|^macro")
_SIGNS = ("vanish", "dstrike", "vertAlign", "position", "sym", "noBreakHyphen", "ruby", "ffData")
_OFF = ("0", "false", "off")
_POSITIONS: dict[str | None, Style] = {"superscript": "raised", "subscript": "lowered"}
_STRUCTURE = (":del ", ":del/", ":moveFrom ", "altChunk", ":chart ")

_Look = dict[str, str | None]  # those properties of a run that change what it says


def mark_word(parts: dict[str, bytes], findings: Findings, package: bytes) -> None:
    styles = {attribute(style, "styleId"): style for style in xml_tree(parts.get("word/styles.xml")).iter("{*}style")}
    names = {key: (attribute(style.find("{*}name"), "val") or "").lower() for key, style in styles.items()}
    lineages = {key: list(_lineage(style, styles)) for key, style in styles.items()}
    own = {style: _look(style.find("{*}rPr")) for style in styles.values()}
    looks = {key: {k: v for base in reversed(line) for k, v in own[base].items()} for key, line in lineages.items()}
    looks |= {key: {"vanish": "on"} for key, name in names.items() if name.startswith(("toc ", "table of figures"))}
    telling = {key for key, look in looks.items() if look.keys() - {"rFonts"} or font_style(look.get("rFonts"))}
    code_styles = {key for key, name in names.items() if _CODE_STYLE.search(name)}
    levels = _unlinked_levels(parts.get("word/numbering.xml", b""), lineages)
    if b"decimalZero" in parts.get("word/numbering.xml", b""):
        parts["word/numbering.xml"] = _with_zeros(xml_tree(parts["word/numbering.xml"]))
    words = [*_SIGNS, *_STRUCTURE, "ymbol", "ingdings", *(f'"{key}"' for key in telling | code_styles | set(levels))]
    for part in filter(_WORD_TEXT.fullmatch, list(parts)):
        if not any(word.encode() in parts[part] for word in words):
            continue
        root = xml_tree(parts[part])
        space = str(root.tag)[: -len(local_name(root))]
        if not space:
            continue
        _accept_deletions(root, space)
        _number_by_style(root, space, levels)
        _embed(root, space, parts, related(parts, part), findings, package)
        for run in dict.fromkeys(_runs_to_mark(root, space, telling)):
            used = next(run.iterancestors(f"{space}p"), run).find(f"{space}pPr/{space}pStyle")
            _mark_run(run, space, {} if used is None else looks.get(used.get(f"{space}val"), {}), looks)
        for used in list(root.iter(f"{space}pStyle")) if code_styles else ():
            if used.get(f"{space}val") in code_styles:
                for paragraph in islice(used.iterancestors(f"{space}p"), 1):
                    etree.SubElement(etree.SubElement(paragraph, f"{space}r"), f"{space}t").text = CODE_LINE
        parts[part] = etree.tostring(root)


def _accept_deletions(root: Element, space: str) -> None:
    """A paragraph whose end is deleted runs into the next, and has no number of its own."""
    for sign in list(root.iter(f"{space}del", f"{space}moveFrom")):
        owners = list(islice(sign.iterancestors(), 3))
        path = [local_name(owner) for owner in owners]
        if path[:2] == ["trPr", "tr"]:
            remove(owners[1])
        elif path == ["rPr", "pPr", "p"]:
            paragraph = owners[2]
            gone = (f"{space}pPr", f"{space}del", f"{space}moveFrom")
            kept = [
                child
                for child in paragraph
                if child.tag not in gone and next(child.iter(f"{space}r"), None) is not None
            ]
            following = next(paragraph.itersiblings(f"{space}p", f"{space}tbl"), None)
            if kept and (following is None or local_name(following) != "p"):
                continue
            if following is not None:
                start = int(following.find(f"{space}pPr") is not None)
                following[start:start] = kept
            remove(paragraph)


def _unlinked_levels(numbering: bytes, lineages: dict[str | None, list[Element]]) -> dict[str | None, tuple[str, str]]:
    """The list and level of each style that states its level itself. anydoc heeds only the level that names a style."""
    own = {line[0]: list(line[0].iterfind("{*}pPr/{*}numPr/*")) for line in lineages.values()}
    levels = {}
    for key, line in lineages.items():
        stated = {local_name(part): attribute(part, "val") or "0" for base in reversed(line) for part in own[base]}
        level = stated.get("numId", "0"), stated.get("ilvl", "0")
        if "0" not in level and f'pStyle w:val="{key}"'.encode() not in numbering:
            levels[key] = level
    return levels


def _with_zeros(numbering: Element) -> bytes:
    """As in "Section 1.01", which anydoc would make 1.1."""
    for level in numbering.iter("{*}lvl"):
        depth, owner = attribute(level, "ilvl") or "", level.getparent()
        if attribute(level.find("{*}numFmt"), "val") == "decimalZero" and depth.isdecimal() and owner is not None:
            field = f"%{int(depth) + 1}"
            for label in owner.iter("{*}lvlText"):
                for key, text in label.items():
                    label.set(key, text.replace(field, marked(field, "padded")))
    return etree.tostring(numbering)


def _number_by_style(root: Element, space: str, levels: dict[str | None, tuple[str, str]]) -> None:
    for used in list(root.iter(f"{space}pStyle")) if levels else ():
        if (level := levels.get(used.get(f"{space}val"))) and (properties := used.getparent()) is not None:
            if (numbering := properties.find(f"{space}numPr")) is None:
                numbering = etree.SubElement(properties, f"{space}numPr")
            for name, value in zip(("numId", "ilvl"), level, strict=True):
                if numbering.find(space + name) is None:
                    etree.SubElement(numbering, space + name).set(f"{space}val", value)


def _embed(
    root: Element, space: str, parts: dict[str, bytes], links: dict[str, str], findings: Findings, package: bytes
) -> None:
    """Charts, and bodies of another format that Word merges in when it opens the file."""

    def insert(after: Element, pieces: list[Piece]) -> None:
        after.addnext(paragraph := etree.Element(f"{space}p"))
        etree.SubElement(etree.SubElement(paragraph, f"{space}r"), f"{space}t").text = findings.mark_for(pieces)

    for chart in reversed(root.findall(".//{*}graphicData/{*}chart")):
        if pieces := chart_pieces(xml_tree(parts.get(linked_part(chart, links)))):
            insert(next(chart.iterancestors(f"{space}p"), chart), pieces)
            remove(next(chart.iterancestors(f"{space}drawing"), chart))
    chunks = {linked_part(chunk, links): chunk for chunk in root.iter(f"{space}altChunk")}
    bodies = markup_parts(package, only=chunks) if chunks else {}
    for name, chunk in chunks.items():
        try:
            if name not in bodies:
                raise ReadError("it is missing")
            draft = read_embedded(bodies[name], name)
            insert(chunk, draft.pieces)
            findings.notes += draft.notes if draft.confidence == 1 else []
        except ReadError as error:
            findings.notes.append(f"an embedded body is not read: {error}")


def _runs_to_mark(root: Element, space: str, telling_styles: set[str | None]) -> Iterator[Element]:
    """They are few, so they are found by their signs."""
    value, font = f"{space}val", f"{space}ascii"
    for style in root.iter(f"{space}pStyle"):
        if style.get(value) in telling_styles:
            for paragraph in islice(style.iterancestors(f"{space}p"), 1):
                yield from paragraph.iter(f"{space}r")
    signs = [
        *root.iter(*(space + name for name in _SIGNS)),
        *(used for used in root.iter(f"{space}rStyle") if used.get(value) in telling_styles),
        *(used for used in root.iter(f"{space}rFonts") if font_style(used.get(font))),
    ]
    for sign in signs:
        yield from islice(sign.iterancestors(f"{space}r"), 1)


def _look(properties: Element | None) -> _Look:
    look: _Look = {}
    for child in () if properties is None else properties:
        name = local_name(child)
        if name in ("vanish", "dstrike", "vertAlign", "position", "rStyle"):
            look[name] = attribute(child, "val") or "on"
        elif name == "rFonts" and (font := attribute(child, "ascii")):
            look[name] = font
    return look


def _lineage(style: Element | None, styles: dict[str | None, Element]) -> Iterator[Element]:
    """A style, then those on which it is based."""
    for _ in range(20):
        if style is None:
            return
        yield style
        style = styles.get(attribute(style.find("{*}basedOn"), "val") or "")


def _mark_run(run: Element, space: str, of_paragraph: _Look, looks: dict[str | None, _Look]) -> None:
    look = of_paragraph
    for child in run:
        name = str(child.tag)[len(space) :]
        if name == "rPr" and (own := _look(child)):
            look = look | looks.get(own.get("rStyle") or "", {}) | own
        elif name == "sym":
            font, code = attribute(child, "font"), attribute(child, "char") or ""
            sign = chr(int(code, 16)) if re.fullmatch(r"(?i)00[2-9a-f][\da-f]|[1-9a-cf][\da-e][\da-f]{2}", code) else ""
            child.clear()
            child.tag, child.text, name = f"{space}t", marked(sign, font_style(font)), "t"
        elif name in ("noBreakHyphen", "ruby"):  # anydoc drops these, and 5-6 would read as 56
            base = "".join(text.text or "" for text in child.iterfind("{*}rubyBase//{*}t"))
            child.clear()
            child.tag, child.text, name = f"{space}t", base if name == "ruby" else "-", "t"
        elif name == "fldChar" and (shown := _form_value(child)):
            child.addprevious(value := etree.Element(f"{space}t"))
            value.text = shown
        if name == "t" and look and child.text:
            is_unseen = any(look.get(key, "off") not in _OFF for key in ("vanish", "dstrike"))
            styles = font_style(look.get("rFonts")), "unseen" if is_unseen else _position(look, child.text)
            child.text = marked(child.text, *styles)


def _position(look: _Look, text: str) -> Style | None:
    """A figure may also be raised by hand, by so many half points."""
    shift = look.get("position") or ""
    is_shifted = shift.isdecimal() and int(shift) >= 5 and len(text) < 4 and text.lstrip("-−").isdecimal()
    return "raised" if is_shifted else _POSITIONS.get(look.get("vertAlign"))


def _form_value(field: Element) -> str:
    """What a check box or a list of choices shows."""
    if (box := field.find("{*}ffData/{*}checkBox")) is not None:
        state = next((found for name in ("checked", "default") for found in box.iterfind(f"{{*}}{name}")), None)
        return "☐" if state is None or attribute(state, "val") in _OFF else "☒"
    entries = [attribute(entry, "val") or "" for entry in field.iterfind("{*}ffData/{*}ddList/{*}listEntry")]
    chosen = attribute(field.find("{*}ffData/{*}ddList/{*}result"), "val") or "0"
    return entries[int(chosen)] if chosen.isdecimal() and int(chosen) < len(entries) else ""
