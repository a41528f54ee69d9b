"""Whether a claim is supported, and which sentences of another tool's report are."""

import asyncio
import math
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from siftwell.api.blocking import blocking
from siftwell.api.engine import Engine
from siftwell.api.reading import Target, read_one
from siftwell.checking.checker import Checker, Finding
from siftwell.checking.claims import Check, ReportCheck, SourceCheck
from siftwell.checking.evidence import Evidence
from siftwell.checking.markdown import Cited, cited_sentences
from siftwell.errors import InputError, ReadError, SiftwellError
from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.records.documents import Document
from siftwell.records.events import Progress
from siftwell.records.places import Paths
from siftwell.records.results import Problem, Query, Result
from siftwell.report.links import is_web
from siftwell.results.filters import SiteRules
from siftwell.settings.loading import load_settings
from siftwell.sources.base import Library
from siftwell.text.files import read_text
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.toolbox.excerpts import Open
from siftwell.toolbox.records import NamedDocument
from siftwell.toolbox.toolbox import Toolbox

MAX_CLAIM_CHARACTERS = 10_000
MAX_REPORT_CHARACTERS = 2_000_000
MAX_REPORT_PAGES = 1000

_Page = tuple[Document, Evidence]
_Read = Callable[[Engine, Target], Awaitable[Document]]


async def check_async(
    claim: str,
    evidence: str | Sequence[str] | None = None,
    *,
    against: Target | Sequence[Target] = (),
    within: Paths | None = None,
    sources: Sequence[str] | None = None,
    support_threshold: float | None = None,
    refresh: bool | None = None,
    **settings: Any,
) -> Check:
    """Check a claim against texts, or against URLs and files, or with neither against what a search finds."""
    named = {"within": within, "sources": sources, "support_threshold": support_threshold, "refresh": refresh}
    async with Engine(load_settings(**named, **settings)) as engine:
        return await check_with(engine, claim, evidence, against=against)


async def check_report_async(
    path: str | os.PathLike[str],
    *,
    support_threshold: float | None = None,
    refresh: bool | None = None,
    **settings: Any,
) -> ReportCheck:
    """Read the pages that a Markdown report cites, and check each sentence against its own."""
    async with Engine(load_settings(support_threshold=support_threshold, refresh=refresh, **settings)) as engine:
        file = await asyncio.to_thread(Path(path).expanduser)
        return await check_report_with(engine, await asyncio.to_thread(read_text, file), file.parent)


check = blocking(check_async)
check_report = blocking(check_report_async)


async def check_with(
    engine: Engine,
    claim: str,
    evidence: str | Sequence[str] | None = None,
    *,
    against: Target | Sequence[Target] = (),
    read: _Read = read_one,
) -> Check:
    """`against` may name any file on this machine, so a server passes a `read` that keeps to its own."""
    if len(claim) > MAX_CLAIM_CHARACTERS:
        raise InputError(f"The claim is longer than {MAX_CLAIM_CHARACTERS:,} characters. Check it in parts.")
    if not (claim := one_line(claim).strip()):
        raise InputError("The claim is empty. Give a sentence to check.")
    targets = [against] if isinstance(against, str | os.PathLike) else against
    if evidence is not None and targets:
        raise InputError("Give the evidence either as texts or as pages to read, not both.")
    checker = Checker(engine.models, engine.settings.support_threshold)
    if evidence is not None:
        texts = [evidence] if isinstance(evidence, str) else evidence
        return _as_check(claim, await asyncio.to_thread(lambda: checker.check(claim, Evidence.of_texts(texts))))
    problems: list[Problem] = []
    pages = await (_named(engine, targets, read, problems) if targets else _searched(engine, claim, problems))
    return replace(await asyncio.to_thread(_against_pages, checker, claim, pages), problems=tuple(problems))


async def check_report_with(engine: Engine, markdown: str, folder: Path = Path()) -> ReportCheck:
    """`folder` is the report's own, from which its relative links lead."""
    if len(markdown) > MAX_REPORT_CHARACTERS:
        raise InputError(f"The report is longer than {MAX_REPORT_CHARACTERS:,} characters. Check it in parts.")
    sentences = await asyncio.to_thread(cited_sentences, markdown, language_of(markdown))
    cited = [sentence for sentence in sentences if sentence.targets]
    targets = list(dict.fromkeys(_page_of(target) for sentence in cited for target in sentence.targets))
    if not targets:
        raise InputError("The report has no sentence with a link, a footnote or a numbered source, so none to check.")
    if len(targets) > MAX_REPORT_PAGES:
        raise InputError(f"The report cites more than {MAX_REPORT_PAGES:,} pages. Check it in parts.")
    outcomes = {
        target: outcome if isinstance(outcome, Problem) else await _with_evidence(outcome.document)
        for target, outcome in (await read_cited(engine, targets, link_opener(engine, folder))).items()
    }
    checker, checks = Checker(engine.models, engine.settings.support_threshold), []
    for number, sentence in enumerate(cited, 1):
        checked = await asyncio.to_thread(_check_cited, checker, sentence, outcomes)
        checks.append(replace(checked, id=number, line=sentence.line))
        engine.on_progress(Progress("Checking sentences", number, len(cited)))
    problems = tuple(outcome for target in targets if isinstance(outcome := outcomes[target], Problem))
    return ReportCheck(tuple(checks), tuple(sentence.text for sentence in sentences if not sentence.targets), problems)


def _page_of(target: str) -> str:
    return (target.partition("#") if is_web(target) else target.rpartition("#"))[0] or target


def link_opener(engine: Engine, folder: Path) -> Open:
    """A link leads into the engine's libraries, or to the web under the address guard. It never opens another file."""
    tools = Toolbox(engine) if engine.settings.within or engine.settings.sources else None

    async def opened(name: str) -> NamedDocument:
        if tools and (held := await tools.own_document(name if is_web(name) else str(folder / name), loosely=False)):
            return held
        if is_web(name):
            return NamedDocument(name, await engine.reader.read(name))
        if not tools:
            raise ReadError("not a web address; name its folder with --in")
        return await tools.document(name)

    return opened


async def read_cited(engine: Engine, targets: Sequence[str], opened: Open) -> dict[str, NamedDocument | Problem]:
    """By target. A document that is cited in several places is read once."""
    pages = list(dict.fromkeys(map(_page_of, targets)))
    outcomes: dict[str, NamedDocument | Problem] = {}
    turns = asyncio.Semaphore(engine.settings.reads_at_once)

    async def read(page: str) -> None:
        try:
            if page.startswith("["):
                raise ReadError("the report gives no address for this source")
            async with turns:
                source = await opened(page if is_web(page) else unquote(page))
            if source.document.via != "file" and source.document.confidence < LOW_CONFIDENCE:
                raise ReadError("; ".join(source.document.notes))
            outcomes[page] = source
        except (ReadError, InputError) as error:
            outcomes[page] = Problem(page, str(error))
        engine.on_progress(Progress("Reading the cited pages", len(outcomes), len(pages)))

    await asyncio.gather(*map(read, pages))
    return {target: outcomes[_page_of(target)] for target in targets}


def _check_cited(checker: Checker, sentence: Cited, outcomes: dict[str, _Page | Problem]) -> Check:
    own = [outcomes[page] for page in dict.fromkeys(map(_page_of, sentence.targets))]
    problems = tuple(outcome for outcome in own if isinstance(outcome, Problem))
    checked = _against_pages(checker, sentence.text, [outcome for outcome in own if isinstance(outcome, tuple)])
    if problems and checked.verdict in ("partial", "unsupported"):  # the unread page may well say it
        checked = replace(checked, verdict="unchecked", reasons=("a source that it cites could not be read",))
    if sentence.borrowed and checked.verdict != "supported":
        note = "it has no citation of its own, so the next one in its paragraph was used"
        checked = replace(checked, reasons=(*checked.reasons, note))
    return replace(checked, problems=problems)


def _against_pages(checker: Checker, claim: str, pages: Sequence[_Page]) -> Check:
    best, each = checker.check_each(claim, [evidence for _, evidence in pages])
    sources = [
        SourceCheck(document.url, document.title, found.verdict, round(found.support, 4), _texts(found))
        for (document, _), found in zip(pages, each, strict=True)
    ]
    sources.sort(key=lambda source: (source.verdict != best.verdict, -source.support))
    checked = replace(_as_check(claim, best), sources=tuple(sources))
    if best.verdict == "supported" and any(source.verdict == "contradicted" for source in sources):
        return replace(checked, reasons=("another source says otherwise",))
    return checked


def _as_check(claim: str, finding: Finding) -> Check:
    return Check(claim, finding.verdict, round(finding.support, 4), _texts(finding), finding.reasons)


def _texts(finding: Finding) -> tuple[str, ...]:
    return tuple(quote.text for quote in finding.quotes)


async def _with_evidence(document: Document) -> _Page:
    return document, await asyncio.to_thread(Evidence.of_document, document)


async def _named(engine: Engine, targets: Sequence[Target], reader: _Read, problems: list[Problem]) -> list[_Page]:
    async def read(target: Target) -> Document:
        document = await reader(engine, target)
        if document.via != "file" and document.confidence < LOW_CONFIDENCE:
            raise ReadError("; ".join(document.notes))
        return document

    return await _all_read({os.fspath(target): read(target) for target in dict.fromkeys(targets)}, problems)


async def _searched(engine: Engine, claim: str, problems: list[Problem]) -> list[_Page]:
    searcher, rules = engine.searcher, SiteRules(engine.settings)
    libraries = {source.name: source for source in engine.sources if isinstance(source, Library)}
    for library in libraries.values():
        problems += (await library.prepare()).problems
    found = await searcher.search(Query(claim, engine.settings.results_per_query, language_of(claim)), patient=True)
    problems += found.problems
    if found.all_failed:
        raise SiftwellError(f"Every source failed.{_causes(found.problems)}")

    async def read(result: Result) -> Document:
        if own := next((hit for hit in result.hits if hit.doc_id), None):
            return await libraries[own.source].document(own.doc_id or "")
        page = await searcher.read(result, lambda: engine.reader, math.inf, problems.append)
        if page.via == "snippet":  # too little to judge a claim by
            raise ReadError("; ".join(page.notes))
        if refusal := rules.refusal(page.url):  # a redirect may lead to a blocked site
            raise ReadError(refusal)
        return page

    return await _all_read(
        {result.url: read(result) for result in found.results[: engine.settings.check_pages]}, problems
    )


async def _all_read(readings: dict[str, Awaitable[Document]], problems: list[Problem]) -> list[_Page]:
    """Not to have read anything is a failure, and never "unsupported"."""
    pages, failures = [], []
    for where, outcome in zip(readings, await asyncio.gather(*readings.values(), return_exceptions=True), strict=True):
        if isinstance(outcome, ReadError):
            failures.append(Problem(where, str(outcome)))
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            pages.append(await _with_evidence(outcome))
    if failures and not pages:
        raise ReadError(f"No evidence could be read.{_causes(failures)}")
    problems += failures
    return pages


def _causes(problems: Sequence[Problem]) -> str:
    return "".join(f"\n  {problem.where}: {problem.cause}" for problem in problems)
