"""Computing over tables: a query of the user's, or a question about all rows."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from siftwell.api.blocking import blocking
from siftwell.api.engine import Engine
from siftwell.errors import InputError
from siftwell.index.tabulating import open_tables, run_query
from siftwell.records.events import Event, Finished, OnProgress, PageRead, Planned, ignore_progress
from siftwell.records.places import Paths
from siftwell.records.report import JudgedSource, Quality, RelevanceParts, Report, Strategy
from siftwell.records.request import Request
from siftwell.settings.loading import load_settings
from siftwell.tabular.answering import answer_from_rows, may_be_about_rows
from siftwell.tabular.database import QueryResult, Tables

MOST_ROWS = 1_000_000
_FEW_DOCUMENTS = 10  # among more, a question without a model is put to sheets alone


async def sql_async(
    query: str,
    *,
    within: Paths | None = None,
    limit: int = MOST_ROWS,
    include: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> QueryResult:
    """Run one SELECT, in SQLite's dialect, over the tables that `tables` lists."""
    if not isinstance(query, str) or not 1 <= limit <= MOST_ROWS:
        raise InputError(f"Give the query as text, and a limit from 1 to {MOST_ROWS:,}.")
    async with Engine(
        load_settings(within=within, include=include, exclude=exclude, **settings), on_progress
    ) as engine:
        return await run_query(_places(engine), query, limit, on_progress)


async def tables_async(
    *,
    within: Paths | None = None,
    include: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Tables:
    """The sheets, CSV files and tables within documents, with their typed columns."""
    async with Engine(
        load_settings(within=within, include=include, exclude=exclude, **settings), on_progress
    ) as engine:
        return await open_tables(_places(engine), on_progress=on_progress)


sql = blocking(sql_async)
tables = blocking(tables_async)


def _places(engine: Engine) -> Sequence[object]:
    if not engine.settings.within:
        raise InputError("Name the files, as in `siftwell sql --in orders.csv`.")
    return engine.libraries.open(engine.settings.within)


async def answer_by_query(
    engine: Engine, run_id: str, request: Request, emit: Callable[[Event], None]
) -> Report | None:
    """The whole run, if the question is about all the rows of a table. Otherwise nothing is emitted."""
    settings, question = engine.settings, request.question
    is_steered = request.aspects or request.mode not in (None, "answer")
    if is_steered or (settings.llm and settings.llm_mode != "steps"):
        return None
    if not may_be_about_rows(question):
        return None
    found = await open_tables(engine.sources, _FEW_DOCUMENTS, engine.on_progress)
    earlier = request.follows and request.follows.report
    history = request.history or ((*earlier.history, earlier.question) if earlier else ())
    has_prose = bool(found.others) or len(engine.sources) > len(engine.libraries.open(settings.within))
    outcome = await asyncio.to_thread(answer_from_rows, question, found, has_prose, bool(history))
    if not outcome or (settings.llm and not outcome.answer):
        return None
    emit(Planned(run_id, Strategy()))
    score, sources = 100.0 * bool(outcome.answer), []
    for source_id, table in enumerate(outcome.tables, 1):
        emit(PageRead(document := await asyncio.to_thread(table.document)))
        judged = JudgedSource(source_id, table.doc_id, table.url, document.title, 100.0, 1.0, cited=True)
        parts, reason = RelevanceParts(30, 40, 30), "It holds the table that the question is about."
        sources.append(
            replace(judged, reason=reason, relevance_parts=parts, found_by=(table.library,), date=document.date)
        )
    report = Report(
        id=request.id,
        run_id=run_id,
        question=question,
        status="answered" if outcome.answer else "not_found",
        answer=outcome.answer,
        sections=(),
        missing_aspects=(),
        disagreements=(),
        sources=tuple(sources),
        strategy=Strategy(),
        rounds=(),
        stop_reason="computed" if outcome.answer else "needs_query",
        quality=Quality(score, "excellent" if score else "low", {"coverage": score}),
        problems=found.problems,
        created=engine.clock(),
        notes=outcome.notes,
        follows=earlier.run_id if earlier else None,
        confidence="low" if not outcome.answer else "high" if outcome.is_sure and not found.problems else "medium",
        short_answer=outcome.short_answer,
        history=history,
        table=outcome.table,
        covered=outcome.covered,
    )
    emit(Finished(report))
    return report
