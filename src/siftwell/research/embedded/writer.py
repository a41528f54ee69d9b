"""Writes the report in the sources' own sentences."""

import asyncio
from collections.abc import Iterable, Mapping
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

_ANSWER_BYTES = 420  # past this, the answer takes no further sentence
_SURVEY_QUOTES, _MOST_AN_ASPECT, _FURTHER_QUOTES = 15, 5, 3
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
        every_side = (study.shape.sides and study.shape.factual) or (
            study.shape.clauses and not study.shape.parsed.broad
        )
        answer: list[Statement] = []
        for piece in findings.answer:
            if every_side or sum(len(statement.text.encode()) for statement in answer) < _ANSWER_BYTES:
                answer += sheet.take([piece], 1)
        answer = answer or sheet.take([piece for finding in by_aspect for piece in finding.quotes], 1)
        each = (
            min(_MOST_AN_ASPECT, max(2, _SURVEY_QUOTES // len(by_aspect)))
            if study.shape.parsed.broad
            else _FURTHER_QUOTES
        )
        sections = [Section(_heading(finding.aspect), tuple(sheet.take(finding.quotes, each))) for finding in by_aspect]
        rivals = [one for piece in findings.rivals if sheet.may_cite(piece) for one in sheet.statements([piece])]
        return Draft(tuple(answer), tuple(section for section in sections if section.statements), tuple(rivals))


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
        self._used: set[Piece] = set()
        self._said: list[set[str]] = []

    def may_cite(self, piece: Piece) -> bool:
        source = self._sources.get(piece.passage.doc_id)
        return source is not None and source.relevance >= RELEVANT

    def take(self, pieces: Iterable[Piece], most: int) -> list[Statement]:
        """Up to `most` of the pieces, each with its context; neighbours in a passage read on as one statement."""
        runs: list[list[Piece]] = []
        taken = 0
        for piece in pieces:
            if taken == most:
                break
            if piece in self._used or not self.may_cite(piece) or self._repeats(piece) or (taken and piece.says_little):
                continue
            run = [
                one for one in standing_alone(piece, pieces_of(piece.passage, self._language)) if one not in self._used
            ]
            self._used.update(run)
            self._said += [set(terms(one.text, self._language)) for one in run]
            taken += 1
            if same := next((other for other in runs if other[0].passage == piece.passage), None):
                same[:] = sorted(same + run, key=lambda one: one.place)
            else:
                runs.append(run)
        return [statement for run in runs for statement in self.statements(run)]

    def statements(self, run: list[Piece]) -> list[Statement]:
        """Sentences of prose join up; code, list items and rows stay apart."""
        statements = []
        for (kind, _), group in groupby(run, key=lambda one: (one.kind, one.kind != "paragraph" and one.place)):
            citations = tuple(self._cite(list(adjacent)) for adjacent in _adjacent(list(group)))
            statements.append(Statement(" ".join(citation.quote for citation in citations), citations, kind))
        return statements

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
