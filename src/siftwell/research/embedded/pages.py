"""From what passages give each aspect to a verdict on each page."""

from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.findings import Finding, Findings
from siftwell.research.embedded.study import Study
from siftwell.research.embedded.topics import heading_of
from siftwell.research.steps import COVERS, JudgedPage


def judged_pages(study: Study, whole: Finding, findings: Findings) -> tuple[JudgedPage, ...]:
    served: dict[Clue, dict[str, float]] = {clue: {} for clue in study.clues}
    for finding in findings.by_aspect:
        for clue, support in finding.supports.items():
            served[clue][finding.aspect.name] = support
    levels = {clue: max([whole.supports[clue], *supports.values()]) for clue, supports in served.items()}
    covered = [one.aspect.name for one in findings.by_aspect if max(one.supports.values(), default=0) >= COVERS]
    quoted = {piece.passage for piece in findings.answer} if covered else set()
    floor = 0.0
    for clue in reversed(study.clues):
        levels[clue] = max(levels[clue], COVERS * (clue.passage in quoted))
        if not study.shape.parsed.broad:  # one order serves a narrow question: no page falls behind a weaker one
            floor = levels[clue] = max(levels[clue], floor)
    by_page: dict[str, list[Clue]] = {}
    for clue in sorted(levels, key=lambda clue: -levels[clue]):
        by_page.setdefault(clue.passage.doc_id, []).append(clue)
    pages = []
    for doc_id, clues in by_page.items():
        level, supports = levels[clues[0]], dict[str, float]()
        for name, support in (entry for clue in clues for entry in served[clue].items()):
            supports[name] = max(support, supports.get(name, 0))
        if covered:  # what a page gives the question as a whole, it gives to the aspect that it is nearest to
            supports[max(covered, key=lambda name: supports.get(name, 0))] = level
        passages = tuple(clue.passage for clue in clues)
        pages.append(JudgedPage(doc_id, level, supports, passages, _reason(level, clues[0])))
    return tuple(pages)


def _reason(level: float, clue: Clue) -> str:
    where = f"“{heading_of(clue.passage)}”"
    if level < COVERS:
        return f"Its nearest passage, under {where}, does not answer."
    if arrival := clue.arrival:
        return f"Reached by “{arrival.name}”, which another page names."
    return f"A passage under {where} {'answers' if level >= 0.75 else 'bears on'} the question."
