"""Whether a question is about all the documents, and what each of them is then asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from siftwell.research import lexicon
from siftwell.research.names import proper_names
from siftwell.research.question import without_framing
from siftwell.research.terms import bag
from siftwell.text.folding import fold_name

_KIND = r"(?:(?:of )?(?:the|these|those|my|our) )?(?:\d+ )?(?P<kind>[a-z-]+)(?: (?P<head>[a-z-]+))?"
_EACH = re.compile(
    rf"(?:\b(?:in|of|for|under|across|from|by) )?\b(?:each|every|all|per|across)(?: all)? {_KIND}(?:['’]s?)?",
    re.IGNORECASE,
)
_WHICH = re.compile(
    r"^(?:(?:in|for|under) )?(?:how many|count|which|what|list|find|show(?: me)?|(?:do|does|are|is)(?: there)? any)"
    rf"(?: all)? {_KIND}",
    re.IGNORECASE,
)
_VERB = re.compile(
    r"^(?:(?:that|which|do|does|are|is|there) )*"
    r"(?:(?:have|has|with|contains?|includes?|mentions?|says?|states?) )?(?:an?y? )?",
    re.IGNORECASE,
)
_LACKING = re.compile(
    r"^(?:(?:that|which) )?(?:(?:have|has|with|contains?|includes?) no|lacks?|without"
    r"|(?:are |is )?missing|(?:are|is) silent on"
    r"|(?:do|does)(?: not|n['’]t) (?:have|contain|include|mention|say anything about)) (?:an?y? )?",
    re.IGNORECASE,
)
_ANY_DOCUMENT = bag("document file pdf doc", "en")
_ALIKE = [
    bag(group, "en")
    for group in (
        "contract agreement lease licence license",
        "paper study article abstract",
        "report filing",
        "cv resume",
        "email mail subject",
    )
]
_MOST_ARE = 0.6  # of the documents
_FEWEST, _MOST_PLAIN_FILES = 3, 500


@dataclass(frozen=True)
class Intent:
    asked: str  # of each document
    picks: bool = False  # the documents of which it holds are wanted, and not each one's value
    lacking: bool = False  # or those that say nothing of it


def may_be_about_all(question: str) -> bool:
    """A quick test, before any document is opened."""
    question = without_framing(question)
    is_a_task = lexicon.HOW_OR_WHY.search(question)
    has_names = lexicon.QUANTITY.search(question) and len(proper_names(question)) > 1
    return not is_a_task and bool(_EACH.search(question) or _WHICH.match(question) or has_names)


def intent_of(question: str, openings: Sequence[str], documents: int) -> Intent | None:
    """None unless the question counts the documents themselves. `openings` say what a sample of them are."""
    for found in (*filter(None, [_WHICH.match(question)]), *_EACH.finditer(question)) if documents >= _FEWEST else ():
        for group in ("head", "kind"):
            word, picks = found[group] or "", found.re is _WHICH
            if (not picks or word.endswith("s")) and _names_the_documents(word, openings, documents):
                if not picks:
                    rest = f"{question[: found.start()]} {question[found.end(group) :].removeprefix(chr(39) + 's')}"
                    return Intent(" ".join(rest.split()).replace(" ?", "?").strip(" ,"))
                rest = question[found.end(group) :].strip(" ?.")
                if is_lacking := _LACKING.match(rest):
                    return Intent(rest[is_lacking.end() :], picks=True, lacking=True)
                if rest and not _is_of_a_subject(word, rest):
                    return Intent(_VERB.sub("", rest) or rest, picks=True)
    return None


def named_among(question: str, labels: Sequence[str]) -> tuple[Intent, list[int]] | None:
    """For "the net income of A, B and C": what is asked, and the places of the labels that have those names."""
    folded = [fold_name(label).replace(" ", "") for label in labels]
    places: dict[str, set[int]] = {}
    for name in proper_names(question):
        key = fold_name(name.text).replace(" ", "")
        if len(key) > 2 and (holders := {at for at, label in enumerate(folded) if key in label}):
            places[name.text] = holders
    chosen = sorted(set().union(*places.values()))
    are_apart = len(chosen) == sum(map(len, places.values())) <= _FEWEST * len(places)
    names = "|".join(map(re.escape, places))
    party = rf"(?:{names})(?:['’]s)?"
    listed = re.search(rf"(?:\b(?:of|for|at|between) )?{party}(?:(?:,| and| or| vs\.?| with|, and) {party})+", question)
    if len(places) < 2 or not are_apart or not listed or not lexicon.QUANTITY.search(question):
        return None
    return Intent(" ".join(question.replace(listed[0], " ").split()).replace(" ?", "?")), chosen


def _names_the_documents(word: str, openings: Sequence[str], documents: int) -> bool:
    if not (stems := bag(word, "en")):
        return False
    if stems & _ANY_DOCUMENT:
        return documents <= _MOST_PLAIN_FILES
    stems = stems.union(*(group for group in _ALIKE if stems & group))
    return sum(not stems.isdisjoint(bag(opening, "en")) for opening in openings) >= _MOST_ARE * len(openings) > 0


def _is_of_a_subject(word: str, rest: str) -> bool:
    """ "Which files does the server read" asks about a manual's subject, and not about the manual's files."""
    is_of_contents = re.match(
        r"(?:that |which )?(?:mention|say|state|contain|cover|discuss|talk|refer|name)", rest, re.I
    )
    return bool(bag(word, "en") & _ANY_DOCUMENT) and not is_of_contents
