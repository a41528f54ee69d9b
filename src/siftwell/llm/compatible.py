"""Chat completions, as served by llama.cpp, vLLM, LM Studio, gateways and many others."""

import json
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlsplit

from siftwell.llm.chat import Chat, Completion, OnText, ToolCall, Turn, UserTurn, arguments_of, as_function
from siftwell.llm.failures import NoTools, Refusal, Rejected
from siftwell.llm.provider import Offer, Provider, offers_in
from siftwell.llm.streams import Assembler, dig

_OPTIONAL = ("max_tokens", "temperature", "stream_options", "tool_choice")
_THOUGHTS = ("reasoning_content", "reasoning")  # some servers demand these back, and some refuse them
_WITH_REASONING = "tools with reasoning"


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Any = None  # Gemini's signature


@dataclass(frozen=True)
class _Native:
    """What goes back with the turn, unchanged."""

    fields: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)  # by the call's id


class ChatReply(Assembler):
    def __init__(self, on_text: OnText) -> None:
        super().__init__(on_text)
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._thoughts: defaultdict[str, list[str]] = defaultdict(list)
        self._details: list[Any] = []
        self._finish: str | None = None
        self._usage: dict[str, Any] = {}

    def _take(self, piece: dict[str, Any]) -> None:
        choice = dig(piece, "choices", 0, kind=dict) or {}  # the piece that has the usage has no choice
        message = choice.get("delta") or choice.get("message")
        if dig(message, "refusal") or choice.get("finish_reason") == "content_filter":
            raise Refusal
        self._add_text(dig(message, "content"))
        for part in dig(message, "content", kind=list) or ():  # Mistral's, beside parts of thinking
            self._add_text(dig(part, "text"))
        for name in _THOUGHTS:
            if thought := dig(message, name):
                self._thoughts[name].append(thought)
        self._details += dig(message, "reasoning_details", kind=list) or ()
        for part in dig(message, "tool_calls", kind=list) or ():
            self._take_call(part, whole="message" in choice)
        self._finish = dig(choice, "finish_reason") or self._finish
        self._usage = dig(piece, "usage", kind=dict) or self._usage
        self.ended |= self._finish is not None

    def _take_call(self, part: Any, whole: bool) -> None:
        index, id = dig(part, "index", kind=int), dig(part, "id")
        call = self._by_index.get(index)
        if call is None or whole or (id and call.id and id != call.id):  # some servers give every call one index
            call = self._by_index[index] = _Call()
            self._calls.append(call)
        call.id, call.name = id or call.id, dig(part, "function", "name") or call.name
        call.extra = dig(part, "extra_content", kind=dict) or call.extra
        arguments = dig(part, "function", "arguments", kind=object) or ""
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))

    @property
    def has_reasoned(self) -> bool:
        counted = dig(self._usage, "completion_tokens_details", "reasoning_tokens", kind=int)
        return bool(self._thoughts or self._details or counted or self._hidden_tokens)

    @property
    def _hidden_tokens(self) -> int:
        """Gemini's reasoning shows only in the total."""
        total, *shown = (
            dig(self._usage, f"{name}_tokens", kind=int) or 0 for name in ("total", "prompt", "completion")
        )
        return max(0, total - sum(shown)) if shown[0] else 0

    def completion(self) -> Completion:
        for call in self._calls:
            call.id = call.id or f"call_{secrets.token_hex(4)}"
        fields: dict[str, Any] = {name: "".join(pieces) for name, pieces in self._thoughts.items()}
        fields |= {"reasoning_details": self._details} if self._details else {}
        return Completion(
            "".join(self._texts),
            tuple(ToolCall(call.id, call.name, arguments_of("".join(call.arguments))) for call in self._calls),
            self._finish == "length",
            dig(self._usage, "prompt_tokens", kind=int),
            (dig(self._usage, "completion_tokens", kind=int) or 0) + self._hidden_tokens,
            dig(self._usage, "prompt_tokens_details", "cached_tokens", kind=int) or 0,
            _Native(fields, {call.id: call.extra for call in self._calls if call.extra}),
        )


class Compatible(Provider):
    _refused: frozenset[str] = frozenset()  # what this server has turned down

    def _address(self, path: str, of_server: bool = False) -> str:
        """Under the API's base, however much of it was given. A query, such as Azure's version, is kept."""
        parts = urlsplit(self.endpoint.url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions")
        if base == parts.path.rstrip("/") and not re.search(r"/v\d|/deployments/", base):
            base += "/v1"
        path, _, query = path.partition("?")
        base = base.removesuffix("/v1") if of_server else base
        return parts._replace(path=base + path, query="&".join(filter(None, (parts.query, query)))).geturl()

    async def _attempt(self, chat: Chat, context: int, on_text: OnText) -> Completion:
        while True:
            body, reply = self._body(chat, context), ChatReply(on_text)
            try:
                completion = await self._exchange(self._address("/chat/completions"), body, reply)
                break
            except (Rejected, NoTools) as error:
                if "reasoning_effort" in body and "reasoning" in str(error):  # tools go neither with it nor without
                    raise NoTools(str(error)) from None
                if not (refused := _refused_in(body, str(error))):
                    raise
                self._refused |= refused
        if "reasoning_effort" in body and not self.notes:
            self.notes.append(
                f"{self.endpoint.model} worked with its reasoning off, as it cannot call tools otherwise at this "
                "address. To have both, end --llm-url with /v1/responses."
            )
        silent = not completion.text.strip()
        self._reasons |= reply.has_reasoned or "think>" in completion.text or (silent and completion.cut_off)
        # LM Studio puts a thinking model's whole JSON reply in the place of its reasoning.
        thought = next((text.strip() for name in _THOUGHTS if (text := completion.native.fields.get(name))), "")
        if chat.schema and silent and not completion.cut_off and thought[:1] + thought[-1:] == "{}":
            return replace(completion, text=thought)
        return completion

    def _body(self, chat: Chat, context: int) -> dict[str, Any]:
        messages = [message for turn in chat.turns for message in _messages(turn, self._refused)]
        body: dict[str, Any] = {
            "model": self.endpoint.model,
            "messages": [{"role": "system", "content": chat.system}, *messages],
            "max_tokens": self._roomy(chat, context) if self._reasons else chat.reply_tokens,
        }
        if "gemini" not in self.endpoint.model.lower():  # which may loop when it is cold
            body["temperature"] = 0
        if not chat.schema:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        elif "json_schema" not in self._refused:
            wanted = {"name": "reply", "strict": True, "schema": chat.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        elif "json_object" not in self._refused:
            body["response_format"] = {"type": "json_object"}
        if chat.tools:
            body["tools"] = [as_function(tool) for tool in chat.tools]
            body |= {} if chat.may_call else {"tool_choice": "none"}
            body |= {"reasoning_effort": "none"} if _WITH_REASONING in self._refused else {}
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = self._roomy(chat, context)
        return {name: value for name, value in body.items() if name not in self._refused}

    async def listed_models(self) -> dict[str, Offer]:
        return offers_in(await self._look_up(self._address("/models")))

    async def described(self, listed: Offer) -> Offer:
        """llama.cpp drops `tools` in silence if the model's template has no place for them."""
        if self.endpoint.is_vendors:
            return listed
        props = await self._look_up(self._address(f"/props?model={quote(self.endpoint.model)}", of_server=True))
        able = [dig(props, "chat_template_caps", name, kind=bool) for name in ("supports_tools", "supports_tool_calls")]
        context = dig(props, "default_generation_settings", "n_ctx", kind=int) or listed.context
        return Offer(context or await self._loaded_context(), False if False in able else True in able or None)

    async def _loaded_context(self, may_load: bool = True) -> int | None:
        """LM Studio loads a model at its first call, often with far less context than it could have."""
        listed = dig(await self._look_up(self._address("/api/v0/models", of_server=True)), "data", kind=list) or ()
        entry = next((entry for entry in listed if dig(entry, "id") == self.endpoint.model), None)
        if may_load and dig(entry, "state") == "not-loaded":
            await self.complete(Chat("Reply with OK.", (UserTurn("Ready?"),), 1), 1, lambda text: None)
            return await self._loaded_context(may_load=False)
        return dig(entry, "loaded_context_length", kind=int) or None


def _refused_in(body: dict[str, Any], said: str) -> set[str]:
    """What the request holds and can do without, of the things that the server's complaint names."""
    words = set(re.findall(r"\w+", said))
    sent_back = {name for message in body["messages"] for name in message if name.startswith("reasoning")}
    refused = words & {*(name for name in _OPTIONAL if name in body), *sent_back}
    if "response_format" in body and words & {"response_format", "json_schema", "json_object"}:
        refused.add(body["response_format"]["type"])
    if "reasoning_effort" in words and "tools" in body and "reasoning_effort" not in body:
        refused.add(_WITH_REASONING)
    return refused


def _messages(turn: Turn, refused: frozenset[str]) -> Iterator[dict[str, Any]]:
    if isinstance(turn, UserTurn):
        for result in turn.results:
            yield {"role": "tool", "tool_call_id": result.call.id, "content": result.content}
        if turn.text:
            yield {"role": "user", "content": turn.text}
        return
    native: _Native = turn.native or _Native()
    calls = [
        {"id": call.id, "type": "function"}
        | {"function": {"name": call.name, "arguments": json.dumps(call.arguments or {})}}
        | ({"extra_content": native.extras[call.id]} if call.id in native.extras else {})
        for call in turn.calls
    ]
    fields = {name: value for name, value in native.fields.items() if name not in refused}
    yield {"role": "assistant", "content": turn.text, **fields} | ({"tool_calls": calls} if calls else {})
