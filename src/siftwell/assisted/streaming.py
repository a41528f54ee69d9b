"""Passing a draft on while it is written."""

import io
import re
from collections.abc import Callable

from siftwell.assisted.markup import MARK
from siftwell.llm.replies import without_reasoning
from siftwell.records.events import Event, TextWritten
from siftwell.text.safe import printable

_LONGEST_PREAMBLE = 160  # characters: "I will search for that" is not shown
_STEP = 24
_GROWTH = 32  # each look reads the whole draft, so the next waits until it is longer by this part: linear in all


class DraftStream:
    """One part's text, without its marks and the model's reasoning. `clean` is applied to all that is shown."""

    def __init__(self, emit: Callable[[Event], None], part: int, heading: str, clean: Callable[[str], str]) -> None:
        self._emit = emit
        self._part = part
        self._head = f"## {heading}\n\n" if heading else ""
        self._clean = clean
        self._written = io.StringIO()
        self._shown = ""
        self._next_look = _LONGEST_PREAMBLE

    def add(self, text: str) -> None:
        self._written.write(text)
        if (length := self._written.tell()) >= self._next_look:
            self._next_look = length + max(_STEP, length // _GROWTH)
            self.show(_settled(without_reasoning(self._written.getvalue())))

    def show(self, draft: str) -> None:
        """The whole draft so far. With no text, what was shown is taken back."""
        text = self._clean(MARK.sub("", printable(draft))).strip()
        text = self._head + text if text else ""
        goes_on = text.startswith(self._shown)
        if text != self._shown:
            self._emit(TextWritten(text.removeprefix(self._shown) if goes_on else text, self._part, not goes_on))
        self._shown = text

    def restart(self) -> None:
        self._written, self._next_look = io.StringIO(), _LONGEST_PREAMBLE
        self.show("")


def _settled(text: str) -> str:
    """Without an end that may yet turn out to be a mark, a tag or an address."""
    text = text[: len(text) - len(re.split(r"[^!-~]", text[-2000:])[-1])]
    bracket = re.search(r"[\[(【][^\])】\n]*$", text[-220:])
    return text[: len(text) - len(bracket[0])] if bracket else text
