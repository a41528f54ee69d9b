"""The main text of a page from a site at large.

trafilatura says which text is the article. The pieces themselves come from the page's own tree, which has
the anchors, definition lists, code and spaces that trafilatura's output loses.
"""

import datetime as dt
import warnings
from collections import Counter
from copy import deepcopy

from siftwell.extraction.draft import FIRST_TERM, Piece, tidy
from siftwell.extraction.tree import Element, letters
from siftwell.records.documents import TABLE_KINDS

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # of its downloader, which is not used
    import trafilatura

_DISTINCT = 40  # with this many letters, a piece is not found in the article by chance
_PROBE = 20
_LEAST_EXAMPLES = 4  # blocks of code, in a page of a manual


def read_byline(root: Element, url: str) -> tuple[str, str | None, dt.date | None]:
    """The title, author and date that the page declares. No date is guessed from its text."""
    found = trafilatura.extract_metadata(root, url, extensive=False)  # type: ignore[arg-type]
    date = dt.date.fromisoformat(found.date) if found.date else None
    return tidy(found.title or ""), tidy(found.author or "") or None, date


def article_pieces(root: Element, url: str, pieces: list[Piece]) -> list[Piece]:
    """Those of the page's pieces that make up its article."""
    text = trafilatura.extract(deepcopy(root), url=url, include_comments=False) or ""  # type: ignore[arg-type]
    lines = [line for line in map(tidy, text.split("\n")) if line]
    chosen = _choose(pieces, [letters(line) for line in lines])
    if sum(len(letters(piece.text)) for piece in chosen) < 0.8 * len(letters(text)):
        # The article is not in the visible tree: some sites ship it only as JSON-LD.
        return [Piece("paragraph", line) for line in lines]
    return chosen


def _choose(pieces: list[Piece], lines: list[str]) -> list[Piece]:
    article, whole_lines = "".join(lines), set(lines)
    keys = [letters(piece.text) for piece in pieces]
    sure = _found_in(lines, keys)
    if not sure:
        return [piece for piece, key in zip(pieces, keys, strict=True) if key in whole_lines]
    first, last = min(sure), max(sure)
    # trafilatura drops the first heading, and those that recur. Text would then be cited under the heading before.
    within = zip(pieces[first:last], keys[first:last], strict=True)
    levels = {
        piece.level for piece, key in within if piece.kind == "heading" and (piece.level == 1 or key in whole_lines)
    }
    while first > 0 and (keys[first - 1] in whole_lines or _opens_section(pieces[first - 1], pieces[first], levels)):
        first -= 1
    while last + 1 < len(pieces) and (keys[last + 1] in whole_lines or pieces[last + 1].kind == "code"):
        last += 1
    # Nothing interrupts a manual's text, and the boxes that trafilatura passes over there are its warnings.
    is_manual = sum(piece.kind == "code" for piece in pieces[first:last]) >= _LEAST_EXAMPLES
    kept: list[Piece] = []
    follows = False  # whether the piece after this one is kept
    for at in range(last, first - 1, -1):
        piece, key = pieces[at], keys[at]
        beside = follows or at - 1 in sure
        follows = (
            at in sure
            or (len(key) < _DISTINCT and (key in whole_lines or (beside and len(key) > 3 and key in article)))
            or piece.kind == "code"
            or (is_manual and piece.kind != "heading" and piece.linked < 0.5)
            or (
                follows
                and piece.kind == "heading"
                and (piece.anchor is not None or at == first or _is_part(piece, pieces[at - 1], levels))
            )
            or (beside and (piece.kind in TABLE_KINDS or piece.level >= FIRST_TERM) and piece.linked < 0.5)
        )
        if follows:
            kept.append(piece)
    return kept[::-1]


def _opens_section(piece: Piece, following: Piece, levels: set[int]) -> bool:
    if piece.kind != "heading" or (following.kind == "heading" and following.level <= piece.level):
        return False
    return 1 in levels or (piece.anchor is not None and following.kind != "heading")


def _is_part(heading: Piece, before: Piece, levels: set[int]) -> bool:
    """Whether it ranks with the article's other headings, or stands directly beneath a higher one."""
    is_beneath = before.kind == "heading" and before.level < heading.level
    return (heading.level == 1 or heading.linked < 1) and (heading.level in levels or is_beneath)


def _found_in(lines: list[str], keys: list[str]) -> set[int]:
    """The long pieces that are a line of the article, or mostly found in the lines that no piece equals."""
    places: dict[str, list[int]] = {}
    for number, key in enumerate(keys):
        if len(key) >= _DISTINCT:
            places.setdefault(key, []).append(number)
    counts = Counter(lines)
    rest = "".join(line for line in lines if line not in places)
    probes = {rest[at : at + _PROBE] for at in range(len(rest))}
    found = {}
    for key, numbers in places.items():
        hits = [key[at : at + _PROBE] in probes for at in range(0, len(key) - _PROBE + 1, _PROBE // 2)]
        if key in counts or sum(hits) > 0.7 * len(hits):
            found[key] = numbers
    # Of a piece that the page repeats, as in a pull quote, those nearest the article's middle count.
    sure = {numbers[0] for numbers in found.values() if len(numbers) == 1}
    middle = sorted(sure)[len(sure) // 2] if sure else 0
    for key, numbers in found.items():
        if len(numbers) > 1:
            sure.update(sorted(numbers, key=lambda number: abs(number - middle))[: counts[key] or rest.count(key) or 1])
    return sure
