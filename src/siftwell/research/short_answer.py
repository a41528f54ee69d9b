"""Yes, no or the value, where the deciding sentence settles one."""

import re
from collections.abc import Sequence
from typing import Literal

from siftwell.errors import ModelError
from siftwell.records.report import Confidence, ShortAnswer
from siftwell.records.results import Problem
from siftwell.research.evidence import Evidence, Need
from siftwell.research.leads import coverage_of, lacking_in
from siftwell.research.quoting import Quoter
from siftwell.research.state import RunState
from siftwell.research.terms import bag, coverage
from siftwell.research.units import header_over, named_cells
from siftwell.research.values import value_in
from siftwell.text.negation import negations_in

Stance = Literal["yes", "no"]

_TRIED = 2  # sentences
_FIRM = 0.7  # the probability of entailment or contradiction
_ON_THE_POINT, _IN_ITS_WORDS = 0.75, 0.9  # of the question's weight, in the sentence and its headings
_SECOND_PERSON = {"i": "you", "we": "you", "my": "your", "our": "your", "me": "you", "am": "are"}
_MARKS: dict[str, Stance] = {"yes": "yes", "true": "yes", "✓": "yes", "✔": "yes", "no": "no", "false": "no", "✗": "no"}
_ENDED = re.compile(r"\b(?:until|formerly|previously|used to be)\b", re.IGNORECASE)
_PRONOUNS = ("you", "it", "there", "they", "he", "she", "this", "that")
_PREDICATE = re.compile(r"an?|the|\w+(?:ed|able|ible)|in|on|for|from|with")


def short_answer(
    leads: Sequence[Evidence], confidence: Confidence, need: Need, state: RunState, quoter: Quoter
) -> tuple[list[Evidence], ShortAnswer | None]:
    """With the leads, of which the one that settles a yes or no comes first."""
    lead, polar = leads[0], state.analysis.polar
    if polar and (settling := _stance(polar, leads[: _TRIED + 1], need, state)):
        lead, stance = settling
        short = ShortAnswer(stance, stance.capitalize(), quoter.statement(lead).citations)
        return [lead, *(other for other in leads if other is not lead)], short
    if not polar and confidence == "high" and (value := value_in(lead, need)):
        return list(leads), ShortAnswer("value", value.text, quoter.statement(lead).citations, label=value.label)
    return list(leads), None


def _stance(polar: str, leads: Sequence[Evidence], need: Need, state: RunState) -> tuple[Evidence, Stance] | None:
    """The sentence that settles a yes-or-no question. Where two differ, the one that holds more of it decides."""
    if negations_in(polar, "en") or need.model_language != "en":  # to "doesn't it close?", both are ambiguous
        return None
    held: dict[Evidence, float] = {}
    for lead in leads:
        lacking = lacking_in(lead.passage, lead.unit, need, state, alone=True)
        if not (lead.hop or lead.unit.kind == "code" or any(term.is_particular for term in lacking)):
            held[lead] = coverage_of(need, lacking)
    tried = [lead for lead in held if held[lead] >= _ON_THE_POINT][:_TRIED]
    try:
        stances = {lead: said for lead in tried if (said := _said_by(lead, held[lead], polar, need, state))}
    except ModelError as error:
        state.add_problem(Problem("entailer", f"{error} No yes or no is given."))
        return None
    if not stances:
        return None
    best = max(stances, key=lambda lead: round(held[lead], 1))
    is_contested = any(stances[lead] != stances[best] and held[lead] >= held[best] - 0.05 for lead in stances)
    return None if is_contested else (best, stances[best])


def _said_by(lead: Evidence, held: float, polar: str, need: Need, state: RunState) -> Stance | None:
    """ "No" needs a negation in the sentence, since the entailer takes a change of subject for a contradiction."""
    if lead.unit.kind == "row":
        return _said_in_a_cell(lead, need)
    if _ENDED.search(lead.unit.text) and not _ENDED.search(polar):
        return None
    premise = f"{lead.passage.label}: {lead.unit.read_as}"
    ((contradiction, entailment, _),) = state.models.entailer().judge([(premise, as_statement(polar))])
    is_negated = negations_in(lead.unit.text, "en")
    if contradiction >= _FIRM and is_negated:
        return "no"
    is_plain = not is_negated and held >= _IN_ITS_WORDS and entailment > 3 * contradiction
    return "yes" if entailment >= _FIRM or is_plain else None


def _said_in_a_cell(row: Evidence, need: Need) -> Stance | None:
    """The entailer reads tables badly. A row settles only what the column that is asked about says in so many words."""
    cells = named_cells(header_over(row.passage, row.unit), row.unit.text)
    marks = {name: _MARKS[cell.lower()] for name, cell in cells if cell.lower() in _MARKS}
    asked = {name: coverage(need.terms, bag(name, need.language)) for name in marks}
    best = {marks[name] for name in marks if asked[name] == max(asked.values()) > 0}
    return best.pop() if len(best) == 1 else None


def as_statement(polar: str) -> str:
    """ "Can I stop it" as "You can stop it."."""
    first, *rest = (_SECOND_PERSON.get(word.lower(), word) for word in polar.split())
    first = first.lower()
    if first in ("if", "whether", "do", "does", "did") or len(rest) < 2:
        subject = 0
    elif rest[0].lower() in _PRONOUNS:
        subject = 1
    else:
        subject = next((at for at, word in enumerate(rest) if at and _PREDICATE.fullmatch(word)), 0)
        subject *= first in ("is", "are", "was", "were")
    said = " ".join([*rest[:subject], first, *rest[subject:]] if subject else rest)
    return f"{said[:1].upper()}{said[1:]}."
