"""The part of a document that is asked for, within a length."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from siftwell.errors import InputError, ReadError
from siftwell.extraction.locating import Locator, locate, outline_of
from siftwell.records.places import is_site
from siftwell.toolbox.records import Excerpt, NamedDocument, Outline

USUAL_LENGTH = 12_000

_MOST_HEADINGS = 300

Open = Callable[[str], Awaitable[NamedDocument]]


async def located(opened: Open, name: str, locator: Locator) -> tuple[NamedDocument, Locator]:
    """A name may end in `#anchor` or `#page=N`, which holds unless a place is given."""
    path, _, fragment = name.rpartition("#")
    try:
        source = await opened(name)
    except ReadError:
        if not path or is_site(name):
            raise
        return await opened(path), locator if locator.given else Locator.of_fragment(fragment)
    if path and is_site(name) and not locator.given:
        with suppress(InputError):  # a browser, too, then shows the top
            locate(source.document, Locator.of_fragment(fragment))
            return source, Locator.of_fragment(fragment)
    return source, locator


def excerpt_of(source: NamedDocument, locator: Locator, offset: int, length: int | None) -> Excerpt:
    """An offset at which a passage or a block begins names its section, unless a length is given.

    Any other offset is the character to start at. `next_offset` is always of that kind, so pages join without overlap.
    """
    document = source.document
    if offset < 0 or (offset and offset >= len(document.text)):
        raise InputError(f"it has only {len(document.text):,} characters")
    starts = {block.start for block in document.blocks} | {passage.start for passage in source.passages}
    if offset and offset in starts and length is None and not locator.given:
        locator = Locator(offset=offset)
    place = locate(document, locator) if locator.given else None
    start, last = (place.offset, place.end) if place else (offset, len(document.text))
    end = min(last, start + (length or USUAL_LENGTH))
    end -= end in starts and end - start > 1
    return Excerpt(source, start, end, place)


def outline_in(source: NamedDocument, locator: Locator) -> Outline:
    """A long outline loses its deepest headings first."""
    whole = shown = outline_of(source.document, locate(source.document, locator))
    for deepest in sorted({extent.depth for extent in whole}, reverse=True):
        if len(shown) > _MOST_HEADINGS and len(upper := [extent for extent in shown if extent.depth < deepest]) > 1:
            shown = upper
    shown = shown[:_MOST_HEADINGS]
    return Outline(source, tuple(shown), len(whole) - len(shown))
