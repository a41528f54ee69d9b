"""Follows a chain: finds what a passage settles, and the name in it that leads on."""

import re
from collections.abc import Mapping

from siftwell.research.embedded import cues
from siftwell.research.embedded.clues import Clue, Link
from siftwell.research.embedded.fitted import sigmoid
from siftwell.research.embedded.names import Name, bare_title, folded, mentions, proper_names
from siftwell.research.embedded.parsing import Shape, subject_words
from siftwell.research.embedded.scoring import Scorer
from siftwell.text.sentences import sentence_spans
from siftwell.text.words import terms

_MOST_NAMES = 12
_STEM = 5  # letters that "director" and "directed" share
_TOKEN = re.compile(r"\w+(?:-\w+)*")
_OWNED = re.compile(r"['’]s? (?:(?:\w+(?:al|er|st)|second|third) (?=[a-z]{4}))?[a-z][\w-]*(?: of [a-z]+)?")
_OWNER = re.compile(r"(?:\b(?:the|an?) (?:[a-z-]+ ){1,3}?|\b[a-z-]+ )(?:of|behind|for) (?:the )?(?:[a-z]+ )?[\"“]?$")
_ANTECEDENT = re.compile(
    r"\b(?:the|an?) (?:[\w-]+ ){1,3}?(?:(?:in|on|at|of|from|to) )?(?:where|that|which|who|whose|with|\w+ing) "
    r"(?:[a-z]+ ){0,2}[\"“]?$"
)
_CLAUSE_VERB = re.compile(r" (?:(?:is|was|are|were) )?(?:\w+ed|born|found|from)(?: (?:in|for|after|on|by))?\b")
_ARTICLE = re.compile(r"(?:\b(?:the|an?) )?[\"“]?$", re.IGNORECASE)
_ASKING_END = re.compile(r"\b(?:which|what|whose) $", re.IGNORECASE)
# One step along "grandfather" or "father-in-law" leaves "father".
_TWO_STEP_KIN = re.compile(r"\b(?:[pm]aternal )?grand(?=[a-z])|-in-law\b|\bstep(?=[a-z]{3})")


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
        before, description, after = _split(asked, head, rarity, language)
    ranked = _ranked_names(head, description, f"{question} {asked}", asked, scorer, language)[:_MOST_NAMES]
    others = tuple(name for name, _ in ranked)
    return [Link(head, head.strength, description, before, after, name, odds, others, earlier) for name, odds in ranked]


def sentence_with(text: str, name: str, language: str) -> tuple[int, int]:
    """The first sentence that holds the name, or else the first sentence."""
    spans = sentence_spans(text, language) or [(0, len(text))]
    return next(((start, end) for start, end in spans if mentions(text[start:end], name)), spans[0])


def _split(question: str, head: Clue, rarity: Mapping[str, float], language: str) -> tuple[str, str, str]:
    """The question as the words before, of, and after the description that the passage settles."""
    start, end = _matched_run(question, head, rarity, language)
    end += len(re.match(r"(?: \([^()]*\)|\)|[\"”])?", question[end:])[0])  # type: ignore[index]
    if _TWO_STEP_KIN.search(question[:start] + question[end:]):
        kin = _TWO_STEP_KIN.sub("", question[:start]), _TWO_STEP_KIN.sub("", question[end:])
        return kin[0], question[start:end], kin[1]
    wider = (start, end)
    holds_relation = question[start : start + 1].islower() and re.search(
        r" (?:of|where|who|that) ", question[start:end]
    )
    if owned := _OWNED.match(question, end):
        wider = (start, owned.end())
    elif holds_relation:
        pass
    elif antecedent := _ANTECEDENT.search(question[:start]):
        verb = _CLAUSE_VERB.match(question, end)
        wider = (antecedent.start(), verb.end() if verb else end)
    elif owner := _OWNER.search(question[:start]):
        wider = (owner.start(), end)
    # The description must leave something to ask.
    left = question[: wider[0]] + question[wider[1] :]
    if subject_words(left, language) or re.match("When|Where", left):
        start, end = wider
    opening = _ASKING_END.search(question[:start]) or _ARTICLE.search(question[:start])
    start = opening.start() if opening else start
    return question[:start], question[start:end], question[end:]


def _matched_run(question: str, head: Clue, rarity: Mapping[str, float], language: str) -> tuple[int, int]:
    """The weightiest stretch of the question whose words stand in the passage."""
    stems = {term[:_STEM] for term in head.terms}
    title = set(terms(head.passage.title, language))
    best, run = (0.0, 0, 0), (0.0, 0, 0)
    for token in _TOKEN.finditer(question):
        found = terms(token[0], language)
        if not found:
            continue
        if not any(term[:_STEM] in stems for term in found):
            run = (0.0, 0, 0)
            continue
        weight = sum(rarity.get(term, 1.0) + 2 * (term in title) + token[0][0].isupper() for term in found)
        run = (run[0] + weight, run[1] if run[0] else token.start(), token.end())
        best = max(best, run)
    _, start, end = best
    # A name is replaced whole, its function words included.
    for name in proper_names(question):
        if name.start < end and start < name.end:
            start, end = min(start, name.start), max(end, name.end)
    return start, end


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
    cue_stems = {word.lower()[:_STEM] for word in subject_words(description, language) if word.islower()}
    scores: dict[str, tuple[float, str]] = {}
    for place, name in enumerate(names):
        if _words_within(name.text, known) or (title_is_known and _words_within(title, name.text) and name.start < 20):
            continue
        nearby = _TOKEN.findall(passage.text[max(0, name.start - 30) : name.start].lower())
        score = -0.05 * place + 1.5 * any(word[:_STEM] in cue_stems for word in nearby) + 0.5 * (" " in name.text)
        score += 2.0 * (name.text == title)
        for rank, span in enumerate(spans):
            if mentions(span.text, name.text) or mentions(name.text, span.text):
                score += 3.0 / (1 + rank) + 1.5 * float(sigmoid(span.margin / 3))
                break
        scores[folded(name.text)] = max(scores.get(folded(name.text), (score, name.text)), (score, name.text))
    return [(name, float(sigmoid(score - 3))) for score, name in sorted(scores.values(), reverse=True)]


def _words_within(name: str, text: str) -> bool:
    return set(folded(name).split()) <= set(folded(text).split())
