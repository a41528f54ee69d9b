"""The toolbox as a server offers it. Each method's signature and docstring describe a tool to MCP and to REST alike."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from siftwell.api.saving import HOW_TO_CITE, save_with, saved_text
from siftwell.api.serving.confined import holder_of, served_opener, toolbox_for
from siftwell.api.serving.service import RunService
from siftwell.checking.arithmetic import SYNTAX
from siftwell.errors import InputError, SiftwellError
from siftwell.extraction.locating import Locator
from siftwell.llm.prompts import estimate_tokens
from siftwell.records.places import collection_of
from siftwell.records.results import TargetType, TimeRange
from siftwell.toolbox.fitting import WHOLE_PASSAGES, fitted, with_glimpses
from siftwell.toolbox.records import Selection
from siftwell.toolbox.rendering import ToolResult, remarks, rendered
from siftwell.toolbox.shapes import as_json
from siftwell.toolbox.toolbox import Toolbox

TOOLS = ("documents", "search", "grep", "read", "sql", "calculate", "save")
MOST_TOKENS = 20_000  # Claude Code refuses a result of over 25,000

Sources = Annotated[
    tuple[str, ...],
    Field(description="Sources by name, or `@COLLECTION`. Leave it out for all; name yours to keep off the web."),
]
Documents = Annotated[tuple[str, ...], Field(max_length=1000, description="Keep to these names, folders or globs.")]
Since = Annotated[str | None, Field(description="Keep to documents dated since 2024, 2024-03 or 2024-03-31.")]
Offset = Annotated[int, Field(ge=0, le=10**9, description="A `next_offset`, for the next page.")]


@dataclass(frozen=True)
class Answer:
    text: str
    data: dict[str, Any]
    failed: bool = False


Tool = Callable[..., Awaitable[Answer]]


class AgentTools:
    def __init__(self, service: RunService) -> None:
        self._service = service
        self._catalog = service.catalog

    async def documents(
        self,
        documents: Documents = (),
        since: Since = None,
        until: str | None = None,
        whole: Annotated[bool, Field(description="Give all their text, if it is under 60,000 characters.")] = False,
        offset: Offset = 0,
        limit: Annotated[int, Field(ge=1, le=1000)] = 50,
        sources: Sources = (),
    ) -> Answer:
        """What the user's documents are: their number and total size, and each one's name, title, date and size.
        Start here. If they are small, get them `whole` and search no further."""
        tools, selection = self._narrowed(sources, documents, since, until)
        listing = await tools.contents(selection, offset=offset, limit=limit, most_characters=3 * MOST_TOKENS * whole)
        if whole and estimate_tokens(rendered(listing)) > MOST_TOKENS:
            raise InputError("They are too long for one result. Choose fewer, or search them.")
        return _answer(fitted(listing, MOST_TOKENS, offset))

    async def search(
        self,
        query: str,
        documents: Documents = (),
        since: Since = None,
        until: str | None = None,
        offset: Offset = 0,
        limit: Annotated[int | None, Field(ge=1, le=50, description="Results; 8 by default.")] = None,
        passages: Annotated[int, Field(ge=0, le=50, description="How many of them to give whole.")] = WHOLE_PASSAGES,
        sources: Sources = (),
        types: Annotated[tuple[TargetType, ...], Field(description="Also ask the web sources of these types.")] = (),
        time_range: TimeRange | None = None,
    ) -> Answer:
        """The best passages by meaning and by keywords; a question in plain words works well. To see more around one,
        pass its document's name and its offset to `read`. A web result is only a snippet: read it before citing it."""
        tools, selection = self._narrowed(sources, documents, since, until)
        limit = limit or max(8, passages)
        found = await tools.search(query, selection, offset=offset, limit=limit, types=types, time_range=time_range)
        if found.all_failed:
            raise SiftwellError("\n".join(["Every source failed.", *remarks(found)]))
        return _answer(fitted(with_glimpses(found, passages), MOST_TOKENS, offset))

    async def grep(
        self,
        pattern: Annotated[str, Field(description="These very characters, or with `regex` a Python pattern.")],
        regex: bool = False,
        ignore_case: bool = False,
        documents: Documents = (),
        since: Since = None,
        until: str | None = None,
        offset: Offset = 0,
        limit: Annotated[int, Field(ge=1, le=1000)] = 40,
        sources: Sources = (),
    ) -> Answer:
        """Every line of the user's documents that matches, with a count, or a sure "none". It sees into PDF and Office
        files too. For names, codes and error messages, and to learn which documents mention something."""
        tools, selection = self._narrowed(sources, documents, since, until)
        found = await tools.grep(pattern, selection, regex=regex, ignore_case=ignore_case, offset=offset, limit=limit)
        return _answer(fitted(found, MOST_TOKENS, offset))

    async def read(
        self,
        url: Annotated[str, Field(max_length=8000, description="A document's name, or a web result's address.")],
        offset: Annotated[int, Field(ge=0, description="A passage's offset, for its section; or a `next_offset`.")] = 0,
        length: Annotated[int | None, Field(ge=1, description="Characters from the offset; else up to 12,000.")] = None,
        anchor: Annotated[str | None, Field(description="A section's anchor; in code, a function or class.")] = None,
        section: Annotated[str | None, Field(description="A heading.")] = None,
        page: Annotated[int | None, Field(ge=1)] = None,
        line: Annotated[int | None, Field(ge=1)] = None,
        outline: Annotated[bool, Field(description="Give the headings or definitions, and no text.")] = False,
    ) -> Answer:
        """One section of a document or web page, or its outline. With no place, its text from the top."""
        tools = holder_of(self._catalog)(url.strip())
        locator = Locator(offset or None if outline else None, anchor, page, line, section)
        if outline:
            return _answer(fitted(await tools.outline(url, locator), MOST_TOKENS))
        excerpt = await tools.read(url, locator, offset=offset, length=length and min(length, 4 * MOST_TOKENS))
        return _answer(await asyncio.to_thread(lambda: fitted(excerpt, MOST_TOKENS)))

    async def sql(
        self,
        query: Annotated[str, Field(description="One SELECT, in SQLite's dialect. Leave it out for the tables.")] = "",
        limit: Annotated[int, Field(ge=1, le=1000)] = 100,
        sources: Sources = (),
    ) -> Answer:
        """Count, add up, rank or join over ALL rows of the user's sheets, CSV files and tables within documents. Never
        total the rows that a search shows. First call it with no query, to see the tables and their typed columns."""
        tools, _ = self._narrowed(sources, (), None, None)
        return _answer(await tools.sql(query, limit=limit) if query.strip() else await tools.tables())

    async def calculate(self, expression: Annotated[str, Field(description=SYNTAX)]) -> Answer:
        """Do arithmetic exactly."""
        value = (await toolbox_for(self._catalog, ()).calculate(expression)).value
        return Answer(value, {"value": value})

    async def save(
        self,
        question: Annotated[str, Field(description="What the user asked.")],
        markdown: Annotated[str, Field(description="Your answer. " + HOW_TO_CITE)],
        sql: Annotated[tuple[str, ...], Field(max_length=20, description="The queries behind its totals.")] = (),
        sources: Sources = (),
    ) -> Answer:
        """Hand your finished answer back. Each sentence is checked against the documents that it cites, and the report
        is saved for the user to open, with a quote behind each. Mend what is not confirmed, or tell the user."""
        engine = self._catalog.engine_for(sources) if sources else self._catalog.whole_engine()
        report = await save_with(engine, question, markdown, served_opener(self._catalog, sources), sql)
        return Answer(saved_text(report), report.to_dict())

    def _narrowed(
        self, sources: tuple[str, ...], documents: tuple[str, ...], since: str | None, until: str | None
    ) -> tuple[Toolbox, Selection]:
        """By default all that is on offer. `@NAME:DOCUMENT` chooses a document."""
        names = []
        for source in sources:
            collection, document = collection_of(source) or ("", "")
            names.append(f"@{collection}" if document else source)
            documents += (document,) * bool(document)
        if not names:
            names = [source.name for source in self._catalog.whole_engine().sources]
        return toolbox_for(self._catalog, names), Selection.of(documents, since, until)


def _answer(result: ToolResult) -> Answer:
    return Answer(rendered(result), as_json(result))
