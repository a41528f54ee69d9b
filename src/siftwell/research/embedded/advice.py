"""What marks a sentence as one that explains or advises, apart from its likeness to the question."""

import math
import re

from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.names import identifiers, mentions
from siftwell.research.embedded.quotes import Piece
from siftwell.research.embedded.study import Study
from siftwell.text.words import terms

_MARKS = {
    "states_default": r"\bdefaults?\b|predefinit|默认|기본",
    "advises": r"\b(?:use|using|set|specify|should|recommended|can be|instead|consider|allows?|lets?)\b"
    r"|usare|使用|사용",
    "limits": r"\b(?:only|cannot|not|no|never|must|requires?|without|non|solo)\b|不|않",
    "defines": r"^.{0,60}\b(?:is an?|are|provides?|returns?|è una?)\b|是",
    "weighs": r"\b(?:\w+er than|more|less|faster|slower|better|best|\w*advantages?|useful|appropriate|suitable)\b",
    "is_aside": r"^(?:\(|Note\b|Changed in|New in|Deprecated)"
    r"|\b(?:[Ff]or example|e\.g\.|above|below|following|Section \d)",
    "announces": r"[:：]$",
}
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE if name != "is_aside" else 0) for name, pattern in _MARKS.items()}
_PASSAGE_FEATURES = ("logit_gap", "similarity_gap", "page_votes", "label_similarity_gap", "depth_in_page")
_PASSAGES_CONSULTED = 12


def advice_features(study: Study, clue: Clue, piece: Piece) -> dict[str, float]:
    text, passage = piece.text, clue.passage
    others = [other for other in study.clues[:_PASSAGES_CONSULTED] if other is not clue]
    new_names = {name.text for name in identifiers(text) if not mentions(study.question, name.text)}
    support = [sum(one.strength for one in others if name in one.passage.labelled_text) for name in new_names]
    subject = set(terms(passage.headings[-1] if passage.headings else passage.title, study.language))
    before = study.notebook.pages[passage.doc_id].document.text[max(0, passage.start - 300) : passage.start].rstrip()
    opens_section = piece.place == 0 and (not before or before.endswith((passage.title, *passage.headings[-1:])))
    features = {name: float(bool(pattern.search(text))) for name, pattern in _PATTERNS.items()}
    features |= {f"passage_{name}": clue.features[name] for name in _PASSAGE_FEATURES}
    return features | {
        "brings_identifier": bool(new_names),
        "identifier_agreed": math.sqrt(max(support, default=0) / (sum(one.strength for one in others) or 1)),
        "names_its_subject": len(subject & set(terms(text, study.language))) / max(1, min(4, len(subject))),
        "opens_section": opens_section,
        "item": piece.kind == "item",
        "row": piece.kind == "row",
        "has_figure": bool(re.search(r"(?<![\w.])\d", text)),
    }
