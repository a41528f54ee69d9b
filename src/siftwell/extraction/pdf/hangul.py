"""Korean has spaces between its words, yet its lines may break after any syllable."""

import math
import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

HANGUL = re.compile("[가-힣]")

_NEIGHBOURS = re.compile("(?=([가-힣])( ?)([가-힣]))")
# Particles and endings, with which no word begins.
_BOUND = re.compile(
    r"(?:[을를은는의에]|에서[는도]?|에[는도게]|으로[는써서]?|부터|까지|입니다|습?니다|[했였었았됐된]?다(?=\.))\b"
)
_LEAST_SHARE = 0.2  # of the breaks: where fewer show a habit, it is chance


class Spacing:
    """Whether a space fell at the end of a line. A line keeps the space that its maker typed there."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._breaks = [
            pair for pair in pairwise(lines) if HANGUL.match(pair[0].rstrip()[-1:]) and HANGUL.match(pair[1])
        ]
        self._is_typed = sum(above[-1] == " " for above, _ in self._breaks) >= _LEAST_SHARE * len(self._breaks) > 0

    def is_within_word(self, above: str, below: str) -> bool:
        if self._is_typed or _BOUND.match(below):
            return True
        return self._breaks_words and self._odds_of_space(above[-1], below[0]) < 0

    @cached_property
    def _breaks_words(self) -> bool:
        within = sum(bool(_BOUND.match(below)) or self._is_only_joined(above, below) for above, below in self._breaks)
        return within > _LEAST_SHARE / 2 * len(self._breaks)

    def _is_only_joined(self, above: str, below: str) -> bool:
        pair = above[-1] + below[0]
        return self._counts[pair, False] > 0 == self._counts[pair, True]

    @cached_property
    def _counts(self) -> Counter[tuple[str, bool]]:
        """How often syllables stand with a space between them and without, within lines. `.` is any syllable."""
        counts: Counter[tuple[str, bool]] = Counter()
        for (before, space, after), count in Counter(_NEIGHBOURS.findall("\n".join(self._lines))).items():
            for pair in before + after, f"{before}.", f".{after}":
                counts[pair, bool(space)] += count
        return counts

    def _odds_of_space(self, before: str, after: str) -> float:
        """Their logarithm. The pair itself says more than either syllable."""

        def odds(pair: str) -> float:
            return math.log((self._counts[pair, True] + 0.5) / (self._counts[pair, False] + 0.5))

        return 3 * odds(before + after) + odds(f"{before}.") + odds(f".{after}")
