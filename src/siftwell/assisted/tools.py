"""The toolbox as one conversation uses it: passages get ids, and the web closes once private text has been seen."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from siftwell.assisted import calls
from siftwell.assisted.annotating import ADDRESS
from siftwell.assisted.calls import WrongCall
from siftwell.assisted.passages import Target
from siftwell.assisted.workspace import Workspace
from siftwell.errors import SiftwellError
from siftwell.extraction.locating import Locator
from siftwell.llm.prompts import blunted, estimate_tokens
from siftwell.records.documents import Document, Passage
from siftwell.records.events import PageRead
from siftwell.records.results import Hit, Query, Result
from siftwell.report.links import is_web
from siftwell.research.earlier import UNKNOWN_TRUST
from siftwell.research.state import Page, RunState, Subquery
from siftwell.sources.gate import Gate
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.text.words import content_words
from siftwell.toolbox.excerpts import excerpt_of, outline_in
from siftwell.toolbox.records import GIVEN_WHOLE, Excerpt, FoundPassage, NamedDocument, SearchResults, Selection
from siftwell.toolbox.rendering import ToolResult, rendered
from siftwell.toolbox.toolbox import Toolbox

_RERANKED, _SHOWN, _WITH_NEIGHBOURS, _A_DOCUMENT = 12, 5, 1, 3  # passages of a search
_FAR_BEHIND = 7.0  # by the ranker's score
_LONGEST_QUERY = 400
_READ_AT_ONCE, _SHEETS_DESCRIBED = 8000, 3000  # characters
_ITS_OWN = "the agent's"  # the aspect of its searches, which the judge then leaves to it


@dataclass(frozen=True)
class Reach:
    """What a run may search."""

    web: bool
    libraries: bool
    is_guarded: bool  # it has both outsiders and private text, which must be kept from them

    @staticmethod
    def of(gate: Gate) -> "Reach":
        public = [source.public for source in gate.sources]
        has_both = gate.has_own and gate.has_outsiders
        return Reach(any(public), not all(public), has_both and not gate.shares_private_terms)


class AgentTools:
    def __init__(self, workspace: Workspace, toolbox: Toolbox, reach: Reach, state: RunState) -> None:
        earlier = workspace.request.follows
        self.private = bool(earlier and earlier.private)  # the model has seen text from the user's files
        self._workspace = workspace
        self._book = workspace.book
        self._toolbox = toolbox
        self._reach = reach
        self._state = state
        searches = calls.SearchDocuments if reach.libraries else calls.Search
        self.shapes: dict[str, type[BaseModel]] = {
            "search": calls.SearchSomewhere if reach.is_guarded else searches,
            "read": calls.Read,
            **({"grep": calls.Grep, "documents": calls.Documents, "sql": calls.Sql} if reach.libraries else {}),
            "calculate": calls.Calculate,
        }
        self.declared = tuple(calls.declared(name, shape) for name, shape in self.shapes.items())

    async def introduction(self, found: Sequence[Sequence[Passage]], tokens: int) -> str:
        """What the collection holds; then all of it if it fits, or else what was `found` for the bare question."""
        texts, is_whole = [], False
        may_see_files = self.private or not self._reach.is_guarded
        if self._reach.libraries and may_see_files:
            self.private = True
            overview, sheets = await self._toolbox.overview(), await self._toolbox.tables(most_documents=0)
            self._book.documents_in_all = overview.documents
            everything = await self._toolbox.everything(min(GIVEN_WHOLE, tokens * 2))
            if is_whole := everything is not None:
                texts.append(f"These are all {overview.documents} documents, whole.")
                texts += [await self._shown(excerpt, tokens) for excerpt in everything or ()]
            else:
                brief = replace(overview, examples=overview.examples[:12], problems=(), notes=())
                texts.append(blunted(rendered(brief)))
            if described := sheets.describe(_SHEETS_DESCRIBED):
                texts.append(blunted(f"Tables for sql:\n{described}"))
        for passages in found:
            kept = [p for p in passages if not self._state.pages[p.doc_id].private or may_see_files]
            if kept := [p for p in kept if not (is_whole and p in self._book.seen)]:
                texts += ["Found for the question:", await self._found(kept, tokens // len(found))]
        return "\n".join(texts) or "Nothing was found for the question."

    def subquery(self, wanted: BaseModel) -> Subquery | None:
        """What the loop must fetch for this call. Nothing that the model writes leaves the run in any other way."""
        if isinstance(wanted, calls.Search):
            text, private = _query_of(wanted), self.private or getattr(wanted, "where", "") == "files"
            query = Query(text, language=language_of(text), private=private)
            return None if _is_narrowed(wanted) else Subquery(query, _ITS_OWN, depth=_RERANKED)
        target = self._target(wanted.id) if isinstance(wanted, calls.Read) else None
        if target and self._reach.web and is_web(target.doc_id) and not self._opened(target):
            return Subquery(Query(target.doc_id, private=self.private), _ITS_OWN, opens="anywhere")
        return None

    async def result(self, wanted: BaseModel, tokens: int) -> str:
        """Within so many tokens. Raises `WrongCall`."""
        toolbox = self._toolbox
        try:
            match wanted:
                case calls.SearchDocuments() if _is_narrowed(wanted):
                    selection = Selection.of(wanted.documents, wanted.since, wanted.until)
                    found = await toolbox.search(
                        wanted.query, selection, offset=wanted.offset, limit=_SHOWN, private=True
                    )
                    self.private = True
                    return await self._shown(found, tokens)
                case calls.Search():
                    return await self._search(wanted, tokens)
                case calls.Read():
                    return await self._read(wanted, tokens)
                case calls.Calculate():
                    value = (await toolbox.calculate(wanted.expression)).value
                    self._workspace.book.calculations.append(wanted.expression)
                    return value
            self.private = True  # even an error may name a file
            match wanted:
                case calls.Grep(text=text, regex=regex, documents=documents, offset=offset):
                    lines = await toolbox.grep(
                        text, Selection.of(documents), regex=regex, ignore_case=True, offset=offset
                    )
                    return await self._shown(lines, tokens)
                case calls.Sql(query=query) if query.strip():
                    return await self._queried(query, tokens)
                case calls.Sql():
                    return await self._shown(await toolbox.tables(), tokens)
            return await self._shown(await toolbox.documents(offset=getattr(wanted, "offset", 0)), tokens)
        except SiftwellError as error:
            self.private |= self._reach.libraries and not isinstance(wanted, calls.Calculate)
            raise WrongCall(blunted(str(error))) from None

    async def _search(self, search: calls.Search, tokens: int) -> str:
        state, where = self._state, getattr(search, "where", None)
        if (retrieved := state.retrieved_for(_query_of(search))) is None:
            raise WrongCall("No more searches can be made. Go on with what you have.")
        query = replace(retrieved.subquery.query, text=state.corrected(retrieved.subquery.query.text))
        is_closed = where == "web" and query.private
        matches = [
            match
            for match in retrieved.matches
            if not where or is_closed or state.pages[match.passage.doc_id].private == (where == "files")
        ]
        ranked = await asyncio.to_thread(state.ranker.rank, query, matches, state.counts)
        best = [found.passage for found in ranked if found.score >= ranked[0].score - _FAR_BEHIND]
        lines = ["The web was not searched, since you have seen the user's files."] * is_closed
        lines.append(await self._found(best, tokens))
        absent = [word for word in content_words(query.text, query.language) if state.counts.holding.get(word) == 0]
        return "\n".join([*lines, *[f"No document has: {', '.join(absent)}."] * bool(absent and not where)])

    async def _found(self, ranked: Sequence[Passage], tokens: int) -> str:
        chosen = list(dict.fromkeys(self._in_context(_varied(ranked))))
        above = [self._book.id_of(passage) for passage in chosen if passage in self._book.seen]
        pages, found = self._state.pages, []
        for passage in (passage for passage in chosen if passage not in self._book.seen):
            page = pages[passage.doc_id]
            result = replace(page.result, published=page.document.date)
            found.append(FoundPassage((await self._named(passage.doc_id)).name, passage, result))
        text = await self._shown(SearchResults(tuple(found), len(chosen), None), tokens) if found or not above else ""
        return "\n".join(filter(None, [text, f"Shown above: {', '.join(above)}." * bool(above)]))

    def _in_context(self, best: Sequence[Passage]) -> Iterator[Passage]:
        """The best passage, and any that ends in a command or a step, comes with what follows: often a warning."""
        for at, passage in enumerate(best):
            yield passage
            if at < _WITH_NEIGHBOURS or (
                at < _A_DOCUMENT and passage.blocks and passage.blocks[-1].kind in ("code", "item")
            ):
                section = self._book.section_of(passage, self._state.pages[passage.doc_id].document)
                yield from [following for following in section if following.start > passage.start][:1]

    async def _read(self, read: calls.Read, tokens: int) -> str:
        locator, passage = Locator(page=read.page, section=read.section), self._book.passages.get(_id_in(read.id))
        is_placed = bool(locator.given or read.offset is not None or read.outline)
        if passage:
            source = await self._named(passage.doc_id)
            around = Locator(page=passage.page) if passage.page else Locator(offset=passage.start)
            locator = locator if is_placed else around
        elif target := self._target(read.id):
            source = await self._followed(target)
            has_anchor = any(block.anchor == target.anchor for block in source.document.blocks)
            locator = Locator(anchor=target.anchor) if has_anchor and not is_placed else locator
        elif read.id in self._state.pages and is_web(read.id):
            source = await self._named(read.id)
        elif is_web(read.id) and not await (await self._toolbox.stock()).find(read.id):
            raise WrongCall("Only an address that the question gives can be read. Search, or follow a link by its id.")
        elif self._reach.libraries:
            self.private = True
            source = await self._toolbox.document(read.id, private=True)
        else:
            raise WrongCall("No passage or link has this id. Give one that a tool has shown, such as P3.")
        self.private |= source.document.private
        if read.outline:
            return await self._shown(await asyncio.to_thread(outline_in, source, locator), tokens)
        length = min(_READ_AT_ONCE, tokens * 2)
        excerpt = await asyncio.to_thread(excerpt_of, source, locator, 0 if locator.given else read.offset or 0, length)
        if passage and not is_placed and excerpt.end <= passage.start:  # it lies deep in a long section
            start = max(0, passage.start - length // 3)
            excerpt = Excerpt(source, start, min(start + length, len(source.document.text)))
        links = self._book.links_in(source.document, excerpt.start, excerpt.end)
        listed = blunted(one_line("; ".join(f"[{id}] {words}" for id, words in links.items())))
        return await self._shown(excerpt, tokens) + f"\nLinks: {listed}" * bool(links)

    async def _queried(self, query: str, tokens: int) -> str:
        """The result is cited as a passage is."""
        result = await self._toolbox.sql(query)
        text = blunted(result.text(tokens * 2))
        if not result.taken:
            return text
        for table in (use.table for use in result.taken if use.table.doc_id not in self._state.pages):
            self._keep(await asyncio.to_thread(table.document), table.library)
        return f"@ [{self._book.cite_query(result, text)}]\n{text}"

    async def _shown(self, result: ToolResult, tokens: int) -> str:
        """The only way to the model for a document's text, so none of the user's is shown without closing the web."""
        labelled: dict[str, Passage] = {}

        def label(passage: Passage) -> str:
            labelled[id := self._book.id_of(passage)] = passage
            return id

        text = blunted(rendered(result, label))
        while estimate_tokens(text) > tokens and (end := text.rfind("\n@ ")) > 0:
            text = f"{text[:end]}\n[There is no room for more.]"
        text = text[: tokens * 5]
        for id, passage in labelled.items():
            if f"\n@ [{id}]" in text:
                if passage.doc_id not in self._state.pages:
                    source, stock = (
                        await self._toolbox.document(passage.doc_id, private=True),
                        await self._toolbox.stock(),
                    )
                    self._keep(source.document, await stock.library_of(source.name))
                self.private |= self._state.pages[passage.doc_id].private
                self._book.seen[passage] = None
        return text

    def _keep(self, document: Document, library: str) -> None:
        hit = Hit(library, document.url, document.title, doc_id=document.doc_id)
        result = Result(document.url, document.title, "", (hit,), 0.0, replace(UNKNOWN_TRUST, authority=0.8))
        self._state.pages[document.doc_id] = Page(document, result, self._state.round)
        self._workspace.emit(PageRead(document))

    async def _named(self, doc_id: str) -> NamedDocument:
        page, stock = self._state.pages[doc_id], await self._toolbox.stock()
        held = await stock.of_hit(page.result.hits[0].source, doc_id) if page.is_indexed else None
        return NamedDocument(stock.name(held) if held else doc_id, page.document)

    def _target(self, id: str) -> Target | None:
        """The model chooses among the links that it was shown, and the user's. It cannot make an address up."""
        if target := self._book.links.get(_id_in(id)):
            return target
        if id in ADDRESS.findall(self._workspace.request.question):
            return Target(*id.partition("#")[::2])
        return None

    def _opened(self, target: Target) -> str | None:
        """The id under which the run has the document, which a redirect may have changed."""
        if target.doc_id in self._state.pages:
            return target.doc_id
        retrieved = self._state.retrieved_for(target.doc_id)
        is_opened = retrieved and retrieved.subquery.opens and retrieved.matches
        return retrieved.matches[0].passage.doc_id if retrieved and is_opened else None

    async def _followed(self, target: Target) -> NamedDocument:
        if doc_id := self._opened(target):
            return await self._named(doc_id)
        stock = await self._toolbox.stock()
        if held := await stock.find(target.doc_id):
            return await stock.opened(held)
        if not is_web(target.doc_id):
            raise WrongCall("That link could not be opened. Search for its subject.")
        if not self._reach.web:
            raise WrongCall("That link leads outside the user's sources.")
        if self.private and self._reach.is_guarded:
            raise WrongCall("No link to the web is followed once you have seen the user's files.")
        raise WrongCall("That page could not be read.")


def _id_in(written: str) -> str:
    return written.strip(" []").upper()


def _is_narrowed(search: calls.Search) -> bool:
    """Such a search is of the libraries alone, and needs no round of the loop."""
    is_of_files = isinstance(search, calls.SearchDocuments) and getattr(search, "where", "files") == "files"
    return is_of_files and any(getattr(search, name) for name in ("documents", "since", "until", "offset"))


def _query_of(search: calls.Search) -> str:
    if not any(map(str.isalnum, search.query)):
        raise WrongCall("The query has no words.")
    return one_line(search.query)[:_LONGEST_QUERY]


def _varied(ranked: Iterable[Passage]) -> list[Passage]:
    """The best, with no one document taking every place while others wait."""
    ranked = list(ranked)
    places = {passage: [p.doc_id for p in ranked[:at]].count(passage.doc_id) for at, passage in enumerate(ranked)}
    return sorted(ranked, key=lambda passage: places[passage] >= _A_DOCUMENT)[:_SHOWN]
