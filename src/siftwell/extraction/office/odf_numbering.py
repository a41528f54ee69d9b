"""The numbers of an ODT file's lists, where a list breaks off and goes on at an inner level. anydoc miscounts these."""

from siftwell.extraction.notation import numeral
from siftwell.extraction.package import attribute, local_name
from siftwell.extraction.tree import Element

_Levels = dict[int, Element]


def spell_numbers(root: Element, shared_styles: Element) -> None:
    """Each number becomes text, and the lists lose their styles."""
    if root.find("{*}body/{*}text") is None or not any(map(_only_wraps, root.iter("{*}list-item"))):
        return
    styles = {
        attribute(style, "name"): {_count(level, "level"): level for level in style}
        for tree in (shared_styles, root)
        for style in tree.iter("{*}list-style")
    }
    known: dict[str | None, list[int]] = {}  # how far each list has counted, by its id and by its style
    for listing in root.iter("{*}list"):
        is_outer = next(listing.iterancestors("{*}list", "{*}tracked-changes"), None) is None
        if is_outer and (name := attribute(listing, "style-name")):
            continued = name if attribute(listing, "continue-numbering") == "true" else ""
            counts = known.get(attribute(listing, "continue-list") or continued, [])
            known[name] = known[attribute(listing, "id")] = counts
            _number(listing, styles.get(name, {}), counts, 1)


def _only_wraps(item: Element) -> bool:
    return len(item) > 0 and local_name(item[0]) == "list"


def _count(element: Element | None, name: str, default: int = 1) -> int:
    value = attribute(element, name) or ""
    return int(value) if value.isdecimal() and len(value) < 7 else default


def _number(listing: Element, levels: _Levels, counts: list[int], depth: int) -> None:
    listing.attrib.clear()
    for item in listing.iterchildren("{*}list-item", "{*}list-header"):
        if len(item) and local_name(item) == "list-item" and not _only_wraps(item):
            following = counts[depth - 1] + 1 if len(counts) >= depth else _count(levels.get(depth), "start-value")
            counts += [_count(levels.get(outer), "start-value") for outer in range(len(counts) + 1, depth)]
            counts[depth - 1 :] = [_count(item, "start-value", following)]
            item[0].text = _label(levels, counts) + (item[0].text or "")
        for inner in item.iterchildren("{*}list"):
            _number(inner, levels, counts, depth + 1)


def _label(levels: _Levels, counts: list[int]) -> str:
    if not attribute(level := levels.get(len(counts)), "num-format"):
        return ""
    formats = (attribute(levels.get(depth), "num-format") or "1" for depth in range(1, len(counts) + 1))
    shown = list(map(numeral, counts, formats))[-_count(level, "display-levels") :]
    return f"{attribute(level, 'num-prefix') or ''}{'.'.join(shown)}{attribute(level, 'num-suffix') or ''} "
