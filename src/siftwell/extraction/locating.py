"""The part of a document that a reader asks for, and its outline."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from urllib.parse import unquote

from siftwell.errors import InputError
from siftwell.extraction.sections import DocumentSection, section_at, sections_of, with_subsections
from siftwell.records.documents import Document

HEADING_BREAK = " > "

_SHORT_SECTION = 4000  # characters; up to here a place's section comes with its subsections
_LONG_SECTION = 8000  # of a longer one, only the stretch around the place is given


@dataclass(frozen=True)
class Locator:
    """At most one is given."""

    offset: int | None = None
    anchor: str | None = None
    page: int | None = None
    line: int | None = None
    section: str | None = None  # a heading, or several joined by HEADING_BREAK

    def __post_init__(self) -> None:
        if len(self.given) > 1:
            raise InputError(f"Name the place in one way, and not by both {' and '.join(self.given[:2])}.")

    @staticmethod
    def of_fragment(fragment: str) -> "Locator":
        """Of what follows the `#` of an address."""
        anchor = fragment.partition(":~:")[0]
        number = re.fullmatch(r"page=([0-9]{1,9})|offset=([0-9]{1,9})|line=([0-9]{1,9})", anchor)
        if not number:
            return Locator(anchor=anchor or None)
        page, offset, line = (int(digits) if digits else None for digits in number.groups())
        return Locator(offset, None, page, line)

    @property
    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) not in (None, "")]


@dataclass(frozen=True)
class Extent:
    """`text[offset:end]` of a document, and where it begins."""

    offset: int
    end: int
    section: str | None = None
    anchor: str | None = None
    page: int | None = None
    line: int | None = None
    depth: int = 0  # the headings that it stands under, with its own


def locate(document: Document, locator: Locator) -> Extent:
    """The section at the place, or the page; with no place, all the text. Raises InputError if it is not there."""
    if not locator.given:
        return Extent(0, len(document.text))
    if locator.page is not None:
        return _page(document, locator.page)
    name = _bare(locator.anchor or locator.section or "")
    if name and (definition := _definition(document, name)):
        return definition
    sections = sections_of(document)
    if locator.section:
        return _extent(document, with_subsections(sections, _headed(document, sections, locator.section)))
    offset = _offset_of(document, locator)
    at = section_at(sections, offset)
    whole = with_subsections(sections, at)
    is_named = locator.anchor is not None and sections[at].anchor == _bare(locator.anchor)
    if is_named or whole[-1].end - whole[0].start <= _SHORT_SECTION:
        return _extent(document, whole)
    own = _extent(document, whole[:1])
    return own if own.end - own.offset <= _LONG_SECTION else _around(offset, sections[at], own)


def outline_of(document: Document, within: Extent) -> list[Extent]:
    """Each heading with all that lies under it; for a document without headings, its definitions or its pages."""
    sections = sections_of(document)
    headed = [
        at
        for at, section in enumerate(sections)
        if section.has_own_heading and within.offset <= section.start < within.end
    ]
    if headed:
        return [_extent(document, with_subsections(sections, at)) for at in headed]
    if definitions := [extent for extent in _definitions(document) if within.offset <= extent.offset < within.end]:
        return definitions
    pages: dict[int, Extent] = {}
    for block in document.blocks:
        if block.page and within.offset <= block.start < within.end:
            start = pages[block.page].offset if block.page in pages else block.start
            pages[block.page] = Extent(start, block.end, page=block.page, depth=1)
    return list(pages.values())


def _definitions(document: Document) -> list[Extent]:
    """Of source code. A class reaches to the end of its last method."""
    if any(block.kind != "code" for block in document.blocks):
        return []
    found: list[Extent] = []
    outer = 0
    for block in document.blocks:
        if block.anchor:
            is_member = bool(found) and block.anchor.startswith(f"{found[outer].anchor}.")
            if is_member:
                found[outer] = replace(found[outer], end=block.end)
            else:
                outer = len(found)
            found.append(Extent(block.start, block.end, anchor=block.anchor, line=block.line, depth=1 + is_member))
    return found


def _definition(document: Document, name: str) -> Extent | None:
    """A method may be named without its class."""
    named = [extent for extent in _definitions(document) if f".{extent.anchor}".endswith(f".{name}")]
    return min(named, key=lambda extent: extent.anchor != name, default=None)


def _around(offset: int, section: DocumentSection, whole: Extent) -> Extent:
    """Whole blocks, where they are short enough."""
    if not section.body:
        return whole
    earliest, latest = max(whole.offset, offset - _SHORT_SECTION // 4), min(whole.end, offset + _SHORT_SECTION)
    first = next((block for block in section.body if earliest <= block.start <= offset), None)
    start = whole.offset if earliest == whole.offset else first.start if first else offset
    end = max(
        (block.end for block in section.body if offset + _SHORT_SECTION // 2 < block.end <= latest), default=latest
    )
    if start == whole.offset:
        return replace(whole, end=end)
    opening = next((block for block in section.body if block.end > start), section.body[-1])
    return replace(whole, offset=start, end=end, page=opening.page, line=opening.line)


def _offset_of(document: Document, locator: Locator) -> int:
    if locator.offset is not None:
        if not 0 <= locator.offset < len(document.text):
            raise InputError(f"it has only {len(document.text):,} characters")
        return locator.offset
    if locator.line is not None:
        numbered = [block for block in document.blocks if block.line is not None]
        if not numbered:
            raise InputError("it is not read by lines; name an offset, an anchor or a section")
        return next((block for block in reversed(numbered) if (block.line or 0) <= locator.line), numbered[0]).start
    anchor = _bare(locator.anchor or "")
    for block in document.blocks:
        if block.anchor and unquote(block.anchor) == unquote(anchor):
            return block.start
    raise InputError(f"it has no anchor {anchor[:200]!r}; its outline shows those that it has")


def _page(document: Document, page: int) -> Extent:
    blocks = [block for block in document.blocks if block.page == page]
    if not blocks:
        last = max((block.page or 0 for block in document.blocks), default=0)
        raise InputError(f"it has no text on page {page}; its last page is {last}" if last else "it has no pages")
    return Extent(blocks[0].start, blocks[-1].end, page=page)


def _headed(document: Document, sections: Sequence[DocumentSection], name: str) -> int:
    """The first section whose last headings are these, or else whose own heading holds the words."""
    wanted = " ".join(name.casefold().split())
    paths = {
        at: [" ".join(heading.casefold().split()) for heading in section.headings(document)]
        for at, section in enumerate(sections)
        if section.has_own_heading
    }
    exact = (
        at
        for at, path in paths.items()
        if f"{HEADING_BREAK}{HEADING_BREAK.join(path)}".endswith(HEADING_BREAK + wanted)
    )
    loose = (at for at, path in paths.items() if wanted in path[-1])
    if (found := next(exact, next(loose, None))) is None:
        raise InputError(f"it has no section {name[:200]!r}; its outline shows those that it has")
    return found


def _extent(document: Document, sections: Sequence[DocumentSection]) -> Extent:
    first = sections[0]
    opening = first.above[-1] if first.has_own_heading else first.body[0]
    headings = first.headings(document)
    below_title = [heading for heading in headings if heading != document.title] or headings
    section = HEADING_BREAK.join(below_title) or None
    return Extent(first.start, sections[-1].end, section, first.anchor, opening.page, opening.line, len(headings))


def _bare(anchor: str) -> str:
    return anchor.removeprefix("#")
