"""Two things that may have changed places: an entailment model can take "A uses B" for "B uses A"."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import regex

from siftwell.checking.sentence import Sentence, Term

_WORD = regex.compile(
    r"\w+(?:[./-]\w+)*(?:(?<=\b(?!(?:The|An?|In|On|If)\b)\p{Lu}\w*) \p{Lu}\w*)*"
)  # a name is one word
_ARTICLES = ("a", "an", "the", "s")
_MOST_WORDS = 50  # bounds the pairs
_MOST_SWAPS = 2
_LEAST_GAIN = 1.5  # in neighbours: a next word counts 1, and the one after it a half


@dataclass(frozen=True)
class Swap:
    first: str
    second: str
    undone: str  # the claim with the two changed back


def likely_swaps(claim: Sentence, source: Sentence) -> list[Swap]:
    """The exchanges of two terms that give them most of the neighbours that they have in the source."""
    words, their_words = _words(claim)[:_MOST_WORDS], _words(source)
    theirs, known = _neighbours(their_words), {word.key for word in their_words}

    def likeness(order: Sequence[Term]) -> float:
        return sum(min(weight, theirs.get(pair, 0)) for pair, weight in _neighbours(order).items())

    as_written, text = likeness(words), claim.text
    movable = [word for word in words if word.key in known and not word.key.startswith(" ")]
    gains: dict[Swap, float] = {}
    for one, other in combinations(movable, 2):
        between = text[one.end : other.start]
        if between.strip(" ,`") not in ("", "and", "or") and one.text[0].isdigit() == other.text[0].isdigit():
            swap = Swap(one.text, other.text, text[: one.start] + other.text + between + one.text + text[other.end :])
            gains[swap] = likeness([other if word is one else one if word is other else word for word in words])
    likely = [swap for swap, gain in gains.items() if gain - as_written >= _LEAST_GAIN]
    return sorted(likely, key=lambda swap: -gains[swap])[:_MOST_SWAPS]


def _words(sentence: Sentence) -> list[Term]:
    """A function word tells places apart, as "from" and "to" do. Its key begins with a space."""
    found = []
    for match in _WORD.finditer(sentence.text):
        if (word := match[0].lower()) not in _ARTICLES:
            keys = [term.key for term in sentence.terms if match.start() <= term.start < match.end()]
            key = " ".join(keys) or (word if word[0].isdigit() else f" {word}")
            found.append(Term(match[0], *match.span(), key, is_name=False))
    return found


def _neighbours(words: Sequence[Term]) -> dict[tuple[str, str], float]:
    return {(one.key, other.key): 1 / gap for gap in (3, 2, 1) for one, other in zip(words, words[gap:], strict=False)}
