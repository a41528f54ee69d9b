"""What is new, changed or gone when a question is asked again.

Quotes are compared, not statements, so a language model's rewording is no change. Nor is a quote gone because a
later search missed it: only its own page, read again, can show that.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter
from rapidfuzz import fuzz

from siftwell.records.documents import EXTRACTION, BlockKind, Document
from siftwell.records.report import Citation, JudgedSource, Report, Section, Statement
from siftwell.records.request import Earlier
from siftwell.records.results import Problem
from siftwell.report.layout import Layout, layout_of
from siftwell.report.wording import Headline
from siftwell.saved.anchoring import Anchor, Original, anchor_of, folded
from siftwell.saved.verifying import FIRST_HAND, REFRAMED, REWORDED, Unread, fault_today
from siftwell.store.runs import all_statements
from siftwell.text.sentences import sentences


@dataclass(frozen=True)
class Finding:
    """One quote that a run reported."""

    run_id: str
    source: JudgedSource
    citation: Citation
    kind: BlockKind = "paragraph"
    anchor: Anchor | None = None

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
        for finding in (
            *fields["new"],
            *fields["gone"],
            *(side for pair in fields["changed"] for side in pair.values()),
        ):
            del finding["anchor"]
        return fields


FINDINGS = TypeAdapter(list[Finding])
_CHANGES = TypeAdapter(Changes)


def findings_of(report: Report) -> list[Finding]:
    sources = {source.source_id: source for source in report.sources}
    found: dict[str, Finding] = {}
    for statement in all_statements(report):
        for citation in statement.citations:
            finding = Finding(report.run_id, sources[citation.source_id], citation, statement.kind)
            if not citation.computed:
                found.setdefault(finding.words, finding)
    return list(found.values())


def anchored(findings: Sequence[Finding], run: Earlier) -> list[Finding]:
    """Those without an anchor get one in the run's pages."""
    pages = {page.url: page for page in run.documents.values()}
    return [
        finding
        if finding.anchor
        else replace(finding, anchor=anchor_of(finding.citation, pages.get(finding.source.url)))
        for finding in findings
    ]


def is_of_earlier_release(run: Earlier) -> bool:
    return any(page.extraction < EXTRACTION for page in run.documents.values())


def compare(
    standing: Sequence[Finding],
    before: Earlier,
    after: Earlier,
    today: Mapping[str, Original | Unread],
    read_at: dt.datetime | None = None,
) -> tuple[Changes, list[Finding]]:
    """The changes, and the findings that stand after them. `today` has their pages by URL, where read first-hand."""
    report, pages_before = after.report, {page.url: page for page in before.documents.values()}
    known_pages = {*pages_before, *(old.source.url for old in standing)}
    found = {
        finding.words: finding
        for finding in anchored(findings_of(report), after)
        # When a known page fails, its snippet or archived copy stands in for it, and says nothing of it today.
        if finding.source.via not in ("snippet", "archive") or finding.source.url not in known_pages
    }
    known = {finding.words for finding in standing}
    fresh = [finding for words, finding in found.items() if words not in known]
    problems, faulty = [], []
    reframed: dict[tuple[str, str], Revision] = {}
    # What a later release merely reads or ranks better is no news.
    reread = {
        url
        for url, page in today.items()
        if isinstance(page, Original) and page.is_only_read_anew(pages_before.get(url), read_at)
    }
    kept = [finding for finding in fresh if finding.source.url in reread]
    fresh = _not_just_ranked_higher([finding for finding in fresh if finding not in kept], report, pages_before)

    for old in standing:
        url, again, fault = old.source.url, found.get(old.words), None
        if url in reread:
            kept += filter(None, [again or _anchored_anew(old, today[url])])
            continue
        has_moved = again is not None and again.source.url != url
        if old.anchor and old.source.via in FIRST_HAND and not has_moved:
            fault = fault_today(old.citation, old.source, old.anchor, today[url], pages_before.get(url))
        if fault and fault.cause.startswith(REFRAMED):
            was, now = (replace(old.citation, quote=words or "", offset=None) for words in (fault.text, fault.now))
            pair = Revision(Finding(old.run_id, old.source, was), Finding(report.run_id, old.source, now))
            reframed[url, fault.text] = pair
            kept += filter(None, [again or _anchored_anew(old, today[url])])
            continue
        if fault and fault.kind != "unchecked":
            faulty.append((old, fault.now))
            continue
        kept.append(again or old)
        if fault:
            problems.append(Problem(fault.where, f"not checked, as it could not be read: {fault.cause}"))

    changed, gone, beside = _revisions(faulty, fresh, today, report.run_id)
    revised = (*changed, *reframed.values(), *_recomputed(before.report, report))
    changes = Changes(report.question, report.run_id, before.report.run_id, (*fresh,), revised, (*gone,), (*problems,))
    return changes, [*{f.words: f for f in (*kept, *beside, *fresh, *(pair.now for pair in changed))}.values()]


def _recomputed(before: Report, after: Report) -> list[Revision]:
    """A figure changes with any of its rows, so here the results of the queries are compared."""

    def results(report: Report) -> dict[str, Citation]:
        return {
            " | ".join(row) + f" (from {cited.computed.rows:,} rows)" * (len(cited.computed.result) == 1): cited
            for statement in report.statements
            for cited in statement.citations
            if cited.computed
            for row in cited.computed.result
        }

    def told(report: Report, other: Report) -> Finding | None:
        own, others = results(report), results(other)
        cited = next(iter(own.values()), None)
        differing = "; ".join(row for row in own if row not in others) or "no such row"
        source = report.sources[cited.source_id - 1] if cited else None
        return (
            Finding(report.run_id, source, replace(cited, quote=differing, offset=None)) if cited and source else None
        )

    if results(before).keys() == results(after).keys():
        return []
    was, now = told(before, after), told(after, before)
    either = was or now
    assert either
    nothing = replace(either, citation=replace(either.citation, quote="no figure", computed=None))
    return [Revision(was or nothing, now or nothing)]


def _revisions(
    faulty: Sequence[tuple[Finding, str | None]],
    fresh: list[Finding],
    today: Mapping[str, Original | Unread],
    run_id: str,
) -> tuple[list[Revision], list[Finding], list[Finding]]:
    """What changed, what is gone, and what only stands beside one of those. A change to a block is told once."""
    changed, gone, beside, told = [], [], [], set()
    for old, now in sorted(faulty, key=lambda pair: _is_intact(*pair)):
        original, block = today[old.source.url], old.anchor.text if old.anchor else old.words
        if isinstance(original, Original) and _is_intact(old, now):
            beside.append(replace(old, anchor=anchor_of(old.citation, original.document)))
            if (old.source.url, block) in told:
                continue
            old = replace(old, citation=replace(old.citation, quote=block))
        told.add((old.source.url, block))
        if successor := _take_successor(old, now, fresh, run_id, original):
            changed.append(Revision(old, successor))
        else:
            gone.append(old)
    return changed, gone, beside


def _is_intact(old: Finding, now: str | None) -> bool:
    return any(folded(sentence) == old.words for sentence in sentences(now or ""))


def _anchored_anew(old: Finding, today: Original | Unread) -> Finding | None:
    if isinstance(today, Unread) or old.citation.quote not in today.document.text:
        return None
    return replace(old, anchor=anchor_of(old.citation, today.document))


def _not_just_ranked_higher(
    unreported: Sequence[Finding], report: Report, pages_before: Mapping[str, Document]
) -> list[Finding]:
    """Leaves out what was there to be read last time, unless it is now the answer."""
    answer = {folded(citation.quote) for statement in report.answer for citation in statement.citations}
    return [
        finding
        for finding in unreported
        if finding.words in answer
        or not (page := pages_before.get(finding.source.url))
        or finding.words not in folded(page.text)
    ]


def _take_successor(
    old: Finding, now: str | None, fresh: list[Finding], run_id: str, today: Original | Unread
) -> Finding | None:
    """The new finding from the same page that is a version of the old one, or else the page's own new wording."""
    alike = {
        finding.words: fuzz.ratio(now or old.words, finding.words)
        for finding in fresh
        if finding.source.url == old.source.url
    }
    best = max(alike, key=alike.__getitem__, default=None)
    if best and alike[best] >= REWORDED:
        return fresh.pop([finding.words for finding in fresh].index(best))
    if not now or isinstance(today, Unread):
        return None
    citation = replace(old.citation, quote=now, offset=None)
    return replace(old, run_id=run_id, citation=citation, anchor=anchor_of(citation, today.document))


def layout_of_changes(changes: Changes, report: Report) -> Layout:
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
    bare = replace(bare, short_answer=None, see_also=(), table=None, covered=())
    layout = layout_of(replace(bare, sections=sections, sources=tuple(sources.values())))
    facts = (("Run", f"{changes.run_id}, compared with {changes.compared_with}"),)
    return replace(layout, headline=Headline("plain", ""), facts=facts)
