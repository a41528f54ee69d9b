"""One run that asks every document: side by side, with progress, and only where no earlier run has the answer."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from siftwell.checking.support import log_odds
from siftwell.errors import ModelError, SiftwellError
from siftwell.llm.failures import BudgetSpent
from siftwell.piles.cells import Cell, cell_of, need_of
from siftwell.piles.pile import Pile
from siftwell.piles.reading import WHOLE_UP_TO, read_cells
from siftwell.piles.summing import summed_up
from siftwell.ranking.keywords import TermCounts
from siftwell.ranking.ranker import Ranked, Ranker
from siftwell.records.documents import Document
from siftwell.records.events import Event, Finished, PageRead, Planned, Progress, RoundFinished
from siftwell.records.report import (
    Covered,
    Criteria,
    JudgedSource,
    ModelUse,
    Parsed,
    Report,
    ReportTable,
    Round,
    StopReason,
    Strategy,
    TableCell,
    TableRow,
)
from siftwell.records.request import Earlier, Request
from siftwell.records.results import Problem, Query, own_id
from siftwell.research import formulas
from siftwell.research.earlier import followed_run, history_of
from siftwell.research.quoting import citation_at
from siftwell.sources.base import Library, Readiness
from siftwell.text.language import language_of
from siftwell.toolbox.records import ListedDocument, NamedDocument
from siftwell.toolbox.search import Parts
from siftwell.toolbox.toolbox import Toolbox

if TYPE_CHECKING:
    from siftwell.llm.model import LanguageModel

_AT_ONCE, _AT_ONCE_WITH_A_MODEL = 2, 4
_RERANKED, _RERANKED_FOR_A_MODEL = 10, 24  # passages of a document, for each question
_SAVED_EVERY = 15.0  # seconds
_CHARACTERS_A_TOKEN = 4
_BORNE_OUT = 2.0  # the log odds of entailment less those of contradiction
_RELEVANCE = {"found": 90.0, "unsure": 50.0, "not_stated": 40.0, "unread": 0.0}


class Survey:
    def __init__(
        self,
        run_id: str,
        request: Request,
        pile: Pile,
        parts: Parts,
        toolbox: Toolbox,
        model: "LanguageModel | None",
        emit: Callable[[Event], None],
    ) -> None:
        self._run_id = run_id
        self._request = request
        self._pile = pile
        self._parts = parts
        self._toolbox = toolbox
        self._model = model
        self._emit = emit
        self._columns = (request.question, *request.aspects)
        self._language = language_of(request.question)
        self._strategy = Strategy(aspects=self._columns, parsed=Parsed(self._language))
        self._created = request.resumes.report.created if request.resumes else parts.clock()
        self._started = self._saved = time.monotonic()
        self._done: dict[str, tuple[Document, str, list[Cell]]] = {}  # by name, with its library
        self._problems: list[Problem] = []
        self._readiness = Readiness()
        self._reused = 0
        self._is_spent = False

    async def run(self, readiness: Readiness, earlier: Earlier | None, stop: asyncio.Event) -> None:
        """`earlier` is the last run of this question, whose rows stand where a document's text is the same."""
        self._readiness, documents = readiness, self._pile.documents
        known = self._rows_of(earlier) if earlier else {}
        self._emit(Planned(self._run_id, self._strategy))
        if self._model:
            new = [listed.entry.characters for listed in documents if listed.entry.doc_id not in known]
            tokens = sum(min(size, WHOLE_UP_TO) for size in new) // _CHARACTERS_A_TOKEN
            cost = f"This takes about {len(new):,} calls and {tokens:,} tokens"
            if not self._model.affords(len(new), tokens):
                cost += ", so it will stop at the budget (llm_max_calls, llm_max_tokens), and can then be resumed"
            self._emit(Progress(cost, 0, None))
        waiting = iter(documents)
        lanes = [self._work(waiting, known) for _ in range(_AT_ONCE_WITH_A_MODEL if self._model else _AT_ONCE)]
        working, stopped = asyncio.gather(*lanes), asyncio.create_task(stop.wait())
        try:
            limit = self._parts.settings.time_budget
            either: list[asyncio.Future[Any]] = [working, stopped]
            await asyncio.wait(either, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
            if is_finished := working.done():
                working.result()
        finally:
            working.cancel()
            stopped.cancel()
            await asyncio.gather(working, stopped, return_exceptions=True)
        is_cut_short = stop.is_set() or self._is_spent
        self._emit(
            Finished(self._report("interrupted" if is_cut_short else "all_asked" if is_finished else "time_budget"))
        )

    async def _work(self, waiting: Iterator[ListedDocument], known: dict[str, tuple[str, list[Cell]]]) -> None:
        for listed in waiting:
            try:
                source = await self._toolbox.document(listed.entry.doc_id)
                library = await (await self._toolbox.stock()).library_of(source.name)
                text, cells = known.get(source.document.doc_id, ("", []))
                if text and text == source.document.text:
                    self._reused += 1
                elif self._is_spent:
                    continue
                else:
                    cells = await self._cells(source, library)
            except ModelError as error:
                assert self._model
                self._model.raise_if_misconfigured()
                self._is_spent |= isinstance(error, BudgetSpent)
                self._note(Problem(f"{self._model.name} (each)", str(error)))
            except SiftwellError as error:
                self._note(Problem(listed.name, str(error)))
            else:
                self._done[listed.name] = source.document, library, cells
                self._emit(PageRead(source.document))
            self._emit(Progress("Asking each document", len(self._done), len(self._pile.documents)))
            if time.monotonic() > self._saved + _SAVED_EVERY:
                self._saved, report = time.monotonic(), self._report("interrupted")
                self._emit(RoundFinished(report.rounds[0], report))

    async def _cells(self, source: NamedDocument, library: str) -> list[Cell]:
        intent, document = self._pile.intent, source.document
        asked = (intent.asked, *self._request.aspects)
        if not self._model or not source.passages:
            cells = []
            for at, question in enumerate(asked):
                if not question:
                    cells.append(Cell("found", document.title, tuple((p.start, p.text) for p in source.passages[:1])))
                    continue
                ranked = await self._ranked(question, source, library, _RERANKED)
                need, test = need_of(question, self._language), self._bears_out if intent.picks and not at else None
                cells.append(await asyncio.to_thread(cell_of, document, need, ranked, test))
            return cells
        passages = source.passages
        room = min(WHOLE_UP_TO, self._model.context * 2)
        if len(document.text) > room:
            lists = [
                await self._ranked(question, source, library, _RERANKED_FOR_A_MODEL) for question in asked if question
            ]
            passages = list(
                dict.fromkeys(
                    [passages[0], *(found.passage for turn in zip_longest(*lists) for found in turn if found)]
                )
            )
        is_whole = passages is source.passages
        questions = asked if intent.in_all else self._columns
        return await read_cells(self._model, passages, questions, is_whole=is_whole, is_a_test=intent.picks)

    def _bears_out(self, sentence: str) -> bool:
        """Blocks. "Invoices must be paid" has every word of "are paid"."""
        if not (claim := self._pile.intent.claim):
            return True
        try:
            entailment, contradiction = log_odds(sentence, claim, self._parts.models.entailer())
        except ModelError as error:
            self._note(Problem("entailer", str(error)))
            return False
        return entailment - contradiction >= _BORNE_OUT

    async def _ranked(self, question: str, source: NamedDocument, library: str, depth: int) -> list[Ranked]:
        holder = next(found for found in self._parts.sources if found.name == library and isinstance(found, Library))
        doc_id = own_id(source.document.doc_id, [library])
        query = Query(question, 1, self._language, documents=frozenset([doc_id]))
        reply, ranker = await holder.search(query), Ranker(self._parts.models, self._note)
        matches, counts = [match for hit in reply.hits for match in hit.matches], TermCounts.of([reply])

        def rank() -> list[Ranked]:
            return ranker.rank(query, ranker.shortlist(query, matches, counts, depth)[:depth], counts)

        return await asyncio.to_thread(rank)

    def _rows_of(self, earlier: Earlier) -> dict[str, tuple[str, list[Cell]]]:
        """Each document's text as it was, with its cells."""
        table, use = earlier.report.table, earlier.report.llm
        is_alike = (use and use.model) == (self._model and self._model.name) and not earlier.imported
        if not table or table.columns != self._columns or not is_alike:
            return {}
        if any(problem.where in ("reranker", "embedder", "entailer") for problem in earlier.report.problems):
            return {}
        return {
            row.doc_id: (earlier.documents[row.doc_id].text, list(map(_without_its_number, row.cells)))
            for row in table.rows
            if row.doc_id in earlier.documents and row.cells[0].status != "unread"
        }

    def _note(self, problem: Problem) -> None:
        if problem not in self._problems:
            self._problems.append(problem)

    def _report(self, reason: StopReason) -> Report:
        documents, request, model = self._pile.documents, self._request, self._model
        sources, rows = zip(*(self._row(number, listed) for number, listed in enumerate(documents, 1)), strict=True)
        titles = Counter(listed.entry.title for listed in documents if listed.entry.title)
        names = [listed.entry.title if titles[listed.entry.title] == 1 else listed.name for listed in documents]
        unreadable = [problem.where for problem in self._readiness.problems if self._pile.is_all]
        judged = sum(row.cells[0].status in ("found", "not_stated") for row in rows) / (len(rows) + len(unreadable))
        # Words that no document has may only be the wrong words.
        is_in_other_words = not self._model and all(row.cells[0].status != "found" for row in rows)
        coverage, seconds = round(100 * judged, 1), round(time.monotonic() - self._started, 2)
        notes = [f"{self._reused:,} documents were unchanged, and kept their rows from an earlier run."] * bool(
            self._reused
        )
        return Report(
            id=request.id,
            run_id=self._run_id,
            question=request.question,
            status="answered" if judged == 1 and not self._pile.intent.in_all else "partial",
            answer=summed_up(self._pile.intent, rows, names, unreadable, by_model=bool(model)),
            sections=(),
            missing_aspects=(),
            disagreements=(),
            sources=sources,
            strategy=self._strategy,
            rounds=(
                Round(
                    1,
                    self._columns,
                    coverage,
                    Criteria(*[judged == 1] * 5),
                    pages_read=len(self._done),
                    seconds=seconds,
                ),
            ),
            stop_reason=reason,
            quality=formulas.quality({"coverage": coverage}),
            problems=(*self._readiness.problems, *self._problems),
            created=self._created,
            notes=(*self._readiness.notes, *notes, *(model.notes if model else ())),
            llm=ModelUse(model.name, model.calls, model.input_tokens, model.output_tokens) if model else None,
            follows=followed_run(request),
            confidence="low" if judged < 1 or is_in_other_words else "high" if model else "medium",
            mode="each",
            skipped=self._readiness.skipped,
            history=history_of(request),
            table=ReportTable(self._columns, rows),
            covered=(Covered("document", len(self._done), len(rows) + len(unreadable)),),
        )

    def _row(self, number: int, listed: ListedDocument) -> tuple[JudgedSource, TableRow]:
        entry, trust = listed.entry, self._parts.settings.own_files_authority / 100
        source = JudgedSource(number, entry.doc_id, entry.doc_id, entry.title, 0.0, trust, False, date=entry.date)
        if listed.name not in self._done:
            return source, TableRow(number, entry.doc_id, (TableCell("unread"),) * len(self._columns))
        document, library, cells = self._done[listed.name]
        cited = [
            TableCell(cell.status, cell.text, tuple(citation_at(document, number, *quote) for quote in cell.quotes))
            for cell in cells
        ]
        relevance, is_cited = max(_RELEVANCE[cell.status] for cell in cells), any(cell.quotes for cell in cells)
        source = replace(source, url=document.url, relevance=relevance, cited=is_cited, found_by=(library,))
        source = replace(source, reason="It was asked.", via=document.via, author=document.author, work=document.work)
        return source, TableRow(number, entry.doc_id, tuple(cited))


def _without_its_number(cell: TableCell) -> Cell:
    return Cell(cell.status, cell.text, tuple((citation.offset or 0, citation.quote) for citation in cell.citations))
