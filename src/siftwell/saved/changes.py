"""What is new, changed or gone when a question is asked again.

Quotes are compared, not statements, so a language model's rewording is no change. Nor is a quote gone because a
later search missed it: only its own page, read again, can show that.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter
from rapidfuzz import fuzz

from siftwell.records.documents import BlockKind, Document
from siftwell.records.report import Citation, JudgedSource, Report, Section, Statement
from siftwell.records.request import Earlier
from siftwell.records.results import Problem
from siftwell.report.outline import Outline, outline_of
from siftwell.saved.verifying import FIRST_HAND, REWORDED, Unread, fault_today, folded
from siftwell.store.runs import all_statements


@dataclass(frozen=True)
class Finding:
    """One quote that a run reported."""

    run_id: str
    source: JudgedSource
    citation: Citation
    kind: BlockKind = "paragraph"

    @property
    def words(self) -> str:
        return folded(self.citation.quote)


@dataclass(frozen=True)
class Revision:
    was: Finding
    now: Finding


@dataclass(frozen=True)
class Changes:
    question: str
    run_id: str
    compared_with: str
    new: tuple[Finding, ...]
    changed: tuple[Revision, ...]
    gone: tuple[Finding, ...]
    problems: tuple[Problem, ...]  # sources that failed, and cited pages that could not be read again

    @property
    def quiet(self) -> bool:
        return not (self.new or self.changed or self.gone)

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = _CHANGES.dump_python(self, mode="json")
        return fields


FINDINGS = TypeAdapter(list[Finding])
_CHANGES = TypeAdapter(Changes)


def findings_of(report: Report) -> list[Finding]:
    sources = {source.source_id: source for source in report.sources}
    found: dict[str, Finding] = {}
    for statement in all_statements(report):
        for citation in statement.citations:
            finding = Finding(report.run_id, sources[citation.source_id], citation, statement.kind)
            found.setdefault(finding.words, finding)
    return list(found.values())


def compare(
    standing: Sequence[Finding], before: Earlier, report: Report, today: Mapping[str, Document | Unread]
) -> tuple[Changes, list[Finding]]:
    """The changes, and the findings that stand after them. `today` has their pages by URL, where read first-hand."""
    pages_before = {page.url: page for page in before.documents.values()}
    known_pages = {*pages_before, *(old.source.url for old in standing)}
    found = {
        finding.words: finding
        for finding in findings_of(report)
        # When a known page fails, its snippet or archived copy stands in for it, and says nothing of it today.
        if finding.source.via not in ("snippet", "archive") or finding.source.url not in known_pages
    }
    fresh = _fresh(found, standing, report, pages_before)
    kept, changed, gone, problems = [], [], [], []
    for old in standing:
        if old.words in found or old.source.via not in FIRST_HAND:
            kept.append(found.get(old.words, old))
            continue
        fault = fault_today(old.citation, old.source, today[old.source.url], pages_before.get(old.source.url))
        if fault is None or fault.kind == "unchecked":
            kept.append(old)
            if fault:
                problems.append(Problem(fault.where, f"not checked, as it could not be read: {fault.cause}"))
        elif successor := _take_successor(old, fault.now, fresh, report.run_id):
            changed.append(Revision(old, successor))
        else:
            gone.append(old)
    changes = Changes(
        report.question, report.run_id, before.report.run_id, (*fresh,), (*changed,), (*gone,), (*problems,)
    )
    return changes, [*{f.words: f for f in (*kept, *fresh, *(revision.now for revision in changed))}.values()]


def _fresh(
    found: Mapping[str, Finding], standing: Sequence[Finding], report: Report, pages_before: Mapping[str, Document]
) -> list[Finding]:
    """Leaves out what was there to be read last time and was only ranked lower, unless it is now the answer."""
    known = {finding.words for finding in standing}
    answer = {folded(citation.quote) for statement in report.answer for citation in statement.citations}
    return [
        finding
        for words, finding in found.items()
        if words not in known
        if words in answer or not (page := pages_before.get(finding.source.url)) or words not in folded(page.text)
    ]


def _take_successor(old: Finding, now: str | None, fresh: list[Finding], run_id: str) -> Finding | None:
    """The new finding from the same page that is a version of the old one, or else the page's own new wording."""
    alike = {
        finding.words: fuzz.ratio(now or old.words, finding.words)
        for finding in fresh
        if finding.source.url == old.source.url
    }
    best = max(alike, key=alike.__getitem__, default=None)
    if best and alike[best] >= REWORDED:
        return fresh.pop([finding.words for finding in fresh].index(best))
    return replace(old, run_id=run_id, citation=replace(old.citation, quote=now)) if now else None


def outline_of_changes(changes: Changes, report: Report) -> Outline:
    """Laid out as a report whose aspects are the three kinds of change."""
    sources: dict[str, JudgedSource] = {}

    def stated(finding: Finding, lead: str = "") -> Statement:
        source = sources.setdefault(finding.source.url, replace(finding.source, source_id=len(sources) + 1))
        text = lead + ("\n" if lead and finding.kind == "code" else "") + finding.citation.quote
        return Statement(text, (replace(finding.citation, source_id=source.source_id),), finding.kind)

    revised = [side for pair in changes.changed for side in (stated(pair.was, "Was: "), stated(pair.now, "Now: "))]
    sections = (
        Section("New", tuple(map(stated, changes.new))),
        Section("Changed", tuple(revised)),
        Section("Gone", tuple(map(stated, changes.gone))),
    )
    bare = replace(report, status="answered", answer=(), missing_aspects=(), disagreements=(), notes=(), problems=())
    outline = outline_of(replace(bare, sections=sections, sources=tuple(sources.values())))
    return replace(outline, facts=(("Run", f"{changes.run_id}, compared with {changes.compared_with}"),))
