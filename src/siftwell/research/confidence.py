"""What a report may claim. Small encoders find the right place far more often than they can tell that they have.

So a report asserts only where the words bear it out, and otherwise offers its best places as equals.
"""

import re
from collections.abc import Sequence
from itertools import chain

from siftwell.ranking.labels import is_history
from siftwell.records.report import Confidence
from siftwell.research import lexicon
from siftwell.research.evidence import Evidence, Need
from siftwell.research.leads import coverage_of, lacking_in
from siftwell.research.names import mentions
from siftwell.research.state import RunState
from siftwell.research.terms import Term, as_typed, bag, coverage
from siftwell.research.values import asked_values, value_in
from siftwell.text.rarity import rarity

PLACES = 3
"""A report that asserts nothing shows so many."""

_READS_WELL, _READS_SURELY = 1.5, 3.5  # the reranker's score, of the passage and of its deciding sentence alike
_AHEAD, _FAR_AHEAD, _OUT_OF_REACH = 0.3, 2.0, 5.0  # of the next place, by the ranker's score
_MOSTLY, _IN_ONE_SENTENCE, _IN_ITS_HEADINGS, _IN_A_RIVAL = 0.65, 0.5, 0.5, 0.82  # of the question's weight
_IMPLIED = 1.0  # as below, for a word that is there in other words
_STALE = 540  # days
_COMMON = 0.15  # a word's rarity
_TURNS_ON = 2.5  # what the reranker's score gains once words are left out of the question
_TELLING = 0.68  # a term's weight
_UNHEARD_OF = 0.3  # of the question's weight
_OWNED = re.compile(r"\bthe (\w+) of (?:\w+ )?[A-Z]|(?<=\s)[A-Z]\S*['’]s ([a-z]+)")


def confidence_in(leads: Sequence[Evidence], need: Need, state: RunState) -> Confidence | None:
    """In the first lead. None if nothing is on the subject."""
    if not any(lead.is_on_the_subject for lead in leads) or _is_about_another(leads, need, state):
        return None
    lead = leads[0]
    if lead.hop:
        return "medium" if lead.hop.is_asked_for and not lead.lacking and lead.reading >= _READS_WELL else "low"
    rivals = [other for other in leads[1:] if _may_say_otherwise(other, lead, need)]
    margin = lead.score - max((rival.score for rival in rivals), default=-99)
    differing = [
        rival for rival in rivals[:PLACES] if _differ(rival, lead, need) and set(rival.lacking) <= set(lead.lacking)
    ]
    if margin < _AHEAD or any(lead.score - rival.score < _OUT_OF_REACH for rival in differing):
        return "low"
    if not _is_borne_out(lead, need, state) or not _is_of_its_time(lead, need, state):
        return "low"
    is_alone = all(coverage_of(need, rival.lacking) < _IN_A_RIVAL for rival in rivals[: PLACES + 1])
    is_unrivalled = is_alone and margin >= _FAR_AHEAD
    if lead.unit.kind in ("row", "field") and value_in(lead, need):  # the reranker reads these badly
        return "high" if is_unrivalled and not lead.lacking else "medium"
    sentence = state.ranker.read(need.text, [f"{lead.passage.label}: {lead.unit.read_as}"], need.model_language)
    reading = min(lead.reading, *(sentence or [_READS_WELL]))
    outside = lacking_in(lead.passage, lead.unit, need, state, alone=True)
    if reading < _READS_WELL or coverage_of(need, outside) < _IN_ONE_SENTENCE:
        return "low"
    if not _has_the_kind_asked(lead, need) or _is_of_the_owner(lead, outside, need):
        return "low"
    # A passage may have every word of a task only in passing. Its headings show that it is about that task.
    is_its_subject = coverage(need.terms, bag(lead.passage.label, need.language)) >= _IN_ITS_HEADINGS
    is_in_passing = state.analysis.wants_account and not is_its_subject
    return "high" if is_unrivalled and reading >= _READS_SURELY and not is_in_passing else "medium"


def _is_borne_out(lead: Evidence, need: Need, state: RunState) -> bool:
    """Whether all that the question specifies is there, in those words or in others."""
    if not lead.lacking:
        return True
    if state.analysis.wants_account:  # "stop", "keep" or "instead" may reverse the advice
        return False
    if coverage_of(need, lead.lacking) < _MOSTLY or any(t.is_particular or is_unheard_of(t) for t in lead.lacking):
        return False
    return is_implied(lead.lacking, lead, need, state)


def _is_of_the_owner(lead: Evidence, outside: Sequence[Term], need: Need) -> bool:
    """A sentence on where Ann was born reads well for "where was Ann's father born", unless "father" is demanded."""
    label = bag(lead.passage.label, need.language)
    owned = bag(" ".join(chain.from_iterable(_OWNED.findall(need.text))), need.language)
    return sum(not term.is_in(label) for term in need.terms) > 1 and any(term.is_in(owned) for term in outside)


def _is_of_its_time(lead: Evidence, need: Need, state: RunState) -> bool:
    """An old web page says nothing of who holds an office now, or of what happened recently."""
    page = state.pages[lead.passage.doc_id]
    is_old = not page.is_indexed and page.document.date and (state.today - page.document.date).days > _STALE
    return not is_history(lead.passage, need.text) and not (is_old and lexicon.OF_TODAY.search(need.text))


def _has_the_kind_asked(lead: Evidence, need: Need) -> bool:
    """A figure for "how many", and a name for "who"."""
    if "how often" in need.text.lower() and lexicon.FREQUENCY.search(lead.unit.text):
        return True
    if lexicon.MEASURE.search(need.text):
        return bool(asked_values(lead.unit, need))
    if need.text[:4].lower() == "who " and not lead.unit.text.islower():
        return any(
            word.istitle() and rarity(word) > _COMMON and not mentions(need.text, word)
            for word in re.findall(r"\w+", lead.unit.text)
        )
    return True


def unknown_words(leads: Sequence[Evidence], need: Need) -> tuple[str, ...]:
    """The need's words that none of the best places has, but for the commonest."""
    telling = (term for term in need.terms if term.is_particular or rarity(term.word, need.language) > _COMMON)
    return as_typed(term for term in telling if all(term in lead.lacking for lead in leads[:PLACES]))


def is_unheard_of(term: Term) -> bool:
    return term.is_absent and term.weight >= _TELLING


def is_implied(lacking: Sequence[Term], lead: Evidence, need: Need, state: RunState) -> bool:
    """A passage that says a word in other words gains nothing when the question drops that word."""
    return gain_without(lacking, lead, need, state) < _IMPLIED


def gain_without(lacking: Sequence[Term], lead: Evidence, need: Need, state: RunState) -> float:
    question = need.text
    for typed in as_typed(lacking):
        question = re.sub(rf"\s*(?<!\w){re.escape(typed)}(?!\w)", "", question)
    readings = state.ranker.read(question, [lead.passage.labelled_text], need.model_language)
    return readings[0] - lead.reading if readings else _TURNS_ON


def _is_about_another(leads: Sequence[Evidence], need: Need, state: RunState) -> bool:
    """However well the rest matches, a question that turns on a word which no source has is about something else."""
    nowhere = [term for term in need.terms if all(term in lead.lacking for lead in leads)]
    if state.analysis.is_personal:  # a name in the asker's story may be their own
        return False
    absent = [term for term in nowhere if term.is_code or term.is_absent]
    if 1 - coverage_of(need, absent) < _UNHEARD_OF or not any(term.is_code or is_unheard_of(term) for term in absent):
        return False
    if any(term.is_code for term in absent):
        return True
    gain = gain_without(absent, leads[0], need, state)
    return gain >= _TURNS_ON and leads[0].reading + gain >= _TURNS_ON


def is_of_another(other: Evidence, lead: Evidence) -> bool:
    """Whether it lacks a name or a figure of the question, all of which the lead has."""
    return any(term.is_particular for term in other.lacking) and not any(term.is_particular for term in lead.lacking)


def _may_say_otherwise(other: Evidence, lead: Evidence, need: Need) -> bool:
    """Not if it repeats the lead's sentence or its value, or only goes on with its section."""
    if other.unit.text == lead.unit.text or is_of_another(other, lead):
        return False
    if value_in(other, need) and value_in(lead, need):
        return _differ(other, lead, need)
    return other.section != lead.section


def _differ(other: Evidence, lead: Evidence, need: Need) -> bool:
    theirs, ours = (asked_values(evidence.unit, need) for evidence in (other, lead))
    return bool(theirs and ours) and ours[0].is_like(theirs[0]) and not any(map(ours[0].fits_with, theirs))
