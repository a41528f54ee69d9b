"""A prompt, and fitting it to a context."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from siftwell.text.safe import printable

_DIGIT_OR_MARK = re.compile(r"[!-@\[-`{-~]")
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?(?:s|think|start_of_turn|end_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")


def estimate_tokens(text: str) -> int:
    """On the high side for every common tokeniser, since the model's own is not at hand."""
    plain = len(text.encode("ascii", "ignore"))
    marks = len(_DIGIT_OR_MARK.findall(text))
    return marks + (plain - marks) // 4 + (len(text.encode(errors="replace")) - plain) // 2 + 1


def as_data(fields: dict[str, Any]) -> str:
    """One line of JSON, in which a page's text can neither end the record nor pass for a turn of the chat."""
    return blunted(json.dumps(fields, ensure_ascii=False))


def blunted(text: str) -> str:
    """With the chat templates' control tokens broken up."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", printable(text))


@dataclass(frozen=True)
class Prompt:
    """Only `instructions` is in the system's voice. Nothing from a page may go there."""

    instructions: str
    task: dict[str, Any]
    records: tuple[dict[str, Any], ...] = ()  # best first; those that do not fit are left out
    reply_tokens: int = 400
    choices: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the numbers that a reply's field may hold

    def fitted(self, tokens: int) -> tuple[str, int]:
        """The user's message within so many tokens, if it can be, and the number of records in it."""
        task = as_data(self.task)
        left = tokens - estimate_tokens(task)
        lines: list[str] = []
        for record in map(as_data, self.records):
            left -= estimate_tokens(record)
            if left < 0:
                break
            lines.append(record)
        return "\n".join([*lines, task]), len(lines)
