"""How well each aspect is served, and by what."""

import math
import re

from siftwell.checking.values import values_in
from siftwell.research.embedded import chains, cues
from siftwell.research.embedded.answers import Candidate, candidates_for
from siftwell.research.embedded.clues import Clue, Link
from siftwell.research.embedded.descriptions import STEM
from siftwell.research.embedded.findings import Finding
from siftwell.research.embedded.fitted import sigmoid
from siftwell.research.embedded.names import bare_title, folded, mentions
from siftwell.research.embedded.parsing import subject_words
from siftwell.research.embedded.parts import is_parallel
from siftwell.research.embedded.quotes import Piece
from siftwell.research.embedded.study import Study
from siftwell.research.embedded.topics import heading_of
from siftwell.research.notebook import Aspect
from siftwell.research.steps import COVERS
from siftwell.text.words import terms

_PULL_OF_THE_QUESTION, _PULL_ON_A_SIDE = 0.5, 0.25
_SHARED_WITH_EVERY_ASPECT = 10  # of the question's best passages
_PASSAGES_AN_ASPECT = 4
_TERMS_OF_A_LABEL = 2
_FAIR_SHARE = 0.15  # of the strength of the best passage on a side
_NEAR, _NEAR_IN_OTHER_WORDS = 0.3, 0.36  # cosine between a sentence and an aspect
_RELATED = -7.5  # the reranker's logit for the two
_DOUBTFUL, _BEYOND_DOUBT = 0.35, 0.85


def whole_finding(aspect: Aspect, study: Study, found: list[Candidate], level: float) -> Finding:
    """`level` is the support of the best passage; the others follow by their strength."""
    best = study.clues[0].strength or 1
    supports = {clue: level * (clue.strength / best) ** 0.35 for clue in study.clues}
    return Finding(aspect, supports, tuple(one.piece for one in found))


def chain_findings(study: Study, found: list[Candidate], level: float, pending: Link | None) -> list[Finding]:
    """A finding for each step, in order. The last is open while `pending` is still to be followed."""
    if pending:
        links, name = [pending], pending.name
        while earlier := links[0].earlier:
            links.insert(0, earlier.link)
        names = [link.earlier.name for link in links[1:] if link.earlier] + [name]
    else:
        path = chains.path_to(found[0])
        links, names = [arrival.link for arrival in path], [arrival.name for arrival in path]
    findings = [
        Finding(chains.settled_step(link), {link.head: level}, chains.bridge_of(study, link.head, name))
        for link, name in zip(links, names, strict=True)
    ]
    if not links:
        return []
    last = chains.open_step(links[-1], names[-1])
    if pending:
        return [*findings, Finding(last)]
    same_page = tuple(one.piece for one in found if one.clue is found[0].clue)
    return [*findings, Finding(last, {found[0].clue: level}, same_page[:1])]


def side_findings(aspect: Aspect, study: Study, level: float, pending: list[Link]) -> list[Finding]:
    """One side of a comparison of facts and, where it is compared through something else, that too."""
    head = chains.head_of_side(study, aspect.name)
    if head is None or not _names_side(head, aspect.name):
        return [Finding(aspect)]
    if waiting := next((link for link in pending if link.head is head), None):
        settled = Finding(aspect, {head: level}, chains.bridge_of(study, head, waiting.name))
        return [settled, Finding(Aspect(waiting.name, waiting.question_about(waiting.name), "step", head.private))]
    reached = chains.next_step(study, head)
    arrival = next((one for one in reached.arrivals if one.link.head is head and one.named), None) if reached else None
    if reached and arrival:
        step = Aspect(arrival.name, arrival.question, "step", head.private)
        quotes = tuple(one.piece for one in candidates_for(study, arrival.question, {reached: level}))
        bridge = chains.bridge_of(study, head, arrival.name)
        return [Finding(aspect, {head: level}, bridge), Finding(step, {reached: level}, quotes[:1])]
    quotes = tuple(one.piece for one in candidates_for(study, aspect.query, {head: level}))
    measure = cues.BY_AMOUNT.search(study.question)
    if measure is None:
        return [Finding(aspect, {head: level}, quotes[:1])]
    if quote := next((one for one in quotes if _gives_amount(one.text, measure["counted"])), None):
        return [Finding(aspect, {head: level}, (quote,))]
    figure = Aspect(f"A figure for {aspect.name}", f"{aspect.name} {measure['counted'] or measure[0]}", "step")
    return [Finding(aspect, {head: level}, quotes[:1]), Finding(figure)]


def _gives_amount(text: str, counted: str | None) -> bool:
    """Of the things `counted`, or else in any unit."""
    values = [value for value in values_in(text, "en") if value.amount is not None]
    if counted is None:
        return any(value.unit and not value.weak and not value.date for value in values)
    stem = counted[: min(STEM, len(counted) - 2)]
    # "1500 visitors" reads as a year, but for the word after it.
    return stem in text.lower() and any(
        not value.date or text[value.end :].lstrip().startswith(stem)
        for value in values
        if value.unit or not value.weak
    )


def part_finding(aspect: Aspect, study: Study, unmet: list[str], wary: bool) -> Finding:
    """A clause of the question, a thing compared, or an aspect that the user or a language model gave.

    Where the question as a whole finds no answer, the judge is `wary`, and only a very good passage covers a part.
    """
    study.score_aspect(aspect.name, aspect.query, study.clues[:_SHARED_WITH_EVERY_ASPECT])
    scored = [clue for clue in study.clues if aspect.name in clue.aspect_logits]
    if aspect.kind == "side":
        scored = [clue for clue in scored if _names_side(clue, aspect.name)]
    wanted, *vectors = study.scorer.vectors([aspect.query, *(clue.passage.labelled_text for clue in scored)])
    best_on_page = {clue.passage.doc_id: clue.strength for clue in reversed(study.clues)}
    supports = {}
    for clue, vector in zip(scored, vectors, strict=True):
        odds = 0.25 * clue.aspect_logits[aspect.name] + 5 * (vector @ wanted if vector.any() else 0.3) - 1
        is_about_a_side = aspect.kind == "side" and _names(clue.passage.label, aspect.name)
        if study.shape.parsed.broad:  # an aspect's words also fit pages that have nothing to do with the question
            pull = _PULL_ON_A_SIDE if is_about_a_side else _PULL_OF_THE_QUESTION
            odds += pull * math.log(max(1e-4, best_on_page[clue.passage.doc_id] / study.clues[0].strength))
        if aspect.kind == "side" and not is_about_a_side:
            odds -= 0.5
        supports[clue] = float(sigmoid(odds))
    best = dict(sorted(supports.items(), key=lambda entry: -entry[1])[:_PASSAGES_AN_ASPECT])
    serving = {clue: value for clue, value in best.items() if value >= COVERS}
    if study.shape.parsed.broad:
        serving = {clue: value * clue.strength / study.clues[0].strength for clue, value in serving.items()}
    found = _on_its_subject(aspect, study, candidates_for(study, aspect.query, serving))
    if aspect.kind == "side":
        found.sort(key=lambda one: not _introduces(one, aspect.name))
    is_unmet = any(mentions(aspect.query, name) for name in unmet)
    is_weak = wary and max(best.values(), default=0) < _BEYOND_DOUBT
    if is_unmet or is_weak or not found:
        return Finding(aspect, {clue: min(value, _DOUBTFUL) for clue, value in supports.items()})
    return Finding(aspect, supports, tuple(one.piece for one in found), tuple(found))


def lead_of_comparison(found: list[Candidate], by_aspect: list[Finding]) -> tuple[Piece, ...]:
    """The sentences that weigh one side against another or, lacking those, the first word on each."""
    sides = [finding for finding in by_aspect if finding.aspect.kind == "side"]
    names = [re.sub(r"s$", "", side.aspect.name) for side in sides]
    weighing = [
        one.piece
        for one in found
        if one.features["weighs"]
        and one.chance >= found[0].chance / 3
        and sum(mentions(one.piece.text, name) or mentions(one.piece.text, f"{name}s") for name in names) > 1
    ]
    return tuple(weighing or (side.quotes[0] for side in sides if side.quotes))


def _introduces(one: Candidate, side: str) -> bool:
    """Whether the sentence says what the thing is."""
    passage, opening = one.piece.passage, " ".join(one.piece.text.split()[: len(side.split()) + 2])
    entry = heading_of(passage).rpartition(".")[2]  # dataclasses.fields is about fields
    opens_its_entry = one.features["opens_section"] and _names(entry, side.rpartition(".")[2] or side)
    is_sound = one.clarity == 1 and one.features["strength_share"] >= _FAIR_SHARE
    return is_sound and bool(opens_its_entry or (one.features["defines"] and _names(opening, side)))


def _on_its_subject(aspect: Aspect, study: Study, found: list[Candidate]) -> list[Candidate]:
    """The aspect's query holds the question's subject too, and a sentence on that alone does not cover it."""
    if aspect.kind == "side" or cues.DRAWBACKS.search(aspect.name) or cues.BENEFITS.search(aspect.name):
        return found  # what is good or bad about a thing is said in any words at all
    name, language = study.notebook.corrected(aspect.name), study.language
    own = set(terms(" ".join(subject_words(name, language)), language))
    others = {term for other in study.notebook.aspects if other != aspect for term in terms(other.name, language)}
    own = own - others or own
    if study.shape.factual and any(is_parallel(name, other, language) for other in study.shape.clauses):
        return [one for one in found if own & one.clue.terms]
    is_clause = name.endswith("?") or len(own) > _TERMS_OF_A_LABEL
    if not own or (is_clause and any(2 * len(own & one.clue.terms) >= len(own) for one in found)):
        return found
    texts = [one.piece.text for one in found]
    wanted, *vectors = study.scorer.vectors([name, *texts])
    if is_clause:
        return found if any(vector @ wanted >= _NEAR for vector in vectors) else []
    return [
        one
        for one, vector, logit in zip(found, vectors, study.scorer.logits(name, texts), strict=True)
        if logit > _RELATED or vector @ wanted >= (_NEAR if own <= one.clue.terms else _NEAR_IN_OTHER_WORDS)
    ]


def _names_side(clue: Clue, side: str) -> bool:
    return _names(clue.passage.labelled_text, side) or mentions(side, bare_title(clue.passage.title))


def _names(text: str, side: str) -> bool:
    """Spacing, hyphens and endings aside: "btree" is "B-trees". But C is not C++."""
    if re.fullmatch(r"[A-Za-z][+#]*", side):
        return bool(re.search(rf"(?<![\w+#]){re.escape(side)}(?![\w+#])", text, re.IGNORECASE))
    words = folded(bare_title(side)).split()
    if not words:  # an operator
        return f" {side} " in f" {text} "
    letters = r"\ ?".join(map(re.escape, "".join(words).removesuffix("s")))
    held = set(terms(text))
    return (
        bool(re.search(rf"\ {letters}", folded(text)))
        or 3 * sum(term in held for term in terms(side)) >= 2 * len(terms(side)) > 0
    )
