"""Each result as lean JSON. A field that has nothing to say is left out."""

from typing import Any

from pydantic import BaseModel

from siftwell.extraction.locating import Extent
from siftwell.report.wording import problem_lines
from siftwell.tabular.database import QueryResult, Tables
from siftwell.text.safe import one_line, printable
from siftwell.toolbox.records import DocumentList, Excerpt, GrepResults, Outline, Remarked, SearchResults
from siftwell.toolbox.rendering import ToolResult, absent_words, place_of, rendered, snippet_of


class ShownPassage(BaseModel):
    text: str
    section: str | None = None
    anchor: str | None = None
    page: int | None = None
    line: int | None = None
    offset: int
    table_head: str | None = None


class Hit(BaseModel):
    title: str
    read: str
    date: str | None = None
    snippet: str | None = None  # of a web page
    passages: list[ShownPassage] | None = None


class Hits(BaseModel):
    results: list[Hit]
    total: int
    next_offset: int | None = None
    absent_words: list[str] | None = None
    problems: list[str] | None = None
    notes: list[str] | None = None


class Text(BaseModel):
    title: str
    read: str
    url: str
    date: str | None = None
    place: Extent | None = None
    text: str = ""
    outline: list[Extent] | None = None
    characters: int
    next_offset: int | None = None
    warnings: list[str] | None = None


def as_json(result: ToolResult) -> dict[str, Any]:
    match result:
        case SearchResults():
            return _hits(result).model_dump(exclude_none=True)
        case Excerpt() | Outline():
            return _text(result).model_dump(exclude_none=True)
        case Tables() | QueryResult():
            return result.to_dict()
        case GrepResults():
            lines = [
                {"read": line.source.name, "text": printable(line.text)}
                | _given({name: getattr(line.place, name) for name in ("line", "page", "section", "offset")})
                for line in result.lines
            ]
            counts = {"total": result.total, "documents": len(result.counts), "searched": result.searched}
            fields = {"matches": lines, **counts, "complete": result.is_complete, "next_offset": result.next_offset}
            return _given(fields | _remarks(result))
        case DocumentList():
            documents = [
                _given({"read": listed.name, "title": one_line(entry.title), "date": _day(entry.date)})
                | {"characters": entry.characters}
                for listed in result.documents
                for entry in [listed.entry]
            ]
            size = {"total": result.total, "characters": result.overview and result.overview.characters}
            return _given(
                {"documents": documents or [*map(as_json, result.texts)], **size, "next_offset": result.next_offset}
                | _remarks(result)
            )
    return {"text": rendered(result)}


def _hits(results: SearchResults) -> Hits:
    hits: dict[str, Hit] = {}
    for found in results.passages:
        passage = found.passage
        first = Hit(title=one_line(passage.title), read=found.name, date=_day(found.result.published))
        hit = hits.setdefault(found.name, first)
        if found.is_snippet:
            hit.snippet = snippet_of(passage)
        else:
            texts = {"text": printable(passage.text), "table_head": passage.table_head or None}
            hit.passages = [*(hit.passages or ()), ShownPassage.model_validate(texts | place_of(passage))]
    return Hits(
        results=list(hits.values()),
        total=results.total,
        next_offset=results.next_offset,
        absent_words=absent_words(results) or None,
        **_remarks(results),
    )


def _text(part: Excerpt | Outline) -> Text:
    document = part.source.document
    text = Text(
        title=one_line(document.title),
        read=part.source.name,
        url=one_line(document.url),
        date=_day(document.date),
        characters=len(document.text),
        warnings=[one_line(note) for note in document.notes] or None,
    )
    if isinstance(part, Outline):
        text.outline = list(part.headings)
    else:
        text.place, text.next_offset = part.place, part.next_offset
        text.text = printable(document.text[part.start : part.end])
    return text


def _remarks(result: Remarked) -> dict[str, list[str] | None]:
    problems = list(map(one_line, problem_lines(result.problems)))
    return {"problems": problems or None, "notes": list(map(one_line, result.notes)) or None}


def _day(date: object) -> str | None:
    return str(date) if date else None


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
