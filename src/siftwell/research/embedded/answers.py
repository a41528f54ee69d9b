"""Finds the sentences that answer."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from siftwell.models.encoder import Floats
from siftwell.models.jobs import Span
from siftwell.research.embedded import cues
from siftwell.research.embedded.advice import advice_features
from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.fitted import predict
from siftwell.research.embedded.names import bare_title, folded, mentions, proper_names
from siftwell.research.embedded.quotes import Piece, clarity, pieces_of, standing_alone
from siftwell.research.embedded.study import Study
from siftwell.text.words import terms

_PASSAGES_FOR_A_FACT, _PASSAGES_FOR_ADVICE, _PASSAGES_FOR_A_SURVEY = 5, 12, 20
_READ_CLOSELY = 4  # by the answer finder, which costs three times what the reranker does
_PIECES_A_PASSAGE = 8
_NO_SPAN = -15.0
_MAIN_POINT = 0.88  # a power, which raises a chance
_UNLIKE = 0.5  # the distance, in 1 - cosine, from which a sentence says something else
_DATE = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_NUMBER = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b|[两三四五六七八九十]"
)


@dataclass(eq=False)
class Candidate:
    clue: Clue
    piece: Piece
    question: str  # what its passage is asked: the question, or what a link has left of it
    features: dict[str, float] = field(default_factory=dict)
    size: int = 0  # in bytes, with what it needs around it
    clarity: float = 1.0
    chance: float = 0.0  # that it holds the answer

    @property
    def worth(self) -> float:
        """A reader's attention is limited, so of two equally likely sentences the shorter and clearer is the better."""
        return self.chance * self.clarity * math.sqrt(self.features["strength_share"] / (self.size + 40))


def candidates(study: Study) -> list[Candidate]:
    """Best first."""
    shape = study.shape
    most = (
        _PASSAGES_FOR_A_FACT
        if shape.factual
        else _PASSAGES_FOR_A_SURVEY
        if shape.parsed.broad
        else _PASSAGES_FOR_ADVICE
    )
    clues = study.clues[:most]
    clues = [clue for clue in clues if not shape.factual or clue.strength >= clues[0].strength / 60]
    return _scored(study, {clue: clue.strength for clue in clues}, None)


def candidates_for(study: Study, query: str, strengths: Mapping[Clue, float]) -> list[Candidate]:
    """For one aspect, from the passages that serve it, each with how well it does."""
    return _scored(study, strengths, study.notebook.corrected(query))


def _scored(study: Study, strengths: Mapping[Clue, float], query: str | None) -> list[Candidate]:
    shape, clues = study.shape, list(strengths)
    found = [one for clue in clues for one in _candidates_in(study, clue, query or _asked_of(study, clue))]
    if not found:
        return []
    for question in dict.fromkeys(one.question for one in found):
        group = [one for one in found if one.question == question]
        logits = study.scorer.logits(question, [one.piece.labelled_text for one in group])
        for one, logit in zip(group, logits, strict=True):
            one.features["logit"] = logit
        if not shape.parsed.broad:
            _add_spans(study, question, [one for one in group if one.clue in clues[:_READ_CLOSELY]])
    wanted, *vectors = study.scorer.vectors([query or study.question, *(one.piece.text for one in found)])
    for one, vector in zip(found, vectors, strict=True):
        strength = min(max(strengths[one.clue], 1e-4), 1 - 1e-4)
        one.features |= {
            "similarity": float(vector @ wanted),
            "passage_place": math.log(1 + clues.index(one.clue)),
            "strength": math.log(strength / (1 - strength)),
            "strength_share": strength / max(*strengths.values(), 1e-4),
        }
        one.features |= _wording_features(study, one)
        one.features |= (
            _chain_features(study, one, clues) if shape.factual else advice_features(study, one.clue, one.piece)
        )
    if not shape.factual:
        _add_company(study, found, vectors)
    for name in ("logit", "margin", "similarity"):
        _add_gaps(found, name)
    chances = predict("fact_sentence" if shape.factual else "topic_sentence", [one.features for one in found])
    for one, chance in zip(found, chances, strict=True):
        one.chance = chance
    if shape.parsed.broad:
        for one in found:  # authors put a main point first in its paragraph, or word it as a definition
            one.chance **= _MAIN_POINT ** (one.features["opens_block"] + one.features["defines"])
        return _spread(found, np.array(vectors))
    return sorted(found, key=lambda one: -one.chance * one.clarity**0.3 if shape.factual else -one.worth)


def _spread(found: list[Candidate], vectors: Floats) -> list[Candidate]:
    """By worth, less for being like a sentence that comes earlier."""
    worths, novelty, order = np.array([one.worth for one in found]), np.ones(len(found)), []
    for _ in found:
        best = int((worths * novelty).argmax())
        order.append(found[best])
        novelty = np.minimum(novelty, np.clip((1 - vectors @ vectors[best]) / _UNLIKE, 0.01, 1))
        worths[best] = -1
    return order


def _asked_of(study: Study, clue: Clue) -> str:
    arrival = clue.arrival
    return (
        arrival.question if arrival and not study.shape.sides and not clue.features["title_named"] else study.question
    )


def _candidates_in(study: Study, clue: Clue, question: str) -> list[Candidate]:
    pieces = pieces_of(clue.passage, study.language)
    promising = sorted(pieces, key=lambda one: -study.cover(set(terms(one.text, study.language))) - (one.place == 0))
    runs = {piece: standing_alone(piece, pieces) for piece in promising[:_PIECES_A_PASSAGE]}
    return [
        Candidate(clue, piece, question, {"margin": _NO_SPAN}, sum(len(one.text.encode()) for one in run), clarity(run))
        for piece, run in runs.items()
    ]


def _add_spans(study: Study, question: str, group: list[Candidate]) -> None:
    passages = list(dict.fromkeys(one.clue.passage for one in group))
    found = dict(zip(passages, study.scorer.spans(question, [one.labelled_text for one in passages]), strict=True))
    for one in group:
        passage, piece = one.clue.passage, one.piece
        shift = len(passage.labelled_text) - len(passage.text)
        inside = [span for span in found[passage] if piece.start - 2 <= span.start - shift < piece.end]
        one.features["read_closely"] = bool(found[passage])
        if span := next((span for span in inside if not mentions(study.question, span.text)), None):
            one.features |= _span_features(study, one, span) | {"best_span": span is found[passage][0]}


def _span_features(study: Study, one: Candidate, span: Span) -> dict[str, float]:
    onward = [
        other.strength
        for other in study.clues[:_PASSAGES_FOR_A_FACT]
        if (arrival := other.arrival) and arrival.link.head is one.clue and mentions(span.text, arrival.name)
    ]
    return {"margin": max(_NO_SPAN, span.margin), "span_leads_on": max(onward, default=0.0)}


def _wording_features(study: Study, one: Candidate) -> dict[str, float]:
    piece, clue = one.piece, one.clue
    own_terms = set(terms(piece.text, study.language))
    wants_date, wants_number = cues.WANTS_DATE.search(study.question), cues.WANTS_NUMBER.search(study.question)
    fits = _DATE.search(piece.text) if wants_date else _NUMBER.search(piece.text)
    asked = set(terms(one.question, study.language)) - set(terms(clue.passage.label, study.language))
    return {
        "cover": study.cover(own_terms),
        "asked_share": len({term[:5] for term in asked} & {term[:5] for term in own_terms}) / max(1, len(asked)),
        "kind_fits": (1 if fits else -1) if wants_date or wants_number else 0,
        "new_names": math.log(1 + sum(not mentions(study.question, name.text) for name in proper_names(piece.text))),
        "first": piece.place == 0,
        "opens_block": piece.opens_block,
        "length": math.log(len(piece.text.encode())),
        "leans": piece.leans,
        "says_little": piece.says_little,
        "code": piece.kind == "code",
        "english": study.language == "en",
    }


def _chain_features(study: Study, one: Candidate, clues: list[Clue]) -> dict[str, float]:
    clue, arrival = one.clue, one.clue.arrival
    onward = [other.strength for other in clues if other.arrival and other.arrival.link.head is clue]
    title = folded(bare_title(clue.passage.title))
    return {
        "indirect": study.shape.indirect,
        "compares": bool(study.shape.sides),
        "title_named": clue.features["title_named"],
        "linked": one.question != study.question,
        "head_strength": arrival.link.head.strength if arrival else 0.0,
        "second_step": bool(arrival and arrival.link.depth > 1),
        "onward_strength": max(onward, default=0.0),
        "rest_cover": clue.features.get("rest_cover", 0.0),
        "named_by_other": any(other is not clue and title in folded(other.passage.text) for other in clues[:3]),
    }


def _add_gaps(found: list[Candidate], name: str) -> None:
    """How far each is behind the best of all, and behind the best of its own passage."""
    best = max(one.features[name] for one in found)
    for one in found:
        own_best = max(other.features[name] for other in found if other.clue is one.clue)
        one.features |= {f"{name}_gap": one.features[name] - best, f"{name}_own_gap": one.features[name] - own_best}


def _add_company(study: Study, found: list[Candidate], vectors: list[Floats]) -> None:
    """The answer often follows the sentence that restates the problem, and other passages tend to repeat it."""
    matrix = np.array(vectors)
    weights = np.array([one.features["strength_share"] * math.exp(4 * one.features["similarity"]) for one in found])
    logits = {(one.clue, one.piece.place): one.features["logit"] for one in found}
    for one, alike in zip(found, matrix @ matrix.T, strict=True):
        others = weights * [other.clue is not one.clue for other in found]
        logit, place = one.features["logit"], one.piece.place
        one.features |= {
            "centrality": float(alike @ others / (others.sum() or 1)),
            "echo": float((alike * (others > 0)).max()),
            "previous_gain": max(0.0, logits.get((one.clue, place - 1), logit) - logit),
            "next_gain": max(0.0, logits.get((one.clue, place + 1), logit) - logit),
        }
    _add_gaps(found, "centrality")
