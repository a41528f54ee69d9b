"""Each result as lean text for a model. `=== ` opens a document and `@ ` a place in it; no document's line can."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import groupby

from siftwell.extraction.locating import HEADING_BREAK
from siftwell.records.documents import Passage
from siftwell.report.documents import document_markdown, outline_text
from siftwell.report.places import place_words
from siftwell.report.wording import counted, problem_lines
from siftwell.tabular.database import QueryResult, Tables
from siftwell.text.safe import one_line, printable
from siftwell.text.shortening import cut_at_a_word
from siftwell.toolbox.records import (
    Calculation,
    DocumentList,
    Excerpt,
    GrepResults,
    ListedDocument,
    NamedDocument,
    Outline,
    Overview,
    Remarked,
    SearchResults,
)

ToolResult = (
    Overview | DocumentList | SearchResults | GrepResults | Excerpt | Outline | Calculation | Tables | QueryResult
)
Label = Callable[[Passage], str]
"""Gives a passage the id by which it is cited."""

_MARKER = re.compile(r"^(?=@ |=== )", re.MULTILINE)
_LONGEST_TITLE, _LONGEST_SNIPPET = 120, 400
_MOST_OF_TABLES = 12_000  # characters
_DOCUMENTS_COUNTED = 20


def rendered(result: ToolResult, label: Label | None = None) -> str:
    """With `label`, every passage that is shown has its id."""
    match result:
        case Overview():
            lines = _overview(result)
        case DocumentList():
            lines = _list(result, label)
        case SearchResults():
            lines = _found(result, label)
        case GrepResults():
            lines = _matches(result, label)
        case Excerpt():
            lines = _excerpt(result, label)
        case Outline():
            more = f"[{result.left_out:,} more headings: ask for the outline of a section.]" * bool(result.left_out)
            lines = iter([*_opening(result.source), outline_text(result.headings), more])
        case Calculation():
            return result.value
        case Tables():
            unread = [one_line(f"Problem: {line}") for line in problem_lines(result.problems)]
            return "\n".join([_body(result.describe(_MOST_OF_TABLES)) or "There are no tables.", *unread])
        case QueryResult():
            return _body(result.text(_MOST_OF_TABLES))
    return "\n".join(filter(None, [*lines, *(remarks(result) if isinstance(result, Remarked) else ())]))


def remarks(result: Remarked) -> list[str]:
    problems = [f"Problem: {line}" for line in problem_lines(result.problems)]
    return [one_line(line) for line in (*problems, *(f"Note: {note}" for note in result.notes))]


def place_of(passage: Passage) -> dict[str, str | int | None]:
    return {
        "section": HEADING_BREAK.join(passage.headings) or None,
        "anchor": passage.anchor,
        "page": passage.page,
        "line": passage.blocks[0].line if passage.blocks else None,
        "offset": passage.start,
    }


def snippet_of(passage: Passage) -> str:
    return cut_at_a_word(one_line(passage.text), _LONGEST_SNIPPET)


def absent_words(results: SearchResults) -> list[str]:
    return [word for word, count in results.frequencies.items() if not count]


def _overview(overview: Overview, with_examples: bool = True) -> Iterator[str]:
    if overview.places:
        size = f"{counted(overview.documents, 'document')}, about {overview.characters:,} characters"
        yield one_line(f"{size}, in {', '.join(overview.places)}.")
    if overview.web:
        yield f"Search {'also ' * bool(overview.places)}asks the web: {', '.join(overview.web)}."
    if len(overview.examples) < overview.documents:
        yield _tally("Kinds", overview.kinds)
        yield _tally("Folders", overview.folders)
        yield "Some of them:" * with_examples
    yield from map(_listed, overview.examples if with_examples else ())


def _list(listing: DocumentList, label: Label | None) -> Iterator[str]:
    if listing.overview and listing.total:
        yield from _overview(listing.overview, with_examples=False)
    else:
        yield f"{counted(listing.total, 'document')}."
    yield from map(_listed, listing.documents)
    for excerpt in listing.texts:
        yield from _excerpt(excerpt, label)
    yield _more(listing.next_offset)


def _found(results: SearchResults, label: Label | None) -> Iterator[str]:
    for name, run in groupby(results.passages, lambda found: found.name):
        for number, found in enumerate(run):
            if not number:
                yield f"=== {_described(name, found.passage.title, found.result.published)}"
            if found.is_snippet:
                yield _body(snippet_of(found.passage))
            else:
                yield from _passage(found.passage, label)
    if not results.passages:
        yield "No further results." if results.total else "Nothing was found."
    elif results.next_offset:
        yield f"[{len(results.passages)} of {results.total} results. Go on with offset={results.next_offset}.]"
    if absent := absent_words(results):
        yield one_line(f"No document has: {', '.join(absent)}.")


def _matches(results: GrepResults, label: Label | None) -> Iterator[str]:
    searched = counted(results.searched, "document")
    if not results.total:
        yield f"No match in {searched}." if results.is_complete else f"No match so far, in only {searched}."
        return
    least = "" if results.is_complete else "At least "
    yield f"{least}{counted(results.total, 'line')} in {len(results.counts):,} of {searched}."
    for name, run in groupby(results.lines, lambda line: line.source.name):
        yield f"=== {one_line(name)}"
        for line in run:
            place = line.place
            where = f"line {place.line}" if place.line else f"page {place.page}, " * bool(place.page)
            where += f"offset {place.offset}" * (not place.line)
            under = (place.section or place.anchor or "").rpartition(HEADING_BREAK)[2][:60]
            cited = f"[{label(line.passage)}] " if label else ""
            yield one_line(f"@ {cited}{where}{f' ({under})' * bool(under)}: {line.text}")
    if results.next_offset:
        yield _tally("Most in", dict(sorted(results.counts.items(), key=lambda pair: -pair[1])[:_DOCUMENTS_COUNTED]))
        yield _more(results.next_offset)


def _excerpt(excerpt: Excerpt, label: Label | None) -> Iterator[str]:
    document, place = excerpt.source.document, excerpt.place
    yield from _opening(excerpt.source)
    if label and excerpt.passages:
        for passage in excerpt.passages:
            yield from _passage(passage, label)
    else:
        yield f"@ {place_words(asdict(place))}" if place else ""
        yield _body(document_markdown(document, excerpt.start, excerpt.end))
    if excerpt.next_offset:
        goes_on = place and excerpt.end < place.end - 1
        left = "The section goes on" if goes_on else f"{len(document.text):,} characters in all. Go on"
        yield f"[{left} with offset={excerpt.next_offset}.]"


def _opening(source: NamedDocument) -> Iterator[str]:
    document = source.document
    yield f"=== {_described(source.name, document.title, document.date)}"
    if document.work and document.work.retracted:
        yield "Warning: it was retracted."
    yield from (one_line(f"Warning: {note}") for note in document.notes)


def _passage(passage: Passage, label: Label | None) -> Iterable[str]:
    cited = f"[{label(passage)}] " if label else ""
    return f"@ {cited}{place_words(place_of(passage))}", _body(passage.table_head), _body(passage.text)


def _listed(listed: ListedDocument) -> str:
    entry = listed.entry
    return f"- {_described(listed.name, entry.title, entry.date)} | {entry.characters:,} characters"


def _described(name: str, title: str, date: dt.date | None) -> str:
    title = "" if title in name else cut_at_a_word(title, _LONGEST_TITLE)
    return one_line(" | ".join(filter(None, [name, title, str(date or "")])))


def _body(text: str) -> str:
    return _MARKER.sub(" ", printable(text))


def _tally(heading: str, counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
    return one_line(f"{heading}: {listed}.") if counts else ""


def _more(next_offset: int | None) -> str:
    return f"[Go on with offset={next_offset}.]" if next_offset else ""
