"""Taking out what surrounds a page's text: menus, banners, tables of contents and lists of links."""

import re
from functools import lru_cache
from itertools import groupby

from siftwell.extraction import notices
from siftwell.extraction.draft import FIRST_TERM, Piece, tidy
from siftwell.extraction.tree import Element, text_of
from siftwell.records.documents import TABLE_KINDS

_ROLES = {"navigation", "search", "banner", "contentinfo", "dialog", "alertdialog", "menu", "menubar", "doc-toc"}
_FURNITURE = re.compile(
    r"""(?!(?:has|no|with|without|show|hide|is)[-_])(?:.*[-_])?
    (?:toc|nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|pagination)\d?
    |nav(?:header|footer)|docnav|toctree-wrapper|table-?of-?contents|list-of-\w+|(?:\w*index)table|genindex-jumpbox
    |sphinxsidebar|nosearch|noindex|linenos|viewcode-link|mw-editsection|sr-only|visually-hidden|skip-link""",
    re.VERBOSE,
)
_CONSENT_BOX = re.compile(r"cookie|consent|gdpr|onetrust|didomi|iubenda|usercentrics|\bcmp\b|^cc-(window|banner)")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_TICK = re.compile(r"(?:^|\| )(?:\[[ x]\]|[✓✔✅☑☒☐✗✘❌])")
_BOXES = {"div", "aside", "section", "dialog", "form", "footer", "p"}
_LONGEST_BANNER = 6000
_LONGEST_CITED_LIST = 15


def _empty(element: Element) -> None:
    element.clear(keep_tail=True)


def remove_consent_boxes(root: Element) -> bool:
    """Whether there were any. A name alone does not make one, since a manual may have a section on cookies."""
    found = False
    for box in list(root.iter(*_BOXES)):
        is_named = _CONSENT_BOX.search(f"{box.get('class', '')} {box.get('id', '')}".lower())
        if not is_named or next(box.iter("h1", "article", "main", "pre", "dt"), None) is not None:
            continue
        text = text_of(box)
        has_buttons = next(box.iter("button", "input"), None) is not None
        if len(text) < _LONGEST_BANNER and (has_buttons or notices.CONSENT.search(text)):
            found = True
            _empty(box)
    return found


def is_consent_notice(piece: Piece) -> bool:
    """A short paragraph that opens as such notices do, and does not merely quote one."""
    if piece.kind != "paragraph" or len(piece.text) > 700 or not notices.COOKIE.search(piece.text):
        return False
    found = notices.CONSENT.search(piece.text)
    return found is not None and found.start() < 100 and not re.search('["“«„‘]', piece.text[: found.start()])


def remove_furniture(root: Element) -> None:
    """Whatever says of itself that it is not the text, unless it holds most of the page."""
    half = len(text_of(root)) / 2
    for element in list(root.iterdescendants()):
        if _is_furniture(element) and (_is_contents(element) or len(text_of(element)) < half):
            _empty(element)


def _is_contents(element: Element) -> bool:
    return element.tag == "nav" or bool(
        re.search(r"(?<![\w-])toc(?![\w-])|toctree|index|nosearch", element.get("class", ""))
    )


def _is_furniture(element: Element) -> bool:
    tag = element.tag
    if tag in ("nav", "footer", "dialog"):
        return tag != "footer" or next(element.iterancestors("blockquote", "figure"), None) is None
    if not element.attrib or tag in ("body", "main", "article", "code", "a", "dt", "section"):
        return False
    if element.get("role") in _ROLES or _is_hidden(element):
        return True
    if tag in ("tr", "td", "th", "tfoot") and element.get("class") != "linenos":
        return False  # a table's footer holds its totals
    names = element.get("class", "").lower().split()
    if tag == "div" and names == ["index"]:
        return _linked_share(element) > 0.3
    if tag in ("div", "ul", "table") and "section" not in names:
        names.append(element.get("id", "").lower())
    if names == ["banner"]:
        return _linked_share(element) > 0.5
    found = [name for name in names if _is_furniture_name(name)]
    if found and all(name.endswith(("sidebar", "menu")) for name in found) and _linked_share(element) < 0.25:
        return False  # a box that the author put in the text, or a bill of fare
    return bool(found) and next(element.iter("h1"), None) is None


@lru_cache(maxsize=4096)
def _is_furniture_name(name: str) -> bool:
    return bool(_FURNITURE.fullmatch(name))


def remove_hidden(root: Element) -> None:
    for element in list(filter(_is_hidden, root.iter("div", "p", "table", "tr"))):
        _empty(element)


def _is_hidden(element: Element) -> bool:
    """A tab that is not in front is only a click away, and counts as shown."""
    is_unseen = element.get("hidden") in ("", "hidden") or bool(_HIDDEN.search(element.get("style", "")))
    return is_unseen and element.get("role") != "tabpanel" and element.find("math") is None


def _linked_share(element: Element) -> float:
    return sum(len(tidy(text_of(link))) for link in element.iter("a")) / max(1, len(tidy(text_of(element))))


def _is_link(piece: Piece) -> bool:
    if piece.kind == "code" or (piece.kind == "heading" and piece.level < FIRST_TERM):
        return False
    return piece.linked > (0.95 if piece.kind in TABLE_KINDS or piece.text.endswith((".", "。")) else 0.75)


def without_link_lists(pieces: list[Piece]) -> list[Piece]:
    """A few links that a sentence introduces are part of the text, and so is a lone one within it."""
    is_headed = False
    for piece in pieces:  # a link with a tick beside it, or with other cells under a header, is a record
        is_headed = piece.kind == "header" or (is_headed and piece.kind == "row")
        if piece.linked and ((is_headed and piece.linked < 1) or _TICK.search(piece.text)):
            piece.linked = 0.0
    if sum(piece.linked * len(piece.text) for piece in pieces) > 0.6 * sum(len(piece.text) for piece in pieces):
        # On an index page even the entries that are only partly links are not text.
        return [p for p in pieces if not _is_link(p) and (not p.linked or p.text.endswith((".", "。")))]
    kept: list[Piece] = []
    runs = [(is_link, list(run)) for is_link, run in groupby(pieces, _is_link)]
    for number, (is_link, run) in enumerate(runs):
        introduced = bool(kept) and kept[-1].kind != "heading" and kept[-1].text.endswith((":", "："))
        within = 0 < number < len(runs) - 1
        if not is_link or (introduced and len(run) <= _LONGEST_CITED_LIST) or (within and len(run) < 3):
            kept += run
    return kept
