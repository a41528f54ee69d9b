"""Preparing the slides of a PPTX file: their order of reading, their charts, and what is hidden."""

import re
from collections.abc import Callable
from functools import cache, partial

from lxml import etree

from siftwell.extraction.office.charts import chart_pieces
from siftwell.extraction.office.findings import Findings
from siftwell.extraction.office.marks import NEW_SLIDE, Style, font_style, marked
from siftwell.extraction.office.reading_order import Box, in_reading_order
from siftwell.extraction.package import attribute, linked_part, local_name, related, xml_tree
from siftwell.extraction.tree import Element, text_of

_NOTES = re.compile(r"ppt/notesSlides/[^/]+\.xml")
_LAYOUT = re.compile(r"ppt/slideLayouts/(?:_rels/)?(\w+\.xml)(?:\.rels)?")
_HIDDEN = etree.XPath("*[*/*[@hidden='1']]")
_RIGHT_TO_LEFT = etree.XPath("*[*/*/*[@rtl='1']]")
_MARK_SIGNS = [re.compile(sign) for sign in (rb'baseline="[^0]', rb'latin typeface="(?i:symbol|wingdings)')]
_SLIDE_NUMBER = re.compile(rb'<a:fld [^<>]*type="slidenum"[^<>/]*>.{0,2000}?</a:fld>', re.DOTALL)
_TITLES = ("title", "ctrTitle")
_TEXT_BOX = (
    '<sp xmlns="{}" xmlns:a="{}"><nvSpPr><cNvPr id="0" name=""/><cNvSpPr/><nvPr/></nvSpPr><spPr/>'
    "<txBody><a:bodyPr/><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp>"
)

_Extent = tuple[float, ...]  # left, top, width and height


def mark_slides(parts: dict[str, bytes], findings: Findings) -> None:
    @cache
    def placeholders(name: str, is_layout: bool = True) -> dict[str, _Extent]:
        """Where a layout or its master puts each, by index and by type."""
        extents: dict[str, _Extent] = {}
        for master in related(parts, name, "slideMaster").values() if is_layout else ():
            extents |= placeholders(master, False)
        for shape in xml_tree(parts.get(name)).iter("{*}sp"):
            if (keys := _placeholder_keys(shape)) and (extent := _extent(shape) or extents.get(keys[1])):
                extents |= dict.fromkeys(keys, extent)
        return extents

    slides = related(parts, "ppt/presentation.xml")
    listed = xml_tree(parts["ppt/presentation.xml"]).iterfind("{*}sldIdLst/{*}sldId")
    hidden, layouts = [], set()
    for number, name in enumerate(dict.fromkeys(linked_part(entry, slides) for entry in listed), 1):
        root = xml_tree(parts.get(name))
        if (shapes := root.find("{*}cSld/{*}spTree")) is None:
            continue
        if root.get("show") in ("0", "false"):  # it stays as an empty slide, so that the others keep their numbers
            hidden.append(str(number))
            shapes.clear()
            parts.pop("{}/_rels/{}.rels".format(*name.rsplit("/", 1)), None)
        if _has_marks(parts[name]):
            _mark_runs(root)
        layouts.add(layout := next(iter(related(parts, name, "slideLayout").values()), ""))
        _arrange(shapes, partial(placeholders, layout))
        for chart in list(shapes.iter("{*}chart")):
            frame = next(chart.iterancestors("{*}graphicFrame"), chart)
            pieces = chart_pieces(xml_tree(parts.get(linked_part(chart, related(parts, name)))))
            if pieces and (group := frame.getparent()) is not None:
                group.replace(frame, _text_box(shapes, findings.mark_for(pieces)))
        shapes.insert(0, _text_box(shapes, NEW_SLIDE))
        parts[name] = etree.tostring(root)
    findings.note_hidden("slides", hidden)
    for name in [
        name for name in parts if _LAYOUT.match(name) and _LAYOUT.sub(r"ppt/slideLayouts/\1", name) not in layouts
    ]:
        del parts[name]  # most are never used, and packing them again takes time
    for name in filter(_NOTES.fullmatch, list(parts)):
        parts[name] = _SLIDE_NUMBER.sub(b"", parts[name])
        if _has_marks(parts[name]):
            _mark_runs(root := xml_tree(parts[name]))
            parts[name] = etree.tostring(root)


def _has_marks(part: bytes) -> bool:
    return any(sign.search(part) for sign in _MARK_SIGNS)


def _text_box(shapes: Element, text: str) -> Element:
    space = etree.QName(shapes).namespace or ""
    return etree.fromstring(_TEXT_BOX.format(space, space.replace("presentationml", "drawingml"), text))


def _mark_runs(root: Element) -> None:
    for run in root.iter("{*}r"):
        properties, text = run.find("{*}rPr"), run.find("{*}t")
        if properties is not None and text is not None and text.text:
            shift = properties.get("baseline", "0").rstrip("%")
            position: Style | None = None if shift == "0" else "lowered" if shift.startswith("-") else "raised"
            text.text = marked(text.text, font_style(attribute(properties.find("{*}latin"), "typeface")), position)


def _arrange(group: Element, inherited: Callable[[], dict[str, _Extent]]) -> None:
    """A title is read first, wherever it lies, and shapes with no known place last."""
    for hidden in _HIDDEN(group):
        group.remove(hidden)
    titles, others = [], []
    for shape in group:
        if (text := text_of(shape).strip()) or local_name(shape) == "graphicFrame":
            if local_name(shape) == "grpSp":
                _arrange(shape, inherited)
            keys = _placeholder_keys(shape)
            if keys and keys[1] in _TITLES:
                titles.append(shape)
            else:
                others.append((shape, text, keys))
    boxes = [
        Box(shape, text, *extent)
        for shape, text, keys in (others if len(others) > 1 else ())
        if (extent := _extent(shape) or next(filter(None, map(inherited().get, keys)), None))
    ]
    is_right_to_left = len(boxes) > 1 and 2 * len(_RIGHT_TO_LEFT(group)) > len(boxes)
    for shape in reversed([*titles, *in_reading_order(boxes, is_right_to_left)]):
        group.insert(0, shape)


def _placeholder_keys(shape: Element) -> tuple[str, ...]:
    found = next(shape[0].iter("{*}ph"), None) if len(shape) else None
    return () if found is None else (found.get("idx", "0"), found.get("type", "body"))


def _extent(shape: Element) -> _Extent | None:
    if local_name(shape) == "AlternateContent":  # as around a box with a formula
        shape = next(shape.iterfind("*/*"), shape)
    frame = next(shape.iter("{*}xfrm"), ())
    stated = {key: value for part in frame[:2] for key, value in part.items()}
    try:
        return tuple(float(stated[key]) for key in ("x", "y", "cx", "cy"))
    except (KeyError, ValueError):
        return None
