"""Follows a chain: finds what a passage settles, and the name in it that leads on."""

import re
from collections.abc import Mapping

from siftwell.research.embedded import cues
from siftwell.research.embedded.clues import Clue, Link
from siftwell.research.embedded.descriptions import STEM, split_question
from siftwell.research.embedded.fitted import sigmoid
from siftwell.research.embedded.names import Name, bare_title, folded, mentions, proper_names
from siftwell.research.embedded.parsing import Shape, subject_words
from siftwell.research.embedded.scoring import Scorer
from siftwell.text.sentences import sentence_spans

_MOST_NAMES = 12


def links_from(head: Clue, question: str, shape: Shape, rarity: Mapping[str, float], scorer: Scorer) -> list[Link]:
    """One link for each of the likeliest names, best first."""
    language = shape.parsed.language
    earlier = head.arrival
    asked = earlier.question if earlier else question
    side = next((side for side in shape.sides if mentions(head.passage.labelled_text, bare_title(side))), None)
    if side and shape.relation and not earlier:
        rest = [word for word in subject_words(question, language) if not any(word in one for one in shape.sides)]
        description, before = f"the {shape.relation.removesuffix('s')} of {side}", ""
        after = "".join(f" {word}" for word in rest if word != shape.relation)
    else:
        before, description, after = split_question(asked, head, rarity, language)
    if len(subject_words(description, language)) < 2 and not any(map(str.isupper, description)):
        # One common word in common does not settle a part of the question.
        return []
    ranked = _ranked_names(head, description, f"{question} {asked}", asked, scorer, language)[:_MOST_NAMES]
    # A page's title seldom has the rank or honorific that running text puts first.
    shorter = [name.split(maxsplit=1)[1] for name, _ in ranked[:4] if len(name.split()) > 2]
    others = (*(name for name, _ in ranked), *shorter)
    return [Link(head, head.strength, description, before, after, name, odds, others, earlier) for name, odds in ranked]


def sentence_with(text: str, name: str, language: str) -> tuple[int, int]:
    """The first sentence that holds the name, or else the first sentence."""
    spans = sentence_spans(text, language) or [(0, len(text))]
    return next(((start, end) for start, end in spans if mentions(text[start:end], name)), spans[0])


def _ranked_names(
    head: Clue, description: str, known: str, question: str, scorer: Scorer, language: str
) -> list[tuple[str, float]]:
    passage = head.passage
    title = bare_title(passage.title)
    is_relation = any(word.islower() for word in subject_words(description, language))
    asked = f"Who or what is {description}?" if is_relation and not cues.ASKING.match(description) else question
    spans = [span for span in scorer.spans(asked, [passage.text])[0] if len(span.text.split()) <= 8]
    title_is_known = bool(title) and (mentions(known, title) or _words_within(title, known))
    names = [Name(title, 0)] * (bool(title) and not passage.headings) + proper_names(passage.text)
    names += [Name(span.text, span.start) for span in spans[:1] if span.text[:1].isupper()]
    cue_stems = {word.lower()[:STEM] for word in subject_words(description, language) if word.islower()}
    scores: dict[str, tuple[float, str]] = {}
    for place, name in enumerate(names):
        if _words_within(name.text, known) or (title_is_known and _words_within(title, name.text) and name.start < 20):
            continue
        nearby = re.findall(r"\w+", passage.text[max(0, name.start - 30) : name.start].lower())
        score = -0.05 * place + 1.5 * any(word[:STEM] in cue_stems for word in nearby) + 0.5 * (" " in name.text)
        score += 2.0 * (name.text == title)
        for rank, span in enumerate(spans):
            if mentions(span.text, name.text) or mentions(name.text, span.text):
                score += 3.0 / (1 + rank) + 1.5 * float(sigmoid(span.margin / 3))
                break
        scores[folded(name.text)] = max(scores.get(folded(name.text), (score, name.text)), (score, name.text))
    return [(name, float(sigmoid(score - 3))) for score, name in sorted(scores.values(), reverse=True)]


def _words_within(name: str, text: str) -> bool:
    return set(folded(name).split()) <= set(folded(text).split())
