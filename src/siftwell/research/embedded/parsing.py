"""What a question says, and what shape its answer has."""

import re
from dataclasses import dataclass
from functools import lru_cache

from siftwell.records.report import Modifiers, Parsed
from siftwell.research.embedded import cues
from siftwell.research.embedded.names import identifiers, proper_names
from siftwell.research.embedded.parts import clauses_of, sides_of
from siftwell.text.language import language_of
from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import content_words, words

_LONGEST_TOPIC = 3  # words; a longer string of keywords asks for something particular


@dataclass(frozen=True)
class Shape:
    parsed: Parsed
    factual: bool  # a name, number or date answers it, where other questions want advice or an account
    indirect: bool  # it names a thing only by its relation to another, so it may take several steps
    sides: tuple[str, ...]
    relation: str | None  # what the sides are compared through, such as their "director"
    clauses: tuple[str, ...]
    names: tuple[str, ...]


@lru_cache(maxsize=64)
def shape_of(question: str) -> Shape:
    language = language_of(question)
    sides, clauses = sides_of(question), clauses_of(question, language)
    names = tuple(dict.fromkeys(name.text for name in (*proper_names(question), *identifiers(question))))
    # Titles hold all sorts of words, so the cues are looked for outside them.
    frame = _without(question, [name.text for name in proper_names(question) if " " in name.text])
    asks = bool(cues.ASKING.search(frame) or cues.YES_NO.match(question) or question.endswith(("?", "？")))
    practical = bool(cues.HOW_TO.search(frame) or (language == "en" and cues.PERSONAL.search(frame)))
    contrasts = bool(sides and (cues.VERSUS.search(frame) or cues.COMPARISON.search(frame) or practical))
    ranks = bool(cues.RANKING.search(frame)) and (
        not asks or practical or bool(re.match(r"What(?: is|'s| are)", frame))
    )
    is_topic = not asks and len(words(question)) <= _LONGEST_TOPIC and not cues.WANTS_NUMBER.search(question)
    surveys = bool(cues.SURVEY.search(frame) or (practical and cues.MANNER.search(frame))) or is_topic
    if cues.WANTS_NAME.match(question) and not practical:
        contrasts = ranks = surveys = False
    broad = contrasts or ranks or surveys or (practical and bool(clauses))
    factual = asks and not broad and not practical and not cues.REASON.search(frame)
    intentions = {
        "compare": bool(sides) or ranks,
        "rank": ranks,
        "choose": ranks or contrasts,
        "survey": surveys,
        "do": practical,
        "explain": bool(cues.REASON.search(frame)),
        "look up": factual,
        "verify": not asks and not broad and question.endswith("."),
    }
    concepts, modifiers = _concepts(question, language, names)
    parsed = Parsed(language, concepts, modifiers, tuple(name for name, holds in intentions.items() if holds), broad)
    relation = cues.RELATION.search(_without(question, sides).replace("|", "X")) if sides else None
    return Shape(
        parsed=parsed,
        factual=factual,
        indirect=factual and not sides and language in cues.INDIRECT and bool(cues.INDIRECT[language].search(question)),
        sides=tuple(sides),
        relation=(relation[1] or relation[2]) if relation and factual else None,
        clauses=() if sides and not broad else tuple(clauses),
        names=names,
    )


def subject_words(text: str, language: str) -> list[str]:
    """The words of a text that carry its subject, as they were typed."""
    tokens = (token.strip(",.?!:;\"“”'？，。") for token in text.split())
    plain = (re.sub(r"(?:n['’]t|['’]s)$", "", token) for token in tokens)
    return [token for token in plain if set(content_words(token, language)) - cues.FRAMING]


def _concepts(question: str, language: str, names: tuple[str, ...]) -> tuple[tuple[str, ...], Modifiers]:
    temporal = tuple(dict.fromkeys(cues.TEMPORAL.findall(question)))
    qualitative = tuple(dict.fromkeys(word.lower() for word in cues.QUALITATIVE.findall(question)))
    spatial = tuple(place or near for place, near in cues.SPATIAL.findall(question))
    rest = cues.QUALITATIVE.sub("|", cues.TEMPORAL.sub("|", _without(question, list(names))))
    phrases = _phrases(rest, language)
    domain = (max(phrases, key=lambda phrase: len(phrase.split())),) if phrases else ()
    concepts = tuple(dict.fromkeys((*names, *phrases, *temporal, *qualitative)))
    return concepts, Modifiers(temporal, spatial, qualitative, domain)


def _phrases(text: str, language: str) -> list[str]:
    """Runs of words between function words and punctuation."""
    if language == "zh":
        text = re.sub("|".join(sorted(STOPWORDS["zh"], key=lambda word: (-len(word), word))), "|", text)
    marked = [word if subject_words(word, language) else "|" for word in re.findall(r"\w[\w'’+#-]*|[^\w\s]", text)]
    return [phrase.strip() for phrase in " ".join(marked).split("|") if phrase.strip()]


def _without(text: str, names: list[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name, "|")
    return text
