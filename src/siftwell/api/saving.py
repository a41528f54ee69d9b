"""Another agent's answer, checked sentence by sentence and saved as a run."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from siftwell.api.asking import checked, new_run_id
from siftwell.api.checking import MAX_REPORT_PAGES, read_cited
from siftwell.api.engine import Engine
from siftwell.assisted.annotating import Annotator, Checked
from siftwell.assisted.markup import Sentence, parse_draft
from siftwell.assisted.passages import PassageBook
from siftwell.assisted.statements import statements_of
from siftwell.assisted.verifying import verified
from siftwell.checking.checker import Checker
from siftwell.checking.grounding import check_figures
from siftwell.checking.markdown import with_marks
from siftwell.errors import InputError, SiftwellError
from siftwell.extraction.locating import Locator, locate
from siftwell.llm.model import LEAST_FOR_AN_AGENT, LanguageModel
from siftwell.records.documents import Document, Passage
from siftwell.records.events import Finished, PageRead
from siftwell.records.report import JudgedSource, ModelUse, Parsed, Quality, Report, Section, Statement, Strategy
from siftwell.records.request import Request
from siftwell.records.results import Problem
from siftwell.report import wording
from siftwell.report.links import is_web
from siftwell.results.authority import Authority
from siftwell.saved.setups import setup_of
from siftwell.store.runs import Runs
from siftwell.tabular.database import QueryResult
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.text.shortening import cut_at_a_word
from siftwell.text.words import words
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
_NEAREST = 3  # passages
_QUERY_CHARACTERS = 8000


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
    problems = list(dict.fromkeys(outcome for outcome in outcomes.values() if isinstance(outcome, Problem)))
    read = {target: outcome for target, outcome in outcomes.items() if isinstance(outcome, NamedDocument)}
    results = [await Toolbox(engine).sql(query) for query in queries]
    if problems and not (read or results):
        raise InputError(f"Nothing that it cites could be read. {problems[0].where}: {problems[0].cause}")

    book, targets = PassageBook(), {id: target for target, id in ids.items()}
    book.documents = {use.table.doc_id: use.table.document() for result in results for use in result.taken}
    book.documents |= {source.document.doc_id: source.document for source in read.values()}
    totals = [book.cite_query(result, result.text(_QUERY_CHARACTERS)) for result in results if result.taken]
    annotator = Annotator(Checker(engine.models, engine.settings.support_threshold), book, [request.question], language)
    cited_places = [[targets[id] for id in sentence.marks.ids if id in targets] for sentence in sentences]
    unchecked = [
        await asyncio.to_thread(_with_its_passages, sentence, places, read, totals, annotator)
        for sentence, places in zip(sentences, cited_places, strict=True)
    ]
    reviewer = await _reviewer(engine, problems.append)
    found = await verified(unchecked, annotator, reviewer, engine.on_progress, problems.append)
    found = [  # the source that was not read may well say it
        Checked(said.sentence, basis=said.basis, doubt="a source that it cites could not be read")
        if said.verdict in ("partial", "unsupported") and not said.holds and not read.keys() >= set(places)
        else said
        for said, places in zip(found, cited_places, strict=True)
    ]
    found = [_held_to_its_query(said, annotator) for said in found]
    sources = _sources(engine, book.documents)
    statements = list(statements_of(found, book, sources))
    answer, sections = _divided(sentences, statements)
    standings = [standing for standing in map(wording.standing, statements) if standing]
    is_sound = "contradicted" not in standings and standings[:1] in (["confirmed"], ["inference"], ["gap"])
    cited = {citation.source_id for statement in statements for citation in statement.citations}
    is_whole = {"confirmed", "inference"}.issuperset(standings)
    judges = " and ".join(dict.fromkeys(said.judged_by for said in found if said.judged_by))
    report = Report(
        run_id=new_run_id(),
        question=request.question,
        status="not_found" if declines else "answered" if is_whole else "partial",
        answer=answer,
        sections=sections,
        missing_aspects=(),
        disagreements=(),
        sources=tuple(replace(source, cited=source.source_id in cited) for source in sources.values()),
        strategy=Strategy(parsed=Parsed(language)),
        rounds=(),
        stop_reason="handed_in",
        quality=Quality(0.0, "low", {}),
        problems=tuple(problems),
        created=engine.clock(),
        llm=ModelUse("your own agent", sentences=dict(Counter(standings)), mode="agent", checked_by=judges or None),
        confidence=None if is_sound else "low",
    )
    runs = Runs(engine.store)
    with engine.store.transaction():
        runs.start(report.run_id, report.question, setup_of(engine.settings, request), private=True)  # it saw anything
        for document in book.documents.values():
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


def _with_its_passages(
    sentence: Sentence,
    places: Sequence[str],
    read: Mapping[str, NamedDocument],
    totals: list[str],
    annotator: Annotator,
) -> Checked:
    """A link names a place or a whole document. The sentence cites the passages there that come nearest to it."""
    book, passages = annotator.book, list[Passage]()
    for target in filter(read.__contains__, places):
        source, there = read[target], list[Passage]()
        with suppress(InputError):
            if "#" in target:
                place = locate(source.document, Locator.of_fragment(target.rpartition("#")[2]))
                there += source.passages_in(place.offset, place.end)
        passages += there if len(there) <= _NEAREST else annotator.nearest(sentence, there, _NEAREST)
        passages += annotator.nearest(sentence, source.passages, _NEAREST) or source.passages[:_NEAREST]
    book.seen |= dict.fromkeys(passages)
    marks = replace(sentence.marks, ids=tuple(dict.fromkeys(map(book.id_of, passages))))

    def lacks_a_figure(given: Sequence[Passage]) -> bool:
        return bool(check_figures(sentence.claim, given, annotator.asked, language=annotator.language).absent)

    giving = [id for id in totals if not lacks_a_figure([book.passages[id]])]
    if giving and marks.basis in ("stated", "derived") and lacks_a_figure(passages):
        result = book.queries[book.passages[giving[0]]]
        marks = replace(marks, ids=(book.cite_query(result, _named_rows(result, sentence.claim)),), basis="derived")
    return annotator.unchecked(replace(sentence, marks=marks))


def _named_rows(result: QueryResult, claim: str) -> str:
    """A sentence that names some rows of a result is held to those, and may not take a neighbour's figure."""
    held = set(words(claim))
    rows = [row for row in result.rows if any(isinstance(c, str) and set() < set(words(c)) <= held for c in row)]
    return replace(result, rows=tuple(rows) or result.rows).text(_QUERY_CHARACTERS)


def _held_to_its_query(said: Checked, annotator: Annotator) -> Checked:
    """An inference may take a figure from any sentence that holds, and so from one about the neighbouring row."""
    rows = [*filter(annotator.is_a_query, annotator.cited_by(said.sentence))]
    absent = rows and check_figures(said.sentence.claim, rows, annotator.asked, language=annotator.language).absent
    if not (absent and said.holds):
        return said
    return replace(said, verdict="unsupported", doubt=f'the rows that it names do not have "{absent[0]}"')


async def _reviewer(engine: Engine, on_problem: Callable[[Problem], None]) -> LanguageModel | None:
    """The model that is connected, if it is a capable one."""
    if not engine.settings.llm or engine.settings.llm_mode == "steps":
        return None
    try:
        await (model := LanguageModel(engine.settings, engine.http)).verify()
    except SiftwellError as error:
        on_problem(Problem(engine.settings.llm, f"{error} The entailer checked the sentences."))
        return None
    return model if model.calls_tools is not False and model.context >= LEAST_FOR_AN_AGENT else None


def _sources(engine: Engine, documents: Mapping[str, Document]) -> dict[str, JudgedSource]:
    authority, own = Authority(engine.settings), engine.settings.own_files_authority / 100
    return {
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
        for number, (doc_id, document) in enumerate(documents.items(), 1)
    }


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
