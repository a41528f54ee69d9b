"""The operations. A wrong call raises InputError or ReadError, whose message says how to mend it."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from siftwell.checking.arithmetic import calculate, format_number
from siftwell.errors import InputError, ReadError, SiftwellError
from siftwell.extraction.locating import Locator
from siftwell.index.tabulating import open_tables, run_query
from siftwell.records.documents import Document, Passage
from siftwell.records.places import is_site
from siftwell.records.results import Found, Problem, Query, Result, TargetType, TimeRange
from siftwell.sources.base import Library, ListableLibrary, Readiness, Shelf, SourceError
from siftwell.sources.gate import Gate
from siftwell.tabular.database import QueryResult, Tables
from siftwell.text.shortening import cut_at_a_word
from siftwell.toolbox import grep
from siftwell.toolbox.excerpts import excerpt_of, located, outline_in
from siftwell.toolbox.records import (
    EVERYTHING,
    Calculation,
    DocumentList,
    Excerpt,
    FoundPassage,
    GrepResults,
    ListedDocument,
    NamedDocument,
    Outline,
    Overview,
    SearchResults,
    Selection,
)
from siftwell.toolbox.search import Parts, prepared, query_of, ranked
from siftwell.toolbox.stock import Chosen, Held, Stock, ending_of

GREP_SECONDS = 20.0

_WRAPPED = ("paragraph", "item", "heading")  # in a file with these, a block may have had other lines
_LONGEST_NOTE = 200
_TOP = Locator()
_ALL_SHOWN, _EXAMPLES, _COMMONEST = 30, 12, 8  # in an overview
_RANGES: tuple[tuple[TimeRange, int], ...] = (("day", 1), ("week", 7), ("month", 28), ("year", 365))


class Toolbox:
    """For one run or one request: the libraries are brought up to date once, at the first call."""

    def __init__(self, parts: Parts, readiness: Readiness | None = None, offered: Sequence[str] = ()) -> None:
        """With `readiness`, the caller has prepared the libraries. A server passes all that it has `offered`, so that
        a document has one name whichever of them a request uses."""
        self._parts = parts
        self._libraries = [source for source in parts.sources if isinstance(source, Library)]
        self._web = [source for source in parts.sources if not isinstance(source, Library)]
        self._readiness = readiness
        self._is_embedded = readiness is not None
        self._offered = [*dict.fromkeys([*offered, *(library.name for library in self._libraries)])]
        self._opening = asyncio.Lock()
        self._opened: Stock | None = None
        self._unlisted: list[Problem] = []
        self._results: dict[str, Result] = {}  # from the web, by address
        self._pages: dict[str, NamedDocument] = {}

    async def overview(self) -> Overview:
        """Quick at any size."""
        stock, first = await self.stock(), await self.documents(limit=_ALL_SHOWN)
        sizes = {shelf: await shelf.size() for shelf in stock.shelves}
        names, examples = list(await stock.paths()), first.documents
        characters = sum(listed.entry.characters for listed in examples)
        if first.next_offset:
            characters, examples = sum(size for _, size in sizes.values()), ()
            for shelf, (count, _) in sizes.items():
                examples += tuple(await stock.listed(shelf, await shelf.sample(-(-_EXAMPLES * count // first.total))))
        kinds = Counter(ending for name in names if (ending := ending_of(name)))
        folders = Counter(f"{name.partition('/')[0]}/" for name in names if "/" in name and not is_site(name))
        return Overview(
            first.total,
            characters,
            not self._unlisted,
            tuple(dict.fromkeys(stock.labels.values())),
            dict(kinds.most_common(_COMMONEST)),
            dict(folders.most_common(_COMMONEST)),
            examples,
            tuple(source.name for source in self._web),
            problems=self._problems(),
            notes=self._notes(),
        )

    async def documents(self, selection: Selection = EVERYTHING, *, offset: int = 0, limit: int = 100) -> DocumentList:
        chosen, notes = await self._chosen(selection)
        listed: list[ListedDocument] = []
        total = 0
        for shelf, ids in chosen.items():
            start, stop = max(0, offset - total), max(0, offset + limit - total)
            if ids is None:
                total += (await shelf.size())[0]
                entries = await shelf.entries(start, stop) if stop else []
            else:
                total += len(ids)
                entries = [entry for entry in await shelf.entries() if entry.doc_id in ids][start:stop]
            listed += await (await self.stock()).listed(shelf, entries)
        return DocumentList(tuple(listed), total, _next(offset, limit, total), problems=self._problems(), notes=notes)

    async def contents(
        self, selection: Selection = EVERYTHING, *, offset: int = 0, limit: int = 50, most_characters: int = 0
    ) -> DocumentList:
        """For an agent that has been told nothing yet: the list under the overview or, given a size, all the text."""
        listing = await self.documents(selection, offset=offset, limit=0 if most_characters else limit)
        if not most_characters:
            return listing if offset or selection != EVERYTHING else replace(listing, overview=await self.overview())
        if (texts := await self.everything(most_characters, selection)) is None:
            raise InputError(f"They have more than {most_characters:,} characters. Choose fewer, or search them.")
        return replace(listing, texts=tuple(texts), next_offset=None)

    async def everything(self, most_characters: int, selection: Selection = EVERYTHING) -> list[Excerpt] | None:
        """Each document whole; or None, quickly, if they are longer than that or some cannot be listed."""
        stock, (chosen, _) = await self.stock(), await self._chosen(selection)
        wholes = [await shelf.size() for shelf, ids in chosen.items() if ids is None]
        if self._unlisted or sum(characters for _, characters in wholes) > most_characters:
            return None
        entries = [
            (Held(shelf, entry.doc_id), entry.characters)
            for shelf, ids in chosen.items()
            for entry in await shelf.entries()
            if ids is None or entry.doc_id in ids
        ]
        if sum(characters for _, characters in entries) > most_characters:
            return None
        sources = [await stock.opened(held) for held, _ in entries]
        return [Excerpt(source, 0, len(source.document.text)) for source in sources]

    async def search(
        self,
        query: str,
        selection: Selection = EVERYTHING,
        *,
        offset: int = 0,
        limit: int = 8,
        private: bool = False,
        types: Sequence[TargetType] = (),
        time_range: TimeRange | None = None,
    ) -> SearchResults:
        """Passages, best first. A `private` query, or one within chosen documents, reaches no public source."""
        settings = self._parts.settings
        asked = query_of(query, settings, types, time_range)
        depth = max(asked.limit, offset + limit) if self._web else 2 * settings.index_depth
        found, notes = await self.found(replace(asked, limit=depth, private=private), selection)
        passages = await self._in_order(found, selection)
        frequencies: Counter[str] = Counter()
        for outcome in found.outcomes:
            frequencies.update(outcome.reply.frequencies)
        corrections = [f"Searched for “{used}” in place of “{typed}”." for typed, used in found.corrections.items()]
        return SearchResults(
            tuple(passages[offset : offset + limit]),
            len(passages),
            _next(offset, limit, len(passages)),
            dict(frequencies),
            found.all_failed,
            problems=found.problems,
            notes=(*corrections, *self._briefly(notes)),
        )

    async def found(
        self, query: Query, selection: Selection = EVERYTHING, patient: bool = False
    ) -> tuple[Found, tuple[str, ...]]:
        """The same search by document, with all that explains it; and the notes."""
        searcher = self._parts.searcher  # a bad source or list is refused before the indexing
        if not self._is_embedded:
            self._readiness, self._is_embedded = await prepared(self._libraries), True
        notes = self._notes()
        if selection != EVERYTHING:
            chosen, notes = await self._chosen(selection)
            ids = [id for shelf, some in chosen.items() for id in (await _ids(shelf) if some is None else some)]
            query = replace(
                query, documents=frozenset(ids), time_range=query.time_range or self._range_since(selection)
            )
            asked = [library for library in self._libraries if isinstance(library, ListableLibrary)]
            searcher = searcher.among([source.name for source in (*asked, *self._web * (not selection.documents))])
        notice = "" if query.private else searcher.notice()
        found = await ranked(self._parts, searcher, query, patient)
        results = tuple(result for result in found.results if not result.published or selection.spans(result.published))
        unread = self._problems() if selection != EVERYTHING else self._readiness.problems if self._readiness else ()
        return replace(found, results=results, problems=unread + found.problems), (*filter(None, [notice]), *notes)

    async def grep(
        self,
        pattern: str,
        selection: Selection = EVERYTHING,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        offset: int = 0,
        limit: int = 40,
        seconds: float = GREP_SECONDS,
    ) -> GrepResults:
        """Every line of the documents that has these characters, or that matches. The web is not searched."""
        wanted = grep.compiled(pattern, regex, ignore_case)
        if not self._libraries:
            raise InputError("Exact search needs documents of your own: the web cannot be gone through.")
        stock, (chosen, notes) = await self.stock(), await self._chosen(selection)
        deadline, problems = time.monotonic() + seconds, list(self._problems())
        spans: dict[Held, list[tuple[int, int]]] = {}
        searched, is_complete = 0, not self._unlisted

        def scan(shelf: Shelf, texts: dict[str, str]) -> None:
            nonlocal searched
            for doc_id, text in texts.items():
                for span in grep.spans(wanted, text, deadline):
                    spans.setdefault(Held(shelf, doc_id), []).append(span)
                searched += 1

        for shelf, ids in chosen.items():
            try:
                async for texts in shelf.texts(ids):
                    await asyncio.to_thread(scan, shelf, texts)
            except (TimeoutError, SourceError) as error:
                late = f"stopped after {seconds:g} s. Choose fewer documents, or a simpler pattern"
                problems.append(Problem(shelf.place, str(error) if isinstance(error, SourceError) else late))
                is_complete = False
        lines, total = [], 0
        for held, some in spans.items():
            if shown := some[max(0, offset - total) : max(0, offset + limit - total)]:
                source = await stock.opened(held)
                is_wrapped = any(block.line and block.kind in _WRAPPED for block in source.document.blocks)
                written = await held.shelf.lines(held.doc_id) if is_wrapped else ()
                lines += [grep.matched_line(source, *span, written) for span in shown]
            total += len(some)
        counts = {stock.name(held): len(some) for held, some in spans.items()}
        more = _next(offset, limit, total)
        return GrepResults(
            tuple(lines),
            total,
            counts,
            searched,
            is_complete,
            more,
            problems=tuple(problems),
            notes=self._briefly(notes),
        )

    async def read(
        self, name: str, locator: Locator = _TOP, *, offset: int = 0, length: int | None = None, private: bool = False
    ) -> Excerpt:
        """A section, a definition or a page; with no place, the text from the top. `name` may end in `#anchor`."""
        with named_failures(name):
            source, place = await located(partial(self.document, private=private), name, locator)
            return await asyncio.to_thread(excerpt_of, source, locator if offset else place, offset, length)

    async def outline(self, name: str, locator: Locator = _TOP, *, private: bool = False) -> Outline:
        with named_failures(name):
            source, place = await located(partial(self.document, private=private), name, locator)
            return await asyncio.to_thread(outline_in, source, place)

    async def document(self, name: str, *, private: bool = False) -> NamedDocument:
        """Out of a library; or off the web, if that is searched and the caller is not `private`. Opens no file."""
        name, stock = name.strip(), await self.stock()
        if source := await self.own_document(name):
            return source
        if not is_site(name):
            raise ReadError(" ".join([await stock.missing(name), *(problem.cause for problem in self._unlisted)]))
        address = name.partition("#")[0]
        if address not in self._pages:
            self._pages[address] = NamedDocument(address, await self._fetched(address, private))
        return self._pages[address]

    async def own_document(self, name: str, loosely: bool = True) -> NamedDocument | None:
        stock = await self.stock()
        if held := await stock.find(name, loosely):
            return await stock.opened(held)
        for library in self._libraries:
            if not isinstance(library, ListableLibrary):
                with suppress(ReadError):
                    return NamedDocument(name, await library.document(name))
        return None

    async def calculate(self, expression: str) -> Calculation:
        return Calculation(expression, format_number(calculate(expression)))

    async def tables(self, most_documents: int | None = None) -> Tables:
        """What `sql` can read. Documents other than sheets are looked into if they are at most `most_documents`."""
        return await open_tables(self._libraries, most_documents)

    async def sql(self, query: str, *, limit: int = 100) -> QueryResult:
        return await run_query(self._libraries, query, limit)

    async def stock(self) -> Stock:
        async with self._opening:
            if self._opened is None:
                self._readiness = self._readiness or await self._prepared()
                shelves: list[tuple[str, Shelf]] = []
                failed = {problem.where for problem in self._unlisted}
                for library in (library for library in self._libraries if library.name not in failed):
                    try:
                        if not isinstance(library, ListableLibrary):
                            raise SourceError("bad_reply", "it can be searched and read, but not gone through")
                        shelves += [(library.name, shelf) for shelf in await library.shelves()]
                    except SiftwellError as error:
                        self._unlisted.append(Problem(library.name, str(error)))
                self._opened = Stock(shelves, self._offered)
            return self._opened

    async def _prepared(self) -> Readiness:
        """Of several libraries, one that fails is a problem, and the others go on."""
        states = []
        for library in self._libraries:
            try:
                states.append(await prepared([library], embed=False))
            except SiftwellError as error:
                if len(self._parts.sources) == 1:
                    raise
                self._unlisted.append(Problem(library.name, str(error)))
        return Readiness(sum((state.notes for state in states), ()), sum((state.problems for state in states), ()))

    async def _fetched(self, address: str, private: bool) -> Document:
        from siftwell.reading.reader import DoubtfulPage  # slow to import

        parts = self._parts
        if cause := refusal_to_fetch(parts.searcher.gate, address, private):
            raise ReadError(cause)
        if result := self._results.get(address):
            problems: list[Problem] = []
            page = await parts.searcher.read(result, lambda: parts.reader, parts.settings.url_seconds, problems.append)
            return replace(page, notes=(*page.notes, *(problem.cause for problem in problems)))
        try:
            return await parts.reader.read(address)
        except DoubtfulPage as doubt:
            return doubt.document

    async def _chosen(self, selection: Selection) -> tuple[Chosen, tuple[str, ...]]:
        chosen, undated = await (await self.stock()).chosen(selection)
        return chosen, (*[f"Documents without a date were left out: {undated:,}."] * bool(undated), *self._notes())

    async def _in_order(self, found: Found, selection: Selection) -> list[FoundPassage]:
        """The libraries' passages and the web's snippets take turns, each in their own order."""
        stock, (chosen, _) = await self.stock(), await self._chosen(selection)
        turns: list[tuple[int, FoundPassage]] = []
        snippets = 0
        for result in found.results:
            hit = result.hits[0]
            if hit.doc_id is None:
                self._results[result.url] = result
                snippet = Passage(result.url, result.title, hit.snippet or result.best_snippet)
                turns.append((snippets := snippets + 1, FoundPassage(result.url, snippet, result, True)))
                continue
            held = await stock.of_hit(hit.source, hit.doc_id)
            if selection != EVERYTHING and not (held and _is_among(held, chosen)):
                continue
            name, doc_id = (stock.name(held), await stock.doc_id(held)) if held else (hit.doc_id, hit.doc_id)
            turns += [(m.rank, FoundPassage(name, replace(m.passage, doc_id=doc_id), result)) for m in hit.matches]
        turns.sort(key=lambda turn: turn[0])
        return list({(found.name, found.passage.start): found for _, found in turns}.values())

    def _range_since(self, selection: Selection) -> TimeRange | None:
        """The narrowest that a search engine takes, and that still reaches back to the first day."""
        days = (self._parts.clock().date() - selection.since).days if selection.since else None
        return next((name for name, most in _RANGES if days is not None and days < most), None)

    def _problems(self) -> tuple[Problem, ...]:
        return (*(self._readiness.problems if self._readiness else ()), *self._unlisted)

    def _briefly(self, notes: Sequence[str]) -> tuple[str, ...]:
        """What the libraries remark would else fill every result."""
        standing = self._notes()
        more = " The list of documents tells more." * (len(standing) > 1)
        first = [cut_at_a_word(note, _LONGEST_NOTE) + more for note in standing[:1]]
        return (*(note for note in notes if note not in standing), *first)

    def _notes(self) -> tuple[str, ...]:
        return self._readiness.notes if self._readiness else ()


def refusal_to_fetch(gate: Gate, address: str, private: bool = False) -> str | None:
    """An address can carry text out, so where no query goes to outsiders every address counts as private."""
    if gate.may_fetch(Query(address, private=private or not gate.has_outsiders)):
        return None
    why = "once private text has been seen" if gate.has_outsiders else "unless the web is among the sources"
    return f"it is not among the documents, and no other address is fetched {why}"


async def _ids(shelf: Shelf) -> list[str]:
    return [entry.doc_id for entry in await shelf.entries()]


def _is_among(held: Held, chosen: Chosen) -> bool:
    ids = chosen.get(held.shelf, set())
    return ids is None or held.doc_id in ids


def _next(offset: int, limit: int, total: int) -> int | None:
    return offset + limit if offset + limit < total else None


@contextmanager
def named_failures(name: str) -> Iterator[None]:
    """Puts the name before the cause of a failure."""
    try:
        yield
    except (ReadError, InputError) as error:
        raise (ReadError if isinstance(error, ReadError) else InputError)(
            f"Cannot read {name[:300]}: {error}"
        ) from None
