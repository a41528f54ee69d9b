"""Writes the report in the sources' own sentences."""

import asyncio
from collections.abc import Mapping
from itertools import groupby

from siftwell.records.report import Citation, JudgedSource, Section, Statement
from siftwell.research.embedded.answers import candidates_for
from siftwell.research.embedded.findings import Finding
from siftwell.research.embedded.judge import EmbeddedJudge
from siftwell.research.embedded.quotes import Piece, pieces_of, standing_alone
from siftwell.research.embedded.study import Study
from siftwell.research.formulas import RELEVANT
from siftwell.research.notebook import Aspect, Notebook
from siftwell.research.steps import COVERS, Draft, Judgement
from siftwell.text.words import terms

Runs = list[list[Piece]]

# Lengths in bytes past which no further sentence is taken: a broad question's lead, an answer, and whole reports.
_LEAD_BYTES, _ANSWER_BYTES = 250, 400
_FACT_BYTES, _ADVICE_BYTES, _SURVEY_BYTES = 1100, 2000, 2500
_MOST_AN_ASPECT, _MOST_FOR_A_FACT = 8, 3
_SPREAD = 0.9  # each further quote on one aspect counts this much less, so that the evidence spreads
_REPEATS = 0.75  # the share of a sentence's terms that one already quoted holds


class EmbeddedWriter:
    def __init__(self, judge: EmbeddedJudge) -> None:
        self._judge = judge

    async def write(self, notebook: Notebook, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        return await asyncio.to_thread(self._write, judgement, sources)

    def _write(self, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        study, findings = self._judge.study, self._judge.findings
        covered = [one for one in judgement.aspects if any(one.name in source.covers for source in sources.values())]
        known = {finding.aspect.name: finding for finding in findings.by_aspect if finding.quotes}
        by_aspect = [known.get(aspect.name) or _as_judged(aspect, study, judgement) for aspect in covered]
        sheet = _Sheet(study, sources)
        shape = study.shape
        firsts = {finding.quotes[0] for finding in by_aspect if finding.quotes}
        one_for_each = (shape.sides and (shape.factual or firsts.issuperset(findings.answer))) or (
            len(by_aspect) > 1 and not shape.factual and not shape.parsed.broad
        )
        answer: Runs = []
        for piece in findings.answer:
            if one_for_each or shape.clauses or sheet.size < (_LEAD_BYTES if shape.parsed.broad else _ANSWER_BYTES):
                sheet.add(piece, answer, however_short=bool(one_for_each or shape.clauses))
        for piece in (piece for finding in by_aspect for piece in finding.quotes if not answer):
            sheet.add(piece, answer)
        by_section: list[Runs] = [[] for _ in by_aspect]
        for finding, runs in zip(by_aspect, by_section, strict=True):  # each aspect is heard, whatever the length
            any(sheet.add(piece, runs) for piece in finding.quotes)
        further = [
            (findings.worths.get(piece, 0) * _SPREAD**place, at, piece)
            for at, finding in enumerate(by_aspect)
            for place, piece in enumerate(finding.quotes)
        ]
        most = _MOST_FOR_A_FACT if shape.factual else _MOST_AN_ASPECT
        size = _FACT_BYTES if shape.factual else _SURVEY_BYTES if shape.parsed.broad else _ADVICE_BYTES
        for _, at, piece in sorted(further, key=lambda entry: -entry[0]):
            if len(by_section[at]) < most and sheet.size < size:
                sheet.add(piece, by_section[at])
        sections = [
            Section(_heading(finding.aspect), sheet.statements(runs))
            for finding, runs in zip(by_aspect, by_section, strict=True)
            if runs
        ]
        rivals = sheet.statements([[piece] for piece in findings.rivals if sheet.may_cite(piece)])
        return Draft(sheet.statements(answer), tuple(sections), rivals)


def _heading(aspect: Aspect) -> str:
    return "Further evidence" if aspect.kind == "whole" else aspect.name


def _as_judged(aspect: Aspect, study: Study, judgement: Judgement) -> Finding:
    """For an aspect that a language model, not the embedded judge, found covered."""
    pages = {page.doc_id: page for page in judgement.pages if page.supports.get(aspect.name, 0) >= COVERS}
    clues = [clue for clue in study.clues if clue.passage.doc_id in pages][:_MOST_AN_ASPECT]
    strengths = {clue: pages[clue.passage.doc_id].supports[aspect.name] for clue in clues}
    return Finding(aspect, strengths, tuple(one.piece for one in candidates_for(study, aspect.query, strengths)))


class _Sheet:
    """Remembers what has been quoted, so that nothing is said twice."""

    def __init__(self, study: Study, sources: Mapping[str, JudgedSource]) -> None:
        self._language = study.language
        self._sources = sources
        self._runs: Runs = []
        self._used: set[Piece] = set()
        self._said: list[set[str]] = []
        self.size = 0  # bytes

    def may_cite(self, piece: Piece) -> bool:
        source = self._sources.get(piece.passage.doc_id)
        return source is not None and source.relevance >= RELEVANT

    def add(self, piece: Piece, runs: Runs, however_short: bool = False) -> bool:
        """Quote a piece with its context, unless it is a repeat. Pieces of one passage keep their order there."""
        is_filler = runs and piece.says_little and not however_short
        if piece in self._used or not self.may_cite(piece) or self._repeats(piece) or is_filler:
            return False
        whole = standing_alone(piece, pieces_of(piece.passage, self._language))
        run = [one for one in whole if one not in self._used]
        # A sentence joins the run that it directly follows. One that leans on it does so wherever that run stands.
        homes = self._runs if whole[0] in self._used else runs
        before = next((one for one in homes if one[0].passage == piece.passage and one[-1].place < run[0].place), None)
        if before and (before[-1].place + 1 == run[0].place or whole[0] in before):
            before += run
        elif whole[0] in self._used:
            return False
        elif after := next(
            (one for one in runs if one[0].passage == piece.passage and one[0].place == run[-1].place + 1), None
        ):
            after[:0] = run
        else:
            runs.append(run)
            self._runs.append(run)
        self._used.update(run)
        self._said += [set(terms(one.text, self._language)) for one in run]
        self.size += sum(len(one.text.encode()) for one in run)
        return True

    def statements(self, runs: Runs) -> tuple[Statement, ...]:
        """Sentences of prose join up; code, list items and rows stay apart."""
        statements = []
        for run in runs:
            for (kind, _), group in groupby(run, key=lambda one: (one.kind, one.kind != "paragraph" and one.place)):
                citations = tuple(self._cite(adjacent) for adjacent in _adjacent(list(group)))
                statements.append(Statement(" ".join(citation.quote for citation in citations), citations, kind))
        return tuple(statements)

    def _cite(self, pieces: list[Piece]) -> Citation:
        passage = pieces[0].passage
        page = next((block.page for block in passage.blocks if block.end > pieces[0].start), None) or passage.page
        return Citation(
            self._sources[passage.doc_id].source_id,
            passage.text[pieces[0].start : pieces[-1].end],
            passage.headings[-1] if passage.headings else None,
            passage.anchor,
            page,
        )

    def _repeats(self, piece: Piece) -> bool:
        own = set(terms(piece.text, self._language))
        figures = {term for term in own if term.isdigit()}
        return any(len(own & said) >= _REPEATS * len(own) and figures <= said for said in self._said)


def _adjacent(pieces: list[Piece]) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    for piece in pieces:
        if groups and groups[-1][-1].place + 1 == piece.place and not piece.opens_block:
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return groups
