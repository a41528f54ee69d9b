"""A reply that arrives in pieces, as server-sent events or as lines of JSON."""

import json
from abc import ABC, abstractmethod
from typing import Any

from siftwell.llm.chat import Completion, OnText


def dig(value: Any, *path: str | int, kind: type = str) -> Any:
    """A field of a reply, or None if it is absent or of another type."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value if isinstance(value, kind) else None


class Assembler(ABC):
    """Puts a provider's pieces together. A whole reply is taken as a stream of one piece."""

    def __init__(self, on_text: OnText) -> None:
        self.pieces = 0
        self.ended = False  # the server said that the reply was complete
        self.error: dict[str, Any] | None = None  # a late one, which keeps the status 200
        self._on_text = on_text
        self._texts: list[str] = []
        self._unfinished = bytearray()

    def feed(self, chunk: bytes) -> None:
        finished, newline, rest = chunk.rpartition(b"\n")
        if newline:
            lines, self._unfinished = (self._unfinished + finished).split(b"\n"), bytearray()
            for line in lines:
                self._take_line(line.removeprefix(b"data:").strip())
        self._unfinished += rest

    def take(self, piece: Any) -> None:
        if not isinstance(piece, dict):
            return
        self.pieces += 1
        if piece.get("error"):
            self.error = piece
        else:
            self._take(piece)

    @abstractmethod
    def completion(self) -> Completion: ...

    @abstractmethod
    def _take(self, piece: dict[str, Any]) -> None: ...

    def _add_text(self, text: str | None) -> None:
        if text:
            self._texts.append(text)
            self._on_text(text)

    def _take_line(self, line: bytes | bytearray) -> None:
        self.ended |= line == b"[DONE]"
        try:
            piece = json.loads(line)
        except (ValueError, RecursionError):  # an event's name, a comment, or a part of a reply that is not streamed
            return
        self.take(piece)
