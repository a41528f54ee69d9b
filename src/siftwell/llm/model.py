"""One run's use of a language model: conversations and replies of a given shape, within a context and a budget."""

import asyncio
import json
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic
from urllib.parse import urlsplit

from siftwell.errors import InputError, ModelError
from siftwell.llm.chat import Chat, Completion, OnText, UserTurn
from siftwell.llm.compatible import Compatible
from siftwell.llm.failures import BudgetSpent, Misconfigured, Overflow, Unavailable
from siftwell.llm.hosted import Hosted
from siftwell.llm.ollama import Ollama
from siftwell.llm.prompts import Prompt, estimate_tokens
from siftwell.llm.provider import ROOM_TO_REASON, Offer, Provider
from siftwell.llm.replies import Shape, parse_reply, schema_of, without_reasoning
from siftwell.llm.vendors import Endpoint, endpoint_of
from siftwell.net.client import HttpClient
from siftwell.settings.llm import LlmSettings

LEAST_FOR_AN_AGENT = 8000  # tokens of context
_UNSTATED_CONTEXT = 32_768  # for a server that states none; it is lowered if the server finds a prompt too long
_VENDORS_CONTEXT = 128_000  # the same, at a vendor's own address
_LEAST_OVERTIME = 20  # seconds past the time budget, or a quarter of it, to write up what was found by then
_LONGEST_TOKEN = 8  # characters, on average: a reply that is longer for its tokens has ignored its limit
_DATE = re.compile(r"-20\d{6}$")  # Anthropic lists a model with it, and knows it without
_TEMPLATE_TOKENS = 48  # the chat template's own
_FAILURES_TO_GIVE_UP = 2
_OVERFLOWS = 3
_SHRINKING = 1.5  # of a prompt that the server found too long
_SECOND_TRY = "\nYour last reply could not be used. Be brief, and reply with the JSON object alone."


@dataclass(frozen=True)
class Answer(Generic[Shape]):
    reply: Shape
    records_seen: int  # how many of the prompt's records fitted


class LanguageModel:
    """Every failure is a `ModelError` whose message is the cause."""

    def __init__(self, settings: LlmSettings, http: HttpClient) -> None:
        """Raises `InputError` if no model is named, or it lacks its key."""
        self.endpoint = endpoint_of(settings)
        self.name = settings.llm or ""
        self.calls = self.input_tokens = self.output_tokens = self.cached_tokens = 0
        self._provider = _client_for(self.endpoint)(self.endpoint, settings, http)
        self._settings = settings
        self.time_budget = self._deadline = math.inf
        self.context = self._context_of(Offer())
        self.calls_tools: bool | None = None  # None until the server says, or a call shows it
        self.remote_host: str | None = None  # where a local server passes the prompts on to
        self._reserved = 0  # tokens, for the calls that are under way
        self._failures: list[ModelError] = []  # of the server, in a row
        self._underestimate = 1.0  # grows if the server finds a fitted prompt too long

    @property
    def notes(self) -> list[str]:
        """What a report should say of how the model was run."""
        passed_on = f"{self.name} is not local: Ollama sends the question and the passages to {self.remote_host}."
        return [*([passed_on] if self.remote_host else []), *self._provider.notes]

    def start_clock(self, time_budget: float) -> None:
        """No call goes on much longer than so many seconds from now."""
        self.time_budget = time_budget
        self._deadline = time.monotonic() + time_budget + max(time_budget / 4, _LEAST_OVERTIME)

    async def verify(self) -> None:
        """Raise `InputError` for a wrong name or key. A server that is down is left to the steps to report."""
        listed: dict[str, Offer] = {}
        wanted = self.endpoint.model
        with suppress(ModelError):
            try:
                listed = await self._provider.listed_models()
                name = next((name for name in listed if _DATE.sub("", name) == wanted), wanted)
                if listed and name not in listed:  # llama.cpp takes any name, and some aliases go unlisted
                    await self._complete(Chat("Reply with OK.", (UserTurn("Ready?"),), 16))
            except Misconfigured as error:
                offered = f" It offers {', '.join(sorted(listed)[:12])}." if listed and "no model" in str(error) else ""
                raise InputError(f"{error}{offered}") from None
            offer = listed.get(name, next(iter(listed.values())) if len(listed) == 1 else Offer())
            with suppress(ModelError):
                offer = await self._provider.described(offer)
            self.context, self.calls_tools = self._context_of(offer), offer.calls_tools
            self.remote_host = offer.remote_host

    def _context_of(self, offer: Offer) -> int:
        if wanted := self._settings.llm_context:
            return min(wanted, offer.context or wanted)
        unstated = _VENDORS_CONTEXT if self.endpoint.is_vendors else _UNSTATED_CONTEXT
        return min(offer.context or unstated, self._provider.most_context)

    def room(self, reply_tokens: int) -> int:
        """The tokens that a prompt may have, as they are estimated."""
        return int((self.context - reply_tokens) / self._underestimate)

    def affords(self, calls: int, tokens: int) -> bool:
        """Whether the budget has so many calls and tokens left."""
        return self.calls + calls <= self._settings.llm_max_calls and tokens <= self.tokens_left

    @property
    def tokens_left(self) -> int:
        return self._settings.llm_max_tokens - self.input_tokens - self.output_tokens - self._reserved

    async def converse(self, chat: Chat, on_text: OnText | None = None) -> Completion:
        """The model's next turn, without its reasoning. After an `Overflow`, `room` is smaller."""
        for last_try in (False, True):
            self._check_budget(chat.tokens + chat.reply_tokens, keep_calls=0)
            completion = await self._complete(chat, on_text)
            completion = replace(completion, text=without_reasoning(completion.text).strip())
            if completion.text or completion.calls or last_try:
                break
        if not completion.text and not completion.calls:
            raise ModelError(f"the model {'ran out of tokens' if completion.cut_off else 'gave an empty reply'}, twice")
        return completion

    async def offered(self) -> list[str]:
        """The names of the models that its server lists."""
        return sorted(await self._provider.listed_models())

    def raise_if_misconfigured(self) -> None:
        """Some servers show a wrong name or key only at the first real call."""
        if self._failures and isinstance(self._failures[-1], Misconfigured):
            raise InputError(str(self._failures[-1]))

    async def ask(self, prompt: Prompt, shape: type[Shape], *, keep_calls: int = 0) -> Answer[Shape]:
        """A reply that is not of this shape gets one more try. `keep_calls` of the budget are left for later."""
        schema = schema_of(shape, prompt.choices)
        # Local servers hold the reply to the schema, but do not show it to the model.
        system = f"{prompt.instructions}\nReply with one JSON object of this schema: {json.dumps(schema)}"
        reply_tokens, retried, overflows = prompt.reply_tokens, False, 0
        while True:
            reply_tokens = min(reply_tokens, self.context // 2 if retried else self.context // 3)
            room = self.room(reply_tokens) - estimate_tokens(system) - _TEMPLATE_TOKENS
            user, seen = prompt.fitted(room)
            if estimate_tokens(user) > room or (prompt.records and not seen):
                raise ModelError(f"the prompt does not fit in a context of {self.context} tokens; see `llm_context`")
            self._check_budget(estimate_tokens(system + user) + reply_tokens, keep_calls)
            try:
                completion = await self._complete(Chat(system, (UserTurn(user),), reply_tokens, schema))
            except Overflow:
                if (overflows := overflows + 1) == _OVERFLOWS:
                    raise
                continue
            if (reply := parse_reply(completion.text, shape, completion.cut_off)) is not None:
                return Answer(reply, seen)
            if retried:
                fault = "ran out of tokens" if completion.cut_off else "did not give the JSON that was asked for"
                raise ModelError(f"the model {fault}, twice")
            retried, system = True, system + _SECOND_TRY
            reply_tokens *= 3 if completion.cut_off else 1

    def _check_budget(self, tokens: int, keep_calls: int) -> None:
        most_calls, most_tokens = self._settings.llm_max_calls, self._settings.llm_max_tokens
        if self.calls + keep_calls >= most_calls:
            raise BudgetSpent(f"the budget of {most_calls} calls (`llm_max_calls`) allows no more")
        kept = min(keep_calls * self.context, most_tokens // 3)
        if tokens + kept > self.tokens_left:
            raise BudgetSpent(f"the budget of {most_tokens} tokens (`llm_max_tokens`) allows no more")

    async def _complete(self, chat: Chat, on_text: OnText | None = None) -> Completion:
        if len(self._failures) >= _FAILURES_TO_GIVE_UP:
            raise Unavailable(str(self._failures[-1]))
        size, failures_before = chat.tokens, len(self._failures)
        self.calls += 1
        self._reserved += size + chat.reply_tokens
        try:
            completion = await self._bounded(chat, on_text)
        except (Unavailable, Misconfigured) as error:
            self._failures[failures_before:] = [error]  # calls that fail side by side count once
            raise
        except Overflow as error:
            self.context = min(self.context, error.context or self.context)
            if (room := self.room(chat.reply_tokens)) > size / _SHRINKING:
                self._underestimate *= _SHRINKING * room / size
            raise
        finally:
            self._reserved -= size + chat.reply_tokens
        self._failures.clear()
        self.input_tokens += completion.input_tokens or size
        self.output_tokens += completion.output_tokens or completion.tokens
        self.cached_tokens += completion.cached_tokens
        return completion

    async def _bounded(self, chat: Chat, on_text: OnText | None) -> Completion:
        """In time and in length, whatever the server does."""
        characters_left = (chat.reply_tokens + ROOM_TO_REASON) * _LONGEST_TOKEN

        def pass_on(text: str) -> None:
            nonlocal characters_left
            if (characters_left := characters_left - len(text)) < 0:
                raise Unavailable("the model's reply ran on far past its limit")
            if on_text:
                on_text(text)

        with suppress(TimeoutError):
            if (seconds := self._deadline - time.monotonic()) > 0:
                async with asyncio.timeout(seconds):
                    return await self._provider.complete(chat, self.context, pass_on)
        raise BudgetSpent(f"the model had not finished well after the {self.time_budget:g} s of --time-budget")


def _client_for(endpoint: Endpoint) -> type[Provider]:
    """The library takes seconds to load, which a model on one's own server is spared."""
    path = urlsplit(endpoint.url).path
    if endpoint.provider == "ollama":
        return Ollama
    if endpoint.provider == "openai" and not endpoint.is_vendors and not path.endswith("/responses"):
        return Compatible
    return Compatible if endpoint.provider == "azure" and "/deployments/" in path else Hosted
