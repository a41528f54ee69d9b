"""Reads on in the best pages, as a person would: the opening, the neighbours of a good passage, the other sections."""

from collections import defaultdict

from siftwell.extraction.passages import split_passages
from siftwell.records.documents import Passage
from siftwell.research.embedded.study import Study
from siftwell.text.words import terms

_PAGES = 3
_NEIGHBOURS_OF = 4  # best passages
_FOR_ADVICE, _FOR_A_SURVEY = 10, 18  # passages read in all
_OPENING = 3


def browse(study: Study) -> None:
    clues = study.clues
    weights: defaultdict[str, float] = defaultdict(float)
    for clue in clues[:15]:
        weights[clue.passage.doc_id] += clue.strength
    best_pages = sorted(weights, key=lambda doc_id: -weights[doc_id])[:_PAGES]
    broad = study.shape.parsed.broad
    wanted: dict[Passage, float] = {}
    for doc_id in dict.fromkeys((*best_pages, *(clue.passage.doc_id for clue in clues[:_NEIGHBOURS_OF]))):
        passages = split_passages(study.notebook.pages[doc_id].document)
        if not any(passage.headings for passage in passages) and len(passages) < 4:
            continue  # a short text was searched whole
        starts = {clue.passage.start for clue in clues[:_NEIGHBOURS_OF] if clue.passage.doc_id == doc_id}
        good = [at for at, passage in enumerate(passages) if passage.start in starts]
        sections = {passages[at].headings for at in good}
        share = weights[doc_id] / (weights[best_pages[0]] or 1)
        for at, passage in enumerate(passages):
            if study.knows(passage):
                continue
            opens = at == 0 or passages[at - 1].headings != passage.headings
            promise = 0.5 * study.cover(set(terms(passage.labelled_text, study.language)))
            promise += (passage.headings in sections) * (0.6 * opens + 0.6 * any(abs(at - one) == 1 for one in good))
            if broad:
                is_sibling = any(passage.headings[:-1] == section[:-1] for section in sections)
                promise += 0.8 * (at < _OPENING) + 0.4 * opens * is_sibling + 0.15 * opens
            wanted[passage] = promise * share**0.5
    study.admit(sorted(wanted, key=lambda passage: -wanted[passage])[: _FOR_A_SURVEY if broad else _FOR_ADVICE])
