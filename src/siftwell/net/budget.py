"""The time that one URL may take."""

import math
import time


class Budget:
    """Waiting behind other requests to the same host is given back, but nothing goes past `at_most`."""

    def __init__(self, seconds: float, at_most: float | None = None) -> None:
        now = time.monotonic()
        self._end = now + seconds
        self._hard_end = math.inf if at_most is None else now + at_most
        self._whole: Budget | None = None

    @property
    def left(self) -> float:
        return max(0.0, min(self._end, self._hard_end) - time.monotonic())

    @property
    def longest_queue(self) -> float | None:
        return None if self._hard_end == math.inf else max(0.0, self._hard_end - time.monotonic())

    def give_back(self, seconds: float) -> None:
        self._end += seconds
        if self._whole:
            self._whole.give_back(seconds)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left, for a step that must leave time for others."""
        part = Budget(self.left * fraction, self.longest_queue)
        part._whole = self
        return part
