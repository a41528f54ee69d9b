"""Ollama's own API, which unlike its OpenAI-compatible one can set the context size."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from siftwell.llm.chat import Chat, Completion, OnText, ToolCall, Turn, UserTurn, arguments_of, as_function
from siftwell.llm.provider import Offer, Provider
from siftwell.llm.streams import Assembler, dig


class OllamaReply(Assembler):
    def __init__(self, on_text: OnText) -> None:
        super().__init__(on_text)
        self._calls: list[ToolCall] = []
        self._thoughts: list[str] = []
        self._last: dict[str, Any] = {}

    def _take(self, piece: dict[str, Any]) -> None:
        self._add_text(dig(piece, "message", "content"))
        self._thoughts.append(dig(piece, "message", "thinking") or "")
        for call in dig(piece, "message", "tool_calls", kind=list) or ():
            arguments = arguments_of(dig(call, "function", "arguments", kind=object) or {})
            self._calls.append(ToolCall(dig(call, "id") or "", dig(call, "function", "name") or "", arguments))
        self._last = piece
        self.ended |= piece.get("done") is True

    def completion(self) -> Completion:
        return Completion(
            "".join(self._texts),
            tuple(self._calls),
            self._last.get("done_reason") == "length",
            dig(self._last, "prompt_eval_count", kind=int),
            dig(self._last, "eval_count", kind=int),
            dig(self._last, "prompt_eval_cached_count", kind=int) or 0,
            "".join(self._thoughts),
        )


class Ollama(Provider):
    most_context = 32_768  # the server sets memory aside for all of it
    _can_think = False  # asking it of another model is an error
    _is_remote = False

    @property
    def _api(self) -> str:
        return re.sub(r"/(v1|api|api/chat)$", "", self.endpoint.url) + "/api"

    async def _attempt(self, chat: Chat, context: int, on_text: OnText) -> Completion:
        """Some models think although told not to, into the text and with no opening tag."""
        had_room = self._reasons or "gpt-oss" in self.endpoint.model
        body = self._body(chat, context, had_room)
        completion = await self._exchange(f"{self._api}/chat", body, OllamaReply(on_text))
        self._can_think |= bool(completion.native)
        has_thought = bool(completion.native) or "</think>" in completion.text
        may_be_thoughts = completion.cut_off and self._can_think and not chat.schema
        self._reasons |= has_thought or may_be_thoughts
        if completion.cut_off and self._reasons and not had_room:
            on_text("</think>")  # which takes back what was shown
            return await self._attempt(chat, context, on_text)
        return completion

    def _body(self, chat: Chat, context: int, thinks: bool) -> dict[str, Any]:
        reply_tokens = self._roomy(chat, context) if thinks else chat.reply_tokens
        body: dict[str, Any] = {
            "model": self.endpoint.model,
            "messages": [{"role": "system", "content": chat.system}, *(m for t in chat.turns for m in _messages(t))],
            "stream": not chat.schema,
            "think": "low" if "gpt-oss" in self.endpoint.model else thinks and self._can_think,
            "truncate": False,  # with `shift`: an error for an overlong prompt, where the default cuts it silently
            "shift": False,
            "options": {"num_ctx": context, "num_predict": reply_tokens, "temperature": 0, "seed": 0},
        }
        if chat.schema and not (self._is_remote or self.endpoint.is_vendors):  # its cloud has no structured output
            body["format"] = chat.schema
        if chat.tools and chat.may_call:  # it has no `tool_choice`
            body["tools"] = [as_function(tool) for tool in chat.tools]
        return body

    async def listed_models(self) -> dict[str, Offer]:
        listed = dig(await self._look_up(f"{self._api}/tags"), "models", kind=list) or []
        return {
            spelling: _offer_of(entry, dig(entry, "details", "context_length", kind=int), Offer())
            for entry in listed
            if (name := dig(entry, "name"))
            for spelling in (name, name.removesuffix(":latest"))
        }

    async def described(self, listed: Offer) -> Offer:
        shown = await self._look_up(f"{self._api}/show", {"model": self.endpoint.model})
        architecture = dig(shown, "model_info", "general.architecture")
        offer = _offer_of(shown, dig(shown, "model_info", f"{architecture}.context_length", kind=int), listed)
        self._can_think = "thinking" in (dig(shown, "capabilities", kind=list) or ())
        if (
            not offer.remote_host
            and not self.endpoint.is_vendors
            and self.endpoint.model.endswith(("-cloud", ":cloud"))
        ):
            offer = Offer(offer.context, offer.calls_tools, "ollama.com")
        self._is_remote = bool(offer.remote_host)
        return offer


def _offer_of(model: Any, context: int | None, known: Offer) -> Offer:
    capabilities, remote = dig(model, "capabilities", kind=list), dig(model, "remote_host")
    return Offer(
        known.context or context,
        known.calls_tools if capabilities is None else "tools" in capabilities,
        (urlsplit(remote).hostname or remote) if remote else known.remote_host,
    )


def _messages(turn: Turn) -> Iterator[dict[str, Any]]:
    if isinstance(turn, UserTurn):
        for result in turn.results:
            named = {"tool_call_id": result.call.id} if result.call.id else {}
            yield {"role": "tool", "tool_name": result.call.name, "content": result.content, **named}
        if turn.text:
            yield {"role": "user", "content": turn.text}
        return
    calls = [
        {"function": {"name": call.name, "arguments": call.arguments or {}}} | ({"id": call.id} if call.id else {})
        for call in turn.calls
    ]
    extras = {"thinking": turn.native, "tool_calls": calls}
    yield {"role": "assistant", "content": turn.text} | {name: value for name, value in extras.items() if value}
