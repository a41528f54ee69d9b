"""Judges whether the question has been answered at all, and how surely."""

import math
import re

from siftwell.research.embedded.answers import Candidate
from siftwell.research.embedded.clues import UNRELATED
from siftwell.research.embedded.fitted import predict, sigmoid
from siftwell.research.embedded.names import Name, identifiers, proper_names
from siftwell.research.embedded.study import Study
from siftwell.text.words import terms

SEVERAL = 6
"""Sentences of advice, of which any may be the one needed."""

_ANSWERABLE = 0.5
_ON_TOPIC = 0.45  # cosine between the question and a passage
_SIMPLE = 6  # terms in a question
_OFF_TOPIC = 0.39  # the support at which a page is still irrelevant, whatever its standing
_JUST_COVERS, _BEST = 0.52, 0.98
_OWN_DOING = re.compile(r"(?:^|[.?] )(?:I|We) (?!want|need|would|can)[^.?,]*$")  # "I dropped old_orders, and now ..."
_OWN_BEFORE = re.compile(
    r"\b(?:(?:my|our)(?: \w+){0,2}|called|named|table|column|file|variable) [\"'`]?$", re.IGNORECASE
)
_OWN_AFTER = re.compile(r"[\"'`]? (?:table|column|file|variable|database|folder|script|list)\b")
_FILE = re.compile(r"\.(?:py|db|csv|txt|log|sql|json|sqlite)$")


def best_support(study: Study, found: list[Candidate], signs: dict[str, float]) -> float:
    """The support of the best passage: under a half if nothing answers, and above it by the answer's chance."""
    answerable = predict(answerable_model(study, signs), [signs])[0]
    if answerable < _ANSWERABLE:
        return _OFF_TOPIC * answerable / _ANSWERABLE
    confidence = signs["chance"]
    if not study.shape.factual:
        some = 1 - math.prod(1 - one.chance for one in found[:SEVERAL])
        confidence = math.sqrt(some * sigmoid(signs["logit"] / 3))
    return _JUST_COVERS + (_BEST - _JUST_COVERS) * answerable * confidence


def answerable_model(study: Study, signs: dict[str, float]) -> str:
    if not study.shape.factual:
        # The multilingual reranker gives an unrelated text about -4, where the English one gives -10.
        return "topic_answerable" if study.language == "en" else "topic_answerable_multilingual"
    return "fact_answerable" if signs["read_closely"] else "fact_answerable_without_spans"


def signs_of_an_answer(study: Study, found: list[Candidate]) -> dict[str, float]:
    clues = study.clues
    best, second = clues[0], clues[min(1, len(clues) - 1)]
    logits = sorted((clue.features["logit"] for clue in clues), reverse=True)
    margins = [one.features["margin"] for one in found if one.features.get("read_closely")]
    similarity = max(clue.features["similarity"] for clue in clues)
    everything = frozenset().union(*(clue.terms for clue in clues))
    signs: dict[str, float] = {
        "logit": logits[0],
        "logit_lead": logits[0] - logits[min(3, len(logits) - 1)],
        "similarity": similarity,
        "remoteness": max(0.0, _ON_TOPIC - similarity) if similarity else 0.0,  # it is 0 with no embedder
        "strength": best.strength,
        "second_strength": second.strength,
        "cover": study.cover(best.terms),
        "joint_cover": study.cover(best.terms | second.terms),
        "met_cover": study.cover(everything),
        "title_named": max(clue.features["title_weight"] for clue in clues[:3]),
        "chance": max(one.chance for one in found),
        "sentence_cover": max(one.features["cover"] for one in found),
        "keyword_lead": best.features["keyword"] - max((clue.features["keyword"] for clue in clues[1:]), default=0),
        "sentence_logit": max(one.features["logit"] for one in found),
        "margin": max(margins, default=0.0),
        "read_closely": bool(margins),
        "length": math.log(1 + len(study.rarity)),
        "unmet_names": min(2, len(unmet_names(study))),
        "indirect": study.shape.indirect,
        "compares": bool(study.shape.sides),
        "names": min(3, len(study.shape.names)),
        "followed": bool(study.links),
        "step_logit": max(clue.features.get("step_logit", UNRELATED) for clue in clues[:3]),
        "joint_logit": max(logits[0], *(clue.features.get("joint_logit", UNRELATED) for clue in clues[:3])),
    }
    return signs | _by_kind_of_question(signs, len(study.rarity))


def _by_kind_of_question(signs: dict[str, float], length: int) -> dict[str, float]:
    """A short question is often put in other words than its answer, so the reading model's verdict counts for more.

    That model cannot follow the steps of a long one, for which shared words and titles have to speak.
    """
    simple = length <= _SIMPLE and not signs["indirect"] and not signs["compares"]
    return {
        "simple": simple,
        "simple_margin": simple * signs["margin"],
        "sure_margin": max(0.0, signs["margin"]),
        **{f"involved_{name}": (not simple) * signs[name] for name in ("strength", "title_named", "joint_cover")},
    }


def unmet_names(study: Study) -> list[str]:
    """What the question names and no passage does. A search would have put such a rare word first."""
    question, clues = study.question, study.clues
    met = frozenset().union(*(clue.terms for clue in clues))
    text = " ".join(clue.passage.labelled_text for clue in clues).casefold()
    unmet = [name for name in proper_names(question) if not met & set(terms(name.text, study.language))]
    for name in identifiers(question):
        parts = [part for part in re.split(r"[. ]", name.text.casefold()) if len(part) > 2]
        if not all(re.search(rf"(?<![a-z_]){re.escape(part)}s?(?![a-z_])", text) for part in parts):
            unmet.append(name)
    texts = list(dict.fromkeys(name.text for name in unmet if not _is_the_askers(question, name)))
    return [text for text in texts if not any(text in other and text != other for other in texts)]


def _is_the_askers(question: str, name: Name) -> bool:
    """No manual is expected to know the asker's own tables, files and variables."""
    before = question[: name.start]
    return bool(
        _OWN_DOING.search(before)
        or _OWN_BEFORE.search(before)
        or _OWN_AFTER.match(question, name.end)
        or _FILE.search(name.text)
    )
