"""Finds the words of a question that one passage settles, so that a name can take their place.

In "Where was the architect of the viaduct born?", a page on the viaduct settles "the architect of the viaduct".
"""

import re
from collections.abc import Mapping

from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.names import bare_title, folded, proper_names
from siftwell.research.embedded.parsing import subject_words
from siftwell.text.words import terms

STEM = 5
"""Letters that "director" and "directed" share."""

Stretch = tuple[int, int]

_TOKEN = re.compile(r"\w+(?:-\w+)*")
_CLOSING = re.compile(r"(?: ?\([^()]*\)|[^()]*\)|[\"”])?")
_OWNED = re.compile(
    r"['’]s? (?:(?:\w+(?:al|er|st|ed)|second|third) (?!born|died?)(?=[a-z]{3}))?[a-z][\w-]*(?: of [a-z]+)?"
)
_OWNER = re.compile(r"(?:\bthe (?:(?!of |the )[a-z-]+ ){1,3}|\b[a-z-]+ )(?:of|behind|for) (?:the )?(?:[a-z]+ )?[\"“]?$")
_ANTECEDENT = re.compile(
    r"\b(?:[Tt]he|an?) (?:(?!the |of )[\w-]+ ){1,3}?(?:(?:in|on|at|of|from|to) )?"
    r"(?:where|that|which|who|whose|with|\w+ing|\w+ed (?:by|in|for|as)) (?:(?!where |that |who )[a-z]+ ){0,5}[\"“]?$"
)
_CLAUSE_VERB = re.compile(r" (?:(?:is|was|are|were) )?(?:\w+ed|born|found|from)(?: (?:in|for|after|on|by))?\b")
_ARTICLE = re.compile(r"(?:\b(?:the|an?) )?[\"“]?$", re.IGNORECASE)
_WHAT_IS_ASKED = re.compile(
    r"(?:\w+ )?(?:What|Which|what|which|How many) (?!is |was |are |did )\w+|(?:Who|When|Where) \w+"
)
# One step along "grandfather" or "father-in-law" leaves "father".
_TWO_STEP_KIN = re.compile(r"\b(?:([pm])aternal )?grand(?=[a-z])|(-in-law)\b")
_FIRST_STEP = {"p": "father", "m": "mother", "-in-law": "spouse", None: "parent"}


def split_question(question: str, head: Clue, rarity: Mapping[str, float], language: str) -> tuple[str, str, str]:
    """The words before the description, the description, and the words after it."""
    run = _matched_run(question, head, rarity, language)
    anchor = _closed(question, _title_stretch(question, head.passage.title) or _name_within(question, run) or run)
    if kin := _TWO_STEP_KIN.search(question):
        before, name, after = _cut(question, anchor)
        description = f"the {_FIRST_STEP[kin[1] or kin[2]]} of {name}"
        return _TWO_STEP_KIN.sub("", before), description, _TWO_STEP_KIN.sub("", after)
    run = _closed(question, (min(run[0], anchor[0]), max(run[1], anchor[1])))
    for start, end in (_by_grammar(question, anchor, run), _by_grammar(question, run, run), run):
        left = question[:start] + question[end:]
        if end > start and (subject_words(left, language) or re.match("When|Where", left)):  # something is left to ask
            return _cut(question, (start, end))
    return _cut(question, anchor)


def _by_grammar(question: str, anchor: Stretch, run: Stretch) -> Stretch:
    """Widen a name to "its owner's X", "the X where it ..." or "the X of it"; an empty stretch if none fits."""
    start, end = anchor
    if owned := _OWNED.match(question, end):
        return start, owned.end()
    if owner := _OWNER.search(question[:start]):
        return owner.start(), end
    if antecedent := _ANTECEDENT.search(question[:start]):
        verb = _CLAUSE_VERB.match(question, end)
        return antecedent.start(), max(run[1], verb.end() if verb else end)
    return start, start


def _cut(question: str, stretch: Stretch) -> tuple[str, str, str]:
    start, end = stretch
    article = _ARTICLE.search(question[:start])
    start = article.start() if article else start
    return question[:start], question[start:end], question[end:]


def _closed(question: str, stretch: Stretch) -> Stretch:
    """With the bracket or quotation mark that ends it."""
    closing = _CLOSING.match(question, stretch[1])
    is_its_own = closing and (")" not in closing[0] or "(" in question[stretch[0] : closing.end()])
    return stretch[0], closing.end() if closing and is_its_own else stretch[1]


def _title_stretch(question: str, title: str) -> Stretch | None:
    tokens = list(re.finditer(r"[^\W_]+", question))
    have, wanted = [folded(token[0]).strip() for token in tokens], folded(bare_title(title)).split()
    at = next((at for at in range(len(have)) if wanted and have[at : at + len(wanted)] == wanted), None)
    return None if at is None else _whole_names(question, (tokens[at].start(), tokens[at + len(wanted) - 1].end()))


def _name_within(question: str, run: Stretch) -> Stretch | None:
    inside = [name for name in proper_names(question) if run[0] <= name.start < run[1]]
    return (inside[0].start, inside[-1].end) if inside else None


def _whole_names(question: str, stretch: Stretch) -> Stretch:
    start, end = stretch
    for name in proper_names(question):
        if name.start < end and start < name.end:
            start, end = min(start, name.start), max(end, name.end)
    return start, end


def _matched_run(question: str, head: Clue, rarity: Mapping[str, float], language: str) -> Stretch:
    """The weightiest stretch of the question whose words stand in the passage, past the words that do the asking."""
    stems = {term[:STEM] for term in head.terms}
    title = set(terms(head.passage.title, language))
    asking = _WHAT_IS_ASKED.match(question)
    best, run = (0.0, 0, 0), (0.0, 0, 0)
    for token in _TOKEN.finditer(question, asking.end() if asking else 0):
        found = terms(token[0], language)
        if found and not any(term[:STEM] in stems for term in found):
            run = (0.0, 0, 0)
        elif found:
            weight = sum(rarity.get(term, 1.0) + 2 * (term in title) + token[0][0].isupper() for term in found)
            run = (run[0] + weight, run[1] if run[0] else token.start(), token.end())
            best = max(best, run)
    return _whole_names(question, best[1:])
