"""Another agent's answer, checked sentence by sentence and saved as a run."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from siftwell.api.asking import checked, new_run_id
from siftwell.api.checking import MAX_REPORT_PAGES, read_cited
from siftwell.api.engine import Engine
from siftwell.assisted.markup import Sentence, parse_draft
from siftwell.checking.checker import Checker, Finding
from siftwell.checking.evidence import Evidence, Quote
from siftwell.checking.grounding import absent_commands, check_figures
from siftwell.checking.markdown import with_marks
from siftwell.errors import InputError
from siftwell.extraction.locating import Locator, locate
from siftwell.records.events import Finished, PageRead, Progress
from siftwell.records.report import JudgedSource, ModelUse, Parsed, Quality, Report, Section, Statement, Strategy
from siftwell.records.request import Request
from siftwell.records.results import Problem
from siftwell.report import wording
from siftwell.report.links import is_web
from siftwell.research.quoting import citation_at
from siftwell.results.authority import Authority
from siftwell.saved.setups import setup_of
from siftwell.store.runs import Runs
from siftwell.tabular.database import QueryResult
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.text.shortening import cut_at_a_word
from siftwell.toolbox.excerpts import Open
from siftwell.toolbox.records import NamedDocument
from siftwell.toolbox.toolbox import Toolbox

MAX_ANSWER_CHARACTERS = 200_000
HOW_TO_CITE = (
    "End each sentence, list item or table row with a link to the document that says so, by its name and place: "
    "[1](pump.md#fuses), [2](lease.pdf#page=3), [3](notes.txt#offset=620) or a web address. "
    "Add [infer] to a conclusion of your own, and write its sums out (3 × 45 = 135). "
    "Add [gap] where you say what the sources lack."
)

_MOST_DOUBTS_LISTED = 30
_PREMISES_CITED = 4
_UNCITED = Finding("unsupported", 0.0, reasons=("it cites nothing",))


async def save_with(engine: Engine, question: str, markdown: str, opened: Open, queries: Sequence[str] = ()) -> Report:
    """`opened` settles what a link may lead to, and `queries` are the SQL behind its totals.

    With no question, the opening heading is taken for it.
    """
    if len(markdown) > MAX_ANSWER_CHARACTERS:
        raise InputError(f"The answer is longer than {MAX_ANSWER_CHARACTERS:,} characters. Save it in parts.")
    ids: dict[str, str] = {}
    language = language_of(markdown)

    def mark(target: str) -> str:
        return f"[{ids.setdefault(target, f'P{len(ids) + 1}')}]"

    sentences = await asyncio.to_thread(lambda: parse_draft(with_marks(markdown, mark), language))
    title = sentences.pop(0).text if sentences and sentences[0].level == 1 else ""
    if not (question.strip() or title):
        raise InputError("Give the question that this answers, or begin the answer with it as a `#` heading.")
    request = checked(Request(question.strip() or title))
    declines = not (ids or queries) and any(sentence.marks.basis == "gap" for sentence in sentences)
    if not (ids or queries or declines) or len(ids) > MAX_REPORT_PAGES:
        raise InputError(f"An answer must cite from 1 to {MAX_REPORT_PAGES:,} places. {HOW_TO_CITE}")
    outcomes = await read_cited(engine, list(ids), opened)
    problems = tuple(dict.fromkeys(outcome for outcome in outcomes.values() if isinstance(outcome, Problem)))
    read = {target: outcome for target, outcome in outcomes.items() if isinstance(outcome, NamedDocument)}
    results = [await Toolbox(engine).sql(query) for query in queries]
    if problems and not (read or results):
        raise InputError(f"Nothing that it cites could be read. {problems[0].where}: {problems[0].cause}")

    review = _Review(engine, request.question, read, {id: target for target, id in ids.items()}, results)
    statements = []
    for sentence in sentences:
        statements.append(await asyncio.to_thread(review.statement, sentence))
        engine.on_progress(Progress("Checking sentences", len(statements), len(sentences)))
    answer, sections = _divided(sentences, statements)
    standings = [standing for standing in map(wording.standing, statements) if standing]
    is_sound = "contradicted" not in standings and standings[:1] in (["confirmed"], ["inference"], ["gap"])
    cited = {citation.source_id for statement in statements for citation in statement.citations}
    is_whole = {"confirmed", "inference"}.issuperset(standings)
    report = Report(
        run_id=new_run_id(),
        question=request.question,
        status="not_found" if declines else "answered" if is_whole else "partial",
        answer=answer,
        sections=sections,
        missing_aspects=(),
        disagreements=(),
        sources=tuple(replace(source, cited=source.source_id in cited) for source in review.sources.values()),
        strategy=Strategy(parsed=Parsed(language)),
        rounds=(),
        stop_reason="handed_in",
        quality=Quality(0.0, "low", {}),
        problems=problems,
        created=engine.clock(),
        llm=ModelUse("your own agent", sentences=dict(Counter(standings)), mode="agent", checked_by=review.checked_by),
        confidence=None if is_sound else "low",
    )
    runs = Runs(engine.store)
    with engine.store.transaction():
        runs.start(report.run_id, report.question, setup_of(engine.settings, request), private=True)  # it saw anything
        for document in review.documents.values():
            runs.record(report.run_id, PageRead(document))
        runs.record(report.run_id, Finished(report))
    return report


def saved_text(report: Report) -> str:
    """What the agent needs in order to mend its answer."""
    counts = ", ".join(f"{count} {name}" for name, count in (report.llm.sentences if report.llm else {}).items())
    lines = [f"Saved as run {report.run_id}. Its sentences: {counts}."]
    doubted = [s for s in report.statements if wording.standing(s) in ("unconfirmed", "contradicted", "unchecked")]
    for statement in doubted[:_MOST_DOUBTS_LISTED]:
        lines.append(f"- {wording.standing(statement)}: {cut_at_a_word(statement.text, 200)} ({statement.doubt})")
        lines += [f"> The source: {cut_at_a_word(citation.quote, 300)}" for citation in statement.citations[:1]]
    lines += [f"Problem: {line}" for line in wording.problem_lines(report.problems)]
    lines.append(f"`siftwell show {report.run_id}` prints it, and the web app has it at /runs/{report.run_id}.")
    return "\n".join(map(one_line, lines))


class _Review:
    """Blocks."""

    def __init__(
        self,
        engine: Engine,
        question: str,
        read: Mapping[str, NamedDocument],
        targets: Mapping[str, str],
        results: Sequence[QueryResult],
    ) -> None:
        self.documents = {use.table.doc_id: use.table.document() for result in results for use in result.taken}
        self.documents |= {source.document.doc_id: source.document for source in read.values()}
        self._results = [result for result in results if result.taken]
        authority, own = Authority(engine.settings), engine.settings.own_files_authority / 100
        self.sources = {
            doc_id: JudgedSource(
                number,
                doc_id,
                document.url,
                document.title,
                100.0,
                authority(document.url) if is_web(document.url) else own,
                True,
                "the agent cited it",
                via=document.via,
                archived_on=document.archived_on,
                author=document.author,
                date=document.date,
                work=document.work,
            )
            for number, (doc_id, document) in enumerate(self.documents.items(), 1)
        }
        self.checked_by: str | None = None
        self._checker = Checker(engine.models, engine.settings.support_threshold)
        self._read = read
        self._targets = targets
        self._question = question
        self._held: list[str] = []  # the claims that were confirmed
        self._quotes: dict[Quote, None] = {}  # that bear on the sentences so far
        self._evidence = cache(self._evidence_at)

    def statement(self, sentence: Sentence) -> Statement:
        number, basis = f"{sentence.number} " * bool(sentence.number), sentence.marks.basis
        styled = tuple(replace(s, start=s.start + len(number), end=s.end + len(number)) for s in sentence.styled)
        text = (number + sentence.text).rstrip()
        plain = Statement(text, (), sentence.kind, "unchecked", depth=sentence.depth, basis=basis, styled=styled)
        plain = replace(plain, runs_on=sentence.runs_on)
        if basis not in ("stated", "derived"):
            return plain
        targets = [self._targets[id] for id in sentence.marks.ids if id in self._targets]
        readable = [target for target in targets if target in self._read]
        finding = self._stated(sentence, readable) if readable else _UNCITED
        if finding.verdict != "supported" and (result := self._giving(sentence)):
            self._held.append(sentence.claim)
            computed = result.citations(lambda table: self.sources[table.doc_id].source_id)
            return replace(plain, citations=computed, verdict="partial", basis="derived")
        if basis == "derived" and finding.verdict != "supported":
            finding = self._inferred(sentence, finding)
        if readable != targets and finding.verdict in ("partial", "unsupported"):  # the unread one may well say it
            return replace(plain, doubt="a source that it cites could not be read")
        self.checked_by = finding.judged_by or self.checked_by
        citations = tuple(
            citation_at(self.documents[doc_id], self.sources[doc_id].source_id, offset, quote.text)
            for quote in finding.quotes
            for doc_id, offset in [(quote.passage.doc_id, quote.passage.start + quote.start)]
        )
        self._quotes |= dict.fromkeys(finding.quotes)
        judged = replace(plain, citations=citations, verdict=finding.verdict)
        if finding.verdict == "supported":
            self._held.append(sentence.claim)
            return replace(judged, basis="stated")
        if basis == "derived" and finding.verdict == "partial":
            return judged
        return replace(judged, doubt=next(iter(finding.reasons), "the cited text does not say all of it"))

    def _stated(self, sentence: Sentence, targets: Sequence[str]) -> Finding:
        """By the places that it cites; if those do not settle it, by their whole documents."""
        places = list(dict.fromkeys(map(self._evidence, targets)))
        finding = self._checker.check_each(sentence.claim, places, context=sentence.context)[0]
        if finding.verdict in ("supported", "contradicted") or not any("#" in target for target in targets):
            return finding
        wholes = list(dict.fromkeys(self._evidence(target, True) for target in targets))
        wider = self._checker.check_each(sentence.claim, wholes, context=sentence.context)[0]
        return wider if wider.verdict == "supported" else finding

    def _giving(self, sentence: Sentence) -> QueryResult | None:
        """The query whose result has the figures that the sentence adds to the question."""

        def lacks(texts: Sequence[str]) -> bool:
            given, language = [self._question, *texts], language_of(sentence.text)
            return bool(check_figures(sentence.claim, (), given, language=language).absent)

        if not self._results or not lacks(()):
            return None
        return next((result for result in self._results if not lacks([*map(" | ".join, result.texts)])), None)

    def _inferred(self, sentence: Sentence, finding: Finding) -> Finding:
        """No model judges the reasoning. Its figures and commands must come from the sources or the question."""
        earlier = list(self._quotes)
        passages = list(dict.fromkeys(quote.passage for quote in (*finding.quotes, *earlier)))
        given = [self._question, *self._held]
        figures = check_figures(sentence.claim, passages, given, language=language_of(sentence.text))
        absent = (*figures.absent, *absent_commands(sentence.claim, passages, given))
        reasons = (*figures.wrong_sums, *(f'"{name}" is neither given nor calculated' for name in absent))
        if reasons or not passages:
            return replace(finding, verdict="unsupported", reasons=reasons or finding.reasons)
        return replace(finding, verdict="partial", quotes=finding.quotes or tuple(earlier[-_PREMISES_CITED:]))

    def _evidence_at(self, target: str, whole: bool = False) -> Evidence:
        source = self._read[target]
        first = next(other for other, same in self._read.items() if same is source)
        if not whole and "#" in target:
            with suppress(InputError):
                place = locate(source.document, Locator.of_fragment(target.rpartition("#")[2]))
                return Evidence(source.passages_in(place.offset, place.end))
        return Evidence(source.passages) if (target, whole) == (first, True) else self._evidence(first, True)


def _divided(
    sentences: Sequence[Sentence], statements: Sequence[Statement]
) -> tuple[tuple[Statement, ...], tuple[Section, ...]]:
    """The top headings open sections, and what comes before the first is the answer."""
    top = min((sentence.level for sentence in sentences if sentence.level), default=0)
    parts: list[tuple[str, list[Statement]]] = [("", [])]
    for sentence, statement in zip(sentences, statements, strict=True):
        if top and sentence.level == top and parts[0][1]:
            parts.append((sentence.text, []))
        else:
            parts[-1][1].append(statement)
    return tuple(parts[0][1]), tuple(Section(heading, tuple(held)) for heading, held in parts[1:] if held)
