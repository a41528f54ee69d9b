"""How surely some quotes support a claim: the entailment model's view, held against the words that they share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from siftwell.checking.evidence import Quote, premise
from siftwell.checking.sentence import Sentence, keys_of
from siftwell.checking.swaps import Swap, likely_swaps

if TYPE_CHECKING:
    from siftwell.models.jobs import Entailer


@dataclass(frozen=True)
class Signals:
    entailment: float  # log odds
    contradiction: float  # log odds
    coverage: float  # the share of the claim's terms that the quotes have
    swap: float  # the log odds of entailment that are gained by changing two of its terms back to the source's order


@dataclass(frozen=True)
class Judgement:
    support: float
    signals: Signals
    swap: Swap | None = None


_SETTLED = 3.0  # log odds of entailment from which the rest of the passage is not read
_FOR_ALL_TERMS, _MARGIN = 12.0, 0.5  # log odds that are taken off: if the quotes lacked every term, and always
_PENALTY = 2.0  # for a name that the source lacks, and for each unit of `Signals.swap`


def judge(
    claim: Sentence, quotes: Sequence[Quote], passage: Sequence[Quote], unknown_name: bool, entailer: "Entailer"
) -> Judgement:
    """The model reads the quotes and, unless they settle it, the `passage` around them."""
    source = Sentence(premise(quotes, claim), quotes[0].sentence.language)
    entailment, contradiction = narrow = log_odds(source.text, claim.text, entailer)
    if entailment < _SETTLED and len(passage) > len(quotes) and coverage(claim, passage) >= 0.5:
        entailment, contradiction = max(narrow, log_odds(premise(passage, claim), claim.text, entailer))
    swaps = likely_swaps(claim, source) if entailment > 0 and claim.language == source.language else []
    gains = {swap: log_odds(source.text, swap.undone, entailer)[0] - narrow[0] for swap in swaps}
    swap = max((swap for swap in gains if gains[swap] > 0), key=gains.__getitem__, default=None)
    signals = Signals(entailment, contradiction, coverage(claim, quotes), gains[swap] if swap else 0.0)
    if claim.language == source.language == "en":
        score = (entailment - contradiction) / 2 - _FOR_ALL_TERMS * (1 - signals.coverage) - _MARGIN
    else:  # words cannot be compared across languages, so the model's own view counts
        score = entailment - 2 * _MARGIN
    score -= _PENALTY * (unknown_name + signals.swap)
    # Shared words may weaken the model's yes, but never stand in for it.
    return Judgement(1 / (1 + math.exp(-min(score, entailment))), signals, swap)


def coverage(claim: Sentence, quotes: Sequence[Quote]) -> float:
    """Of the claim's terms, those that the quotes or their headings have. It counts as whole across languages."""
    if claim.language != quotes[0].sentence.language:
        return 1.0
    return len(claim.topic & keys_of(premise(quotes), claim.language)) / len(claim.topic) if claim.topic else 1.0


def log_odds(source: str, claim: str, entailer: "Entailer") -> tuple[float, float]:
    """Of entailment, and of contradiction."""
    against, towards, neither = (float(chance) + 1e-6 for chance in entailer.judge([(source, claim)])[0])
    return math.log(towards / (against + neither)), math.log(against / (towards + neither))
