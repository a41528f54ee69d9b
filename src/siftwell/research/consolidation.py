"""From a judgement and a draft to the numbers and the report."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from rapidfuzz.fuzz import token_sort_ratio

from siftwell.records.report import Disagreement, JudgedSource, Quality, Section, Statement, Status
from siftwell.research import formulas
from siftwell.research.evidence import Aspect
from siftwell.research.state import Page, RunState
from siftwell.research.steps import COVERS, Draft, JudgedPage, Judgement
from siftwell.results.reprints import COMPARED, group_reprints
from siftwell.results.trust import reassess, recency
from siftwell.results.urls import registered_domain
from siftwell.settings.loading import Settings
from siftwell.text.words import words

_SAME_WORDING = 80  # percent
_VITAL = re.compile(r"\d+|(?<= )[A-Z]\w+|\b(?:no|not|non|never)\b|n['’]t|[不没未않없]")


@dataclass(frozen=True)
class Coverage:
    """Where a run stands after a round."""

    sources: dict[str, JudgedSource]  # by doc_id, best first
    best_relevances: dict[str, float]  # for each covered aspect, that of its best page
    missing: tuple[Aspect, ...]
    domains: tuple[str, ...]  # of the relevant pages; a document of the user's is its own, and a reprint has none

    @property
    def aspects(self) -> int:
        return len(self.best_relevances) + len(self.missing)

    @property
    def score(self) -> float:
        return formulas.coverage(self.aspects, list(self.best_relevances.values()))

    @property
    def mean_relevance(self) -> float:
        return fmean(self.best_relevances.values() or [0])

    @property
    def status(self) -> Status:
        return "not_found" if not self.best_relevances else "partial" if self.missing else "answered"


def measure_coverage(state: RunState, judgement: Judgement, today: dt.date, settings: Settings) -> Coverage:
    judged = [_source(page, state, judgement, today, settings) for page in judgement.pages]
    judged = [
        replace(source, source_id=at)
        for at, source in enumerate(sorted(judged, key=lambda source: -source.relevance), 1)
    ]
    relevant = [source for source in judged if source.relevance >= formulas.RELEVANT]
    sources = {source.doc_id: source for source in judged}
    texts = [state.pages[source.doc_id].document.text[:COMPARED] for source in relevant]
    private = {at for at, source in enumerate(relevant) if state.pages[source.doc_id].private}
    for first, *copies in group_reprints(texts, settings.reprint_overlap, private):
        for at in copies:
            sources[relevant[at].doc_id] = replace(relevant[at], reprint_of=relevant[first].source_id)
    best: dict[str, float] = {}
    for source in relevant:
        for name in source.covers:
            best.setdefault(name, source.relevance)
    originals = [source for source in relevant if sources[source.doc_id].reprint_of is None]
    return Coverage(
        sources,
        {aspect.name: best[aspect.name] for aspect in judgement.aspects if aspect.name in best},
        tuple(aspect for aspect in judgement.aspects if aspect.name not in best),
        tuple(_voice(state.pages[source.doc_id]) for source in originals),
    )


def _source(
    judged: JudgedPage, state: RunState, judgement: Judgement, today: dt.date, settings: Settings
) -> JudgedSource:
    page, filters = state.pages[judged.doc_id], state.strategy.quality_filters
    document = page.document
    trust = replace(page.result.trust, recency=recency(document.date or page.result.published, today, settings))
    weight = filters.authority_weight
    standing = weight * trust.authority + (1 - weight) * (1 if filters.timeless else trust.recency)
    parts = formulas.relevance_parts(judged.addresses, max(judged.supports.values(), default=0), standing)
    relevance = round(parts.addresses + parts.covers + parts.standing, 1)
    names = [aspect.name for aspect in judgement.aspects]
    covers = [name for name in names if judged.supports.get(name, 0) >= COVERS and relevance >= formulas.RELEVANT]
    return JudgedSource(
        source_id=0,
        doc_id=document.doc_id,
        url=document.url,
        title=document.title,
        relevance=relevance,
        trust_score=round(trust.score, 3),
        cited=False,
        reason=judged.reason,
        relevance_parts=replace(parts, **{name: round(value, 1) for name, value in vars(parts).items()}),
        trust=trust,
        covers=tuple(covers),
        misses=tuple(name for name in names if name not in covers),
        found_by=tuple(dict.fromkeys(hit.source for hit in page.result.hits)),
        round=page.round,
        via=document.via,
        archived_on=document.archived_on,
        author=document.author,
        date=document.date,
        work=document.work,
    )


def _voice(page: Page) -> str:
    return page.document.doc_id if page.private else registered_domain(page.document.url) or page.document.url


def confirm(draft: Draft, state: RunState, coverage: Coverage) -> tuple[Draft, Counter[int]]:
    """Count the independent sources that say what each statement says; also, for each source, those that agree."""
    by_id = {source.source_id: source for source in coverage.sources.values()}

    def voices(source_ids: Iterable[int]) -> set[str]:
        return {_voice(state.pages[by_id[by_id[source_id].reprint_of or source_id].doc_id]) for source_id in source_ids}

    agreeing: dict[int, set[str]] = {}

    def confirmed(statement: Statement) -> Statement:
        said = replace(statement, text=statement.text[slice(*statement.marked)]) if statement.marked else statement
        alike = [rival for rival in draft.rivals if _says_the_same(said, rival)]
        source_ids = {citation.source_id for agreed in (statement, *alike) for citation in agreed.citations}
        for source_id in source_ids if alike else ():
            agreeing.setdefault(source_id, set()).update(voices(source_ids) - voices([source_id]))
        return replace(statement, confirmed_by=len(voices(source_ids))) if alike else statement

    sections = tuple(Section(section.aspect, tuple(map(confirmed, section.statements))) for section in draft.sections)
    draft = replace(draft, answer=tuple(map(confirmed, draft.answer)), sections=sections)
    return draft, Counter({source_id: len(others) for source_id, others in agreeing.items()})


def _says_the_same(statement: Statement, rival: Statement) -> bool:
    """Nearly the same words, and exactly the same figures, names and negations."""
    one, other = (" ".join(words(said.text)) for said in (statement, rival))
    same_figures = set(_VITAL.findall(statement.text)) == set(_VITAL.findall(rival.text))
    return same_figures and token_sort_ratio(one, other) >= _SAME_WORDING


def final_sources(
    coverage: Coverage, statements: Iterable[Statement], agreeing: Mapping[int, int], disputes: Iterable[Disagreement]
) -> tuple[JudgedSource, ...]:
    """The sources, marked where cited, and with their trust as it stands once they have been compared."""
    sides = [side.statement for dispute in disputes for side in dispute.sides]
    disputed = Counter(statement.citations[0].source_id for statement in sides)
    cited = {citation.source_id for statement in (*statements, *sides) for citation in statement.citations}
    sources = []
    for source in coverage.sources.values():
        number = source.source_id
        trust = source.trust and reassess(
            source.trust, confirmations=agreeing.get(number, 0), disagreements=disputed[number]
        )
        score = round(trust.score, 3) if trust else source.trust_score
        sources.append(replace(source, cited=number in cited, trust=trust, trust_score=score))
    return tuple(sources)


def quality_of(state: RunState, coverage: Coverage, sources: Iterable[JudgedSource], settings: Settings) -> Quality:
    trusts = [source.trust for source in sources if source.cited and source.trust]
    parts = {
        "coverage": coverage.score,
        "relevance": coverage.mean_relevance,
        "authority": 100 * fmean([trust.authority for trust in trusts] or [0]),
    }
    if state.strategy.parsed.broad or not all(page.private for page in state.pages.values()):
        parts["diversity"] = formulas.diversity(coverage.domains, settings.target_domains)
    if not state.strategy.quality_filters.timeless:
        parts["recency"] = 100 * fmean([trust.recency for trust in trusts] or [0])
    return formulas.quality(parts)
