"""Making a result short enough."""

from dataclasses import replace
from typing import Any, TypeVar

from siftwell.llm.prompts import estimate_tokens
from siftwell.text.safe import one_line
from siftwell.text.shortening import cut_at_a_word
from siftwell.toolbox.records import DocumentList, Excerpt, GrepResults, Outline, SearchResults
from siftwell.toolbox.rendering import rendered

Paged = TypeVar("Paged", DocumentList, SearchResults, GrepResults, Excerpt, Outline)

WHOLE_PASSAGES = 5

_GLIMPSE = 120  # characters


def with_glimpses(results: SearchResults, whole: int = WHOLE_PASSAGES) -> SearchResults:
    """After the best few, a passage shows only how it begins."""
    passages, left = [], whole
    for found in results.passages:
        left -= not found.is_snippet
        glimpse = replace(found.passage, text=cut_at_a_word(one_line(found.passage.text), _GLIMPSE), table_head="")
        passages.append(found if found.is_snippet or left >= 0 else replace(found, passage=glimpse))
    return replace(results, passages=tuple(passages))


def fitted(result: Paged, tokens: int, offset: int = 0) -> Paged:
    """The rest is left for the next page. `offset` is where a page of a list began."""
    while (size := estimate_tokens(rendered(result))) > tokens:
        shorter = _cut(result, 0.9 * tokens / size, offset)
        if shorter == result:
            break
        result = shorter
    return result


def _cut(result: Any, share: float, offset: int) -> Any:
    def kept(count: int) -> int:
        return max(1, int(share * count))

    if isinstance(result, Excerpt):
        return replace(result, end=result.start + kept(result.end - result.start))
    if isinstance(result, Outline):
        headings = result.headings[: kept(len(result.headings))]
        return replace(result, headings=headings, left_out=result.left_out + len(result.headings) - len(headings))
    name = {DocumentList: "documents", SearchResults: "passages", GrepResults: "lines"}[type(result)]
    items = getattr(result, name)
    count = kept(len(items))
    return replace(result, next_offset=offset + count, **{name: items[:count]}) if count < len(items) else result
