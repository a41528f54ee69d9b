"""How surely some quotes support a claim: a logistic model of the entailment model's view and of the shared words."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from siftwell.checking.evidence import Quote, premise
from siftwell.checking.sentence import Sentence, keys_of
from siftwell.checking.swaps import Swap, disorder, likely_swaps

if TYPE_CHECKING:
    from siftwell.models.jobs import Entailer


@dataclass(frozen=True)
class Signals:
    entailment: float  # log odds
    contradiction: float  # log odds
    coverage: float  # the share of the claim's terms that the quotes have
    unknown_name: float  # 1 if the claim has a name that the source lacks
    swap: float  # the log odds of entailment that are gained by changing two of its terms back to the source's order
    disorder: float  # the share of pairs of its terms that the quotes have the other way round


@dataclass(frozen=True)
class Judgement:
    support: float
    signals: Signals
    swap: Swap | None = None


# Fitted by `benchmarks/checking.py --fit`, for the default English model.
_WEIGHTS, _BIAS = Signals(0.1, -0.46, 4.01, -1.56, -1.96, -1.76), -5.32
# Words cannot be compared across languages, so the multilingual model's own view counts.
_MULTILINGUAL_WEIGHTS, _MULTILINGUAL_BIAS = Signals(1.0, 0.0, 0.0, -1.5, -2.0, 0.0), -1.0
_SETTLED = 3.0  # log odds of entailment from which the rest of the passage is not read
_MOST_SWAP = 4.0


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
    swap = max((one for one in gains if gains[one] > 0), key=gains.__getitem__, default=None)
    gain = min(gains[swap], _MOST_SWAP) if swap else 0.0
    signals = Signals(
        entailment, contradiction, coverage(claim, quotes), float(unknown_name), gain, disorder(claim, source)
    )
    english = claim.language == source.language == "en"
    weights, bias = (_WEIGHTS, _BIAS) if english else (_MULTILINGUAL_WEIGHTS, _MULTILINGUAL_BIAS)
    score = bias + sum(signal * weight for signal, weight in zip(astuple(signals), astuple(weights), strict=True))
    # Shared words may weaken the model's yes, but never stand in for it.
    return Judgement(1 / (1 + math.exp(-min(score, entailment))), signals, swap)


def coverage(claim: Sentence, quotes: Sequence[Quote]) -> float:
    """Of the claim's terms, those that the quotes or their headings have. It counts as whole across languages."""
    if claim.language != quotes[0].sentence.language:
        return 1.0
    return len(claim.topic & keys_of(premise(quotes), claim.language)) / len(claim.topic) if claim.topic else 1.0


def log_odds(source: str, claim: str, entailer: "Entailer") -> tuple[float, float]:
    """Of entailment, and of contradiction."""
    against, towards, neither = (float(one) + 1e-6 for one in entailer.judge([(source, claim)])[0])
    return math.log(towards / (against + neither)), math.log(against / (towards + neither))
