"""What is sent to a model and what comes back, whichever the provider."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from siftwell.llm.prompts import estimate_tokens

OnText = Callable[[str], None]

_TOKENS_A_MESSAGE = 24  # the chat template's own


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any] | None  # None if the model did not write a JSON object


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    content: str
    is_error: bool = False


@dataclass(frozen=True)
class UserTurn:
    text: str = ""
    results: tuple[ToolResult, ...] = ()  # one for each call of the turn before

    @property
    def tokens(self) -> int:
        texts = (self.text, *(result.content for result in self.results))
        return sum(estimate_tokens(text) + _TOKENS_A_MESSAGE for text in texts if text)


@dataclass(frozen=True)
class Completion:
    """The model's turn."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0  # those of the input that the server had kept from an earlier call
    native: Any = field(default=None, repr=False)  # what the provider wants back unchanged, such as signed thinking

    @property
    def tokens(self) -> int:
        calls = "".join(call.name + json.dumps(call.arguments, ensure_ascii=False) for call in self.calls)
        return max(self.output_tokens or 0, estimate_tokens(self.text + calls)) + _TOKENS_A_MESSAGE


Turn = UserTurn | Completion


@dataclass(frozen=True)
class Chat:
    system: str
    turns: tuple[Turn, ...]
    reply_tokens: int
    schema: dict[str, Any] | None = None  # of a reply in JSON; without one, the reply is streamed
    tools: tuple[Tool, ...] = ()
    may_call: bool = True  # the tools stay declared when this is off, since earlier turns name them

    @property
    def tokens(self) -> int:
        """Of the prompt, on the high side."""
        tools = "".join(tool.description + json.dumps(tool.parameters) for tool in self.tools)
        return estimate_tokens(self.system + tools) + _TOKENS_A_MESSAGE + sum(turn.tokens for turn in self.turns)


def arguments_of(written: object) -> dict[str, Any] | None:
    """A call's arguments, which servers give as an object or as its text."""
    if isinstance(written, str):
        try:
            written = json.loads(written or "{}", strict=False)
        except (ValueError, RecursionError):
            return None
    return written if isinstance(written, dict) else None


def as_function(tool: Tool) -> dict[str, Any]:
    """A tool as OpenAI and Ollama declare it."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}
