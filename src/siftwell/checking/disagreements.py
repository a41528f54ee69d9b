"""Where sources answer one question differently: with another value, another name, or the opposite.

A false alarm is worse than a miss. Words alone decide which pairs might conflict, and models see only those.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

from siftwell.checking.sentence import Sentence
from siftwell.checking.subjects import Said, same_subject, stated_values
from siftwell.checking.values import Value
from siftwell.records.report import Disagreement, JudgedSource, Side, Statement
from siftwell.text.sentences import sentence_spans

if TYPE_CHECKING:
    from siftwell.models.encoder import Floats
    from siftwell.models.registry import Models

_LONGEST = 600  # characters; a longer statement makes several points
_CONTRADICTS = 0.8
_EXCLUDES = 0.98  # of two names: the model leans to contradiction even where both may be true

Span = tuple[int, int]


@dataclass(frozen=True)
class _Conflict:
    """Where the first sentence and the other one differ, unless it is in their whole sense."""

    mine: Span | None = None
    theirs: Span | None = None


def find_disagreements(
    statements: Sequence[Statement], sources: Sequence[JudgedSource], question: str, language: str, models: "Models"
) -> tuple[Disagreement, ...]:
    """At most one: between the first statement, which answers the question, and the other sources' answers.

    The first statement's side comes first. Sources that agree share a side, which has the newest one's words and date
    and the citations of all. Blocking; raises `ModelError` if a pair needs a model and it fails.
    """
    by_id = {source.source_id: source for source in sources}
    said = [
        Said(statement, source, Sentence(text, language))
        for statement in dict.fromkeys(statements)
        if statement.citations and statement.kind != "code"
        if len(text := _deciding(statement, language)) <= _LONGEST
        if (source := by_id.get(statement.citations[0].source_id))
    ]
    if len(said) < 2 or said[0].statement != statements[0]:
        return ()
    first, asked = said[0], Sentence(question, language)
    others = [voice for voice in said[1:] if same_subject(first, voice, asked)]
    conflicts = {voice: found for voice in others if (found := _conflict(first, voice, asked, models))}
    if not conflicts:
        return ()
    spans = {voice: found.theirs for voice, found in conflicts.items()}
    spans[first] = at = next(iter(conflicts.values())).mine
    sides = [[first]]
    for rival in others:
        if rival not in conflicts:
            sides[0] += [rival] * _agrees(rival, first, at)
        elif side := next((side for side in sides[1:] if _agrees(rival, side[0], spans[side[0]])), None):
            side.append(rival)
        else:
            sides.append([rival])
    text = first.sentence.text
    point = f"{text[: at[0]]}…{text[at[1] :]}".rstrip(".。") if at and first.statement.kind != "row" else question
    return (Disagreement(point, tuple(map(_merged, sides))),)


def _deciding(statement: Statement, language: str) -> str:
    """The sentences that hold the marked words."""
    if not statement.marked or statement.kind == "row":
        return statement.text
    start, end = statement.marked
    spans = sentence_spans(statement.text, language)
    return " ".join(statement.text[first:last] for first, last in spans if first < end and start < last)


def _conflict(first: Said, other: Said, question: Sentence, models: "Models") -> _Conflict | None:
    mine, theirs = first.sentence, other.sentence
    flipped = bool(mine.negations) != bool(theirs.negations)
    if rivals := _rival_values(mine, theirs):
        return None if flipped else _other_value(first, other, rivals, question, models)
    if mine.language != "en":
        return _Conflict() if flipped and mine.topic == theirs.topic else None
    if first.names_unknown_to(other) and other.names_unknown_to(first):
        return None if flipped else _other_name(first, other, question, models)
    # The opposite sense: a negation, or one word for another, as "raises" for "lowers".
    shared, fewest = mine.topic & theirs.topic, min(len(mine.topic), len(theirs.topic))
    alike = len(shared) >= max(2, fewest - 1) and (flipped or len(shared) == fewest - 1 >= 3)
    whole = all(sentence.text.endswith((".", "!")) for sentence in (mine, theirs))  # a caption affirms nothing
    if alike and whole and question.topic & shared and _contradiction(mine, theirs, models).min() >= _CONTRADICTS:
        return _Conflict()
    return None


def _other_value(
    first: Said, other: Said, rivals: list[tuple[Value, Value]], question: Sentence, models: "Models"
) -> _Conflict | None:
    mine, theirs = first.sentence, other.sentence
    if len({value.kind for value, _ in rivals}) > 1 and any(value.date or value.numbers_a_thing for value, _ in rivals):
        return None  # figures for another year or version
    one, rival = rivals[0]
    sides = ((first, one, other), (other, rival, first))
    if all(any(name.end <= value.start for name in said.names_unknown_to(against)) for said, value, against in sides):
        return None  # each has a subject of its own
    if one.size and "" != _word_after(mine, one) != _word_after(theirs, rival) != "":
        return None  # "long" and "wide"
    unshared = (mine.topic - other.known) | (theirs.topic - first.known)
    if not unshared and not one.numbers_a_thing:
        return _Conflict((one.start, one.end), (rival.start, rival.end))
    if mine.language != "en" or "row" in (first.statement.kind, other.statement.kind):
        nested = mine.topic <= theirs.topic or theirs.topic <= mine.topic
        leading = {term.key for said, value, _ in sides for term in said.sentence.terms if term.end <= value.start}
        alike = nested and not leading & unshared and not one.numbers_a_thing
        return _Conflict((one.start, one.end), (rival.start, rival.end)) if alike else None
    asked = [pair for pair in rivals if bool(pair[0].date) == (question.text[:4].lower() == "when")] or rivals
    if len(asked) == 1 and _contradiction(mine, theirs, models).max() >= _CONTRADICTS:
        return _Conflict(*((value.start, value.end) for value in asked[0]))
    return None


def _other_name(first: Said, other: Said, question: Sentence, models: "Models") -> _Conflict | None:
    """Many questions have several right names. So the sentences must be alike in all else, or of different dates."""
    pair = ((first, other), (other, first))
    names = [[name for name in side.names_unknown_to(rival) if name.key not in question.keys] for side, rival in pair]
    mine, theirs = (
        side.sentence.topic - {name.key for name in own} for (side, _), own in zip(pair, names, strict=True)
    )
    dated = None not in (dates := {first.source.date, other.source.date}) and len(dates) == 2
    if not all(names) or not question.topic & mine & theirs or not (dated or mine == theirs):
        return None
    if _contradiction(first.sentence, other.sentence, models).min() >= _EXCLUDES:
        return _Conflict(*((own[0].start, own[0].end) for own in names))
    return None


def _contradiction(one: Sentence, other: Sentence, models: "Models") -> "Floats":
    return models.entailer().judge([(one.text, other.text), (other.text, one.text)])[:, 0]


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _rival_values(mine: Sentence, theirs: Sentence) -> list[tuple[Value, Value]]:
    ours, others = (stated_values(sentence.text, sentence.language) for sentence in (mine, theirs))
    unmatched = (
        [value for value in own if not value.weak and not any(map(value.fits_with, rivals))]
        for own, rivals in ((ours, others), (others, ours))
    )
    return [(value, rival) for value, rival in product(*unmatched) if value.is_like(rival)]


def _word_after(sentence: Sentence, value: Value) -> str:
    return next((term.key for term in sentence.terms if term.start == value.end + 1), "")


def _agrees(one: Said, other: Said, answer: Span | None) -> bool:
    """Whether `one` gives the answer that `other` has at this place."""
    mine, theirs = one.sentence, other.sentence
    if bool(mine.negations) != bool(theirs.negations):
        return False
    if answer is None:
        return theirs.topic <= mine.topic or mine.topic <= theirs.topic
    if values := [value for value in stated_values(theirs.text, theirs.language) if value.start == answer[0]]:
        return any(map(values[0].fits_with, stated_values(mine.text, mine.language)))
    return all(term.key in mine.keys for term in theirs.terms if _overlap((term.start, term.end), answer))


def _merged(side: list[Said]) -> Side:
    newest = max(side, key=lambda said: said.source.date or dt.date.min)
    citations = tuple(dict.fromkeys(citation for said in (newest, *side) for citation in said.statement.citations))
    independent = len({said.source.reprint_of or said.source.source_id for said in side})
    confirmed_by = max(independent, newest.statement.confirmed_by)
    statement = replace(newest.statement, citations=citations, confirmed_by=confirmed_by)
    return Side(statement, newest.source.date, newest.source.trust_score)
