"""Where sources give different values or opposite claims on one point.

A false alarm is worse than a miss. Cheap rules look for pairs on one subject that differ in exactly one thing, and
the entailment model is loaded only to confirm those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import regex

from siftwell.checking.subjects import Said, narrows, same_subject
from siftwell.checking.values import Value
from siftwell.checking.wording import Token, Wording, keys_of, opposed
from siftwell.records.report import Disagreement, JudgedSource, Side, Statement

if TYPE_CHECKING:
    from siftwell.models.shelf import Models

_LONGEST = 600  # characters; a longer statement makes several points
_ATTRIBUTION = regex.compile(r"^According to [^,]{1,80}, |,? according to [^,.]{1,80}", regex.I)
_STOP = regex.compile(r"[.!。]\W*$")


@dataclass(frozen=True)
class _Conflict:
    first: Said
    second: Said
    mine: tuple[int, int] | None = None  # where the two differ, unless it is in polarity
    theirs: tuple[int, int] | None = None
    same_role: bool = True  # the words around the two values match

    @property
    def reconciled(self) -> str | None:
        """The second sentence with the first one's value."""
        if self.mine is None or self.theirs is None:
            return None
        first, second = self.first.wording.text, self.second.wording.text
        return second[: self.theirs[0]] + first[slice(*self.mine)] + second[self.theirs[1] :]

    @property
    def point(self) -> str | None:
        if self.mine is None:
            return None
        text = self.first.wording.text
        return f"{text[: self.mine[0]]}…{text[self.mine[1] :]}".rstrip(".。")


def find_disagreements(
    statements: Sequence[Statement], sources: Sequence[JudgedSource], question: str, language: str, models: "Models"
) -> tuple[Disagreement, ...]:
    """Compare quoted statements in pairs. Blocking; raises `ModelError` if a pair needs the model and it fails."""
    by_id = {source.source_id: source for source in sources}
    claims = [
        Said(statement, source, Wording(_ATTRIBUTION.sub("", statement.text), language))
        for statement in dict.fromkeys(statements)
        if statement.citations and statement.kind != "code" and len(statement.text) <= _LONGEST
        if (source := by_id.get(statement.citations[0].source_id))
    ]
    asked = keys_of(question, language)
    conflicts = [found for pair in combinations(claims, 2) if (found := _conflict(*pair, asked))]
    if language == "en":
        conflicts = _confirmed(conflicts, models)
    else:
        conflicts = [found for found in conflicts if _likeness(found.first, found.second) >= 0.85]
    return _grouped(conflicts, question)


def _likeness(first: Said, second: Said) -> float:
    mine, theirs = first.wording.frame, second.wording.frame
    return 2 * len(mine & theirs) / (len(mine) + len(theirs) or 1)


def _conflict(first: Said, second: Said, asked: frozenset[str]) -> _Conflict | None:
    origins = [claim.source.reprint_of or claim.source.source_id for claim in (first, second)]
    mine, theirs = first.wording, second.wording
    shared = mine.frame & theirs.frame
    if origins[0] == origins[1] or not shared or 2 * len(shared) < min(len(mine.frame), len(theirs.frame)):
        return None
    if not same_subject(first, second, asked):
        return None
    my_names, their_names = first.names_unknown_to(second), second.names_unknown_to(first)
    rivals = _rival_values(mine, theirs)
    sides_differ = opposed(mine.frame, theirs.frame)
    flipped = (bool(mine.negations) != bool(theirs.negations)) != bool(sides_differ)
    if my_names and their_names:
        return None if rivals or flipped else _other_name(first, second, my_names, their_names, asked)
    if any(narrows(name, claim) for claim, names in ((first, my_names), (second, their_names)) for name in names):
        return None
    if flipped:
        alike = min(len(one.frame - shared - sides_differ) for one in (mine, theirs)) <= len(shared) // 3
        whole = all(_STOP.search(one.text) for one in (mine, theirs))  # a caption affirms nothing
        return _Conflict(first, second) if alike and whole and len(shared) >= 2 and not rivals else None
    if len(rivals) != 1 or sides_differ:  # other figures for another year are no conflict
        return None
    one, other = rivals[0]
    if one.size and "" != _word_after(mine, one) != _word_after(theirs, other) != "":  # "long" and "wide"
        return None
    same_role = _same_role(mine, one, theirs, other)
    if one.numbers_a_thing or other.numbers_a_thing or not (same_role or one.size or _likeness(first, second) >= 0.5):
        return None
    return _Conflict(first, second, (one.start, one.end), (other.start, other.end), same_role)


def _rival_values(mine: Wording, theirs: Wording) -> list[tuple[Value, Value]]:
    def unmatched(one: Wording, other: Wording) -> list[Value]:
        return [
            value
            for value in one.values
            if not value.weak and not any(_compatible(value, rival) for rival in other.values)
        ]

    return [
        (one, other)
        for one in unmatched(mine, theirs)
        for other in unmatched(theirs, mine)
        if one.kind == other.kind
        or (one.numbers_a_thing and other.numbers_a_thing)
        or not (one.date or other.date or one.size or other.size or (one.unit and other.unit))
    ]


def _compatible(one: Value, other: Value) -> bool:
    if one.follows_from(other) or other.follows_from(one):
        return True
    if one.amount is None or other.amount is None or one.date or other.date or one.unit != other.unit:
        return False
    low, high = sorted((one, other), key=lambda value: value.in_base_units)
    least, most = low.in_base_units, high.in_base_units
    coarse = max(one.step * (one.size or 1), other.step * (other.size or 1))
    rounded = one.step != other.step and most - least <= min(coarse / 2, abs(most) / 50)
    vague = "about" in (one.bound, other.bound) and most - least <= abs(most) / 10
    return low.bound == "over" or high.bound == "under" or rounded or vague


def _word_after(wording: Wording, value: Value) -> str:
    return next((token.key for token in wording.tokens if token.start == value.end + 1), "")


def _same_role(mine: Wording, one: Value, theirs: Wording, other: Value) -> bool:
    """Whether two values fill the same place: "opened in 1932" is no rival of "closed in 1960"."""

    def lead(wording: Wording, value: Value) -> list[str]:
        before = [token for token in wording.tokens if token.end <= value.start and token.key and not token.name]
        return [token.key for token in before[-2:]]

    if mine.frame <= theirs.frame or theirs.frame <= mine.frame or mine.language != "en":
        return True
    my_lead, their_lead = lead(mine, one), lead(theirs, other)
    if one.date or not one.unit:
        return bool(my_lead and their_lead) and (my_lead[-1] in their_lead or their_lead[-1] in my_lead)
    return bool(set(my_lead) & theirs.frame or set(their_lead) & mine.frame) or not (my_lead and their_lead)


def _other_name(
    first: Said, second: Said, mine: list[Token], theirs: list[Token], asked: frozenset[str]
) -> _Conflict | None:
    """The same sentence but for one name, where that name is the answer and not the subject."""
    frames = []
    for claim, names in ((first, mine), (second, theirs)):
        keys = {name.key for name in names}
        text = claim.wording.text
        subject_first = any(name.key in asked and name.start < names[0].start for name in claim.wording.names)
        single = text[names[0].start : names[-1].end].split() == [name.text for name in names]
        if keys & (asked | claim.label) or not subject_first or not single:
            return None
        frames.append(claim.wording.frame - keys)
    if frames[0] != frames[1] or not asked <= frames[0] | first.label:
        return None
    return _Conflict(first, second, (mine[0].start, mine[-1].end), (theirs[0].start, theirs[-1].end))


def _confirmed(conflicts: list[_Conflict], models: "Models") -> list[_Conflict]:
    """Keep the pairs that contradict each other, and would not if they gave the same value."""
    kept = []
    for conflict in conflicts:
        first, second = conflict.first.wording.text, conflict.second.wording.text
        if conflict.reconciled is None:
            if models.entailer().judge([(first, second), (second, first)])[:, 0].min() >= 0.8:
                kept.append(conflict)
        elif conflict.first.wording.frame == conflict.second.wording.frame:
            kept.append(conflict)
        else:
            judged = models.entailer().judge(
                [(first, second), (second, first), (first, conflict.reconciled), (conflict.reconciled, first)]
            )
            same_point = conflict.same_role or judged[2:, 1].max() >= 0.8
            if same_point and judged[:2, 0].max() >= 0.5 and judged[2:, 0].max() < 0.3:
                kept.append(conflict)
    return kept


def _grouped(conflicts: list[_Conflict], question: str) -> tuple[Disagreement, ...]:
    """Conflicts that share a statement are one point with several sides."""
    groups: list[tuple[str, dict[Statement, Said]]] = []
    for conflict in conflicts:
        claims = {claim.statement: claim for claim in (conflict.first, conflict.second)}
        if group := next((members for _, members in groups if members.keys() & claims.keys()), None):
            group.update(claims)
        else:
            groups.append((conflict.point or question, claims))
    return tuple(
        Disagreement(
            point, tuple(Side(one.statement, one.source.date, one.source.trust_score) for one in sides.values())
        )
        for point, sides in groups
    )
