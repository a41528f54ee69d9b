"""Cuts a question into its own parts: the things that it compares, and the separate things that it asks."""

import re

from siftwell.research.embedded import cues
from siftwell.research.embedded.names import identifiers, proper_names
from siftwell.text.sentences import sentences
from siftwell.text.words import content_words

_LIST_SEPARATOR = re.compile(r"\s*,\s*(?:(?:and|or)\s+)?|\s+(?:and|or|with|to|e|o)\s+|[、，]|和|与|跟|[와과]\s+")
_END_OF_SIDE = re.compile(
    r"[,:;?(]|\.\s|\s(?:for|in|when|which|what|on|as|to|-|–|—|per|nel)\s|\s(?:better|faster|slower)\b", re.IGNORECASE
)
_WH = r"(?:who|what|when|where|which|why|how|whether|chi|cosa|qual[ei]?|quando|dove|quant[oaie]|come|perché)"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|should|will)"
_NEXT_QUESTION = re.compile(
    rf",\s+(?={_WH}\s[^,]*,?\s+and\s+{_WH}\s)|"
    rf",?\s+(?:and|e)\s+(?={_WH}\s)|,\s+and\s+(?={_AUXILIARY}\b)|;\s+|，(?:以及|并且|另外)|\s그리고\s"
)
_PRONOUN = re.compile(r"\b(?:its?|they|them|their|he|she|his|her|that|this|there|one)\b")
_NEXT_TASK = re.compile(
    r",\s+(?:and\s+|then\s+)*|\s+and\s+(?:then\s+)?(?=\w+\s+(?:it|its|them|the|a|an|my|if|which|\w+\s\w+\s(?:it|them))\b)"
)


def sides_of(question: str) -> list[str]:
    """The things compared, or none."""
    sides = _around_versus(question) or _after_comparison_cue(question) or _alternatives(question) or _paired(question)
    sides = list(dict.fromkeys(side.strip(" ,.?!\"“”'？") for side in sides))
    return sides if len(sides) > 1 and all(sides) else []


def clauses_of(question: str, language: str) -> list[str]:
    """Each thing asked. A sentence that only sets the scene is none."""
    told = sentences(question, language)
    asking = [sentence for sentence in told if _asks(sentence)] or [question]
    if any(not sentence[0].isalnum() for sentence in asking[1:]):  # the mark before it was part of a title
        asking = [question]
    clauses = [part for sentence in asking for clause in _NEXT_QUESTION.split(sentence) for part in _tasks(clause)]
    clauses = [clause.strip(" ,.?？") for clause in clauses if content_words(clause, language)]
    return clauses if len(clauses) > 1 else []


def is_parallel(clause: str, other: str, language: str) -> bool:
    """Whether it asks the same of another subject: "how long do oaks live, and how long do pines live"."""
    own, theirs = set(content_words(clause, language)), set(content_words(other, language))
    return bool(own & theirs and own - theirs and theirs - own) and not _PRONOUN.search(clause)


def _asks(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or bool(cues.ASKING.match(sentence))


def _tasks(clause: str) -> list[str]:
    """ "How do I start it, stop it and read its log" asks three things."""
    opening = cues.HOW_TO.search(clause)
    if not opening:
        return [clause]
    first, *others = _NEXT_TASK.split(clause[opening.start() :])
    if len(content_words(first[len(opening[0]) :])) < 2 and not re.search(r"\b(?:it|them)\b", first):
        return [clause]  # in "back up and restore a database", the verbs share their object
    if not others or any(len(task.split()) < 2 or not content_words(task.split()[0]) for task in others):
        return [clause]
    return [first, *(f"{opening[0]} {task}" for task in others)]


def _around_versus(question: str) -> list[str]:
    # A mark within the editor's "VS" keeps the question from being cut there.
    marked = cues.VS_CODE.sub(lambda editor: f"{editor[0][:-2]}\0{editor[0][-2:]}", question)
    first, *others = (part.replace("\0", "") for part in cues.VERSUS.split(marked))
    if not others or (cues.EVENT.match(question) and _is_one_name(question, first, others)):
        return []
    last = _END_OF_SIDE.split(others[-1].strip() + " ")[0]
    opening = re.split(
        r"[,:;?]|\.\s|\b(?:use|pick|choose|between|of|is|was|to|compare|(?:better|faster|slower) in)\s",
        first,
        flags=re.IGNORECASE,
    )[-1]
    return [opening, *others[:-1], last]


def _is_one_name(question: str, first: str, others: list[str]) -> bool:
    capitalised = re.search(r"[A-Z]\S* $", first) and re.match(r" [A-Z]", others[0])
    compares = cues.COMPARISON.search(question) or re.search(
        r"[,:]|\bdiffer|\b(?:better|worse|more|less|(?:fast|slow|cheap|saf|easi)er)\b", question
    )
    return bool(capitalised and len(others) == 1 and not compares)


def _after_comparison_cue(question: str) -> list[str]:
    cue = cues.COMPARISON.search(question)
    if not cue:
        return []
    if cue[0].isascii():
        listed = re.split(r"[:;?]|\.\s|,? (?:and )?(?:which|what|when)\s|\s(?:for|in|on)\s", question[cue.end() :])[0]
    else:  # Chinese and Korean name the things first
        listed = re.sub(r"(?:之间)?(?:的|有什么|有何|有哪些|의)?\s*$", "", question[: cue.start()])
    return [side for side in _LIST_SEPARATOR.split(listed.strip()) if side]


def _alternatives(question: str) -> list[str]:
    """ "Which is older, A or B?" and "A, B or C: which should I pick?"."""
    if before := re.match(r"([^:?]+ or [^:?,]+)(?::| -|,) (?:which|what|who)\b", question, re.IGNORECASE):
        return re.split(r",? or |, ", before[1])
    picks = re.search(r"\b(?:which|who|what|chi|quale?)\b", question.partition(",")[0], re.IGNORECASE)
    if picks and (after := re.search(r"[,:] (.+) (?:or|o) ([^?]+)\??$", question)):
        # A comma may be part of a title, so only short items are taken for a list.
        items = after[1].rstrip(",").split(", ")
        is_list = len(items) > 1 and all(len(item.split()) == 1 for item in items)
        return [*(items if is_list else [after[1]]), after[2]]
    if choice := re.search(r"\b(?:use|pick|choose) ((?:[\w.()+#-]+,? ){1,5}?)or (.+)", question):
        return [*choice[1].strip(" ,").split(", "), _END_OF_SIDE.split(choice[2] + " ")[0]]
    return []


def _paired(question: str) -> list[str]:
    """Two names on either side of "or", or of "and" in a question about how they are alike."""
    names = proper_names(question) or identifiers(question)
    alike = cues.LIKENESS.search(question) and (
        cues.YES_NO.match(question) or re.search(r"in common|\bboth\b(?!.* the \w+ that)|(?<!who )share\b", question)
    )
    joint = re.search(r" or " + (r"| and | as | than | before | after " if alike else ""), question)
    if not joint:
        return []
    before = [name for name in names if name.end <= joint.start()]
    after = [name for name in names if name.start >= joint.end()]
    if not before or not after or not (alike or after[0].start - before[-1].end < 10):
        return []
    outside_brackets = [
        name for name in before if question[: name.start].count("(") == question[: name.start].count(")")
    ]
    return [(outside_brackets or before)[-1].text, after[0].text]
