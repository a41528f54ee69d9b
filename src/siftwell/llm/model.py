"""One run's use of a language model: replies of a given shape, within a context and a budget."""

import json
from dataclasses import dataclass
from typing import Generic

from siftwell.errors import InputError, ModelError
from siftwell.llm.anthropic import Anthropic
from siftwell.llm.ollama import Ollama
from siftwell.llm.openai import OpenAi
from siftwell.llm.prompts import Prompt, estimate_tokens
from siftwell.llm.provider import Chat, Completion, Misconfigured, Overflow, Provider, Unavailable
from siftwell.llm.replies import Shape, parse_reply, schema_of
from siftwell.net.client import HttpClient
from siftwell.settings.llm import LlmSettings

_PROVIDERS: dict[str, type[Provider]] = {"ollama": Ollama, "openai": OpenAi, "anthropic": Anthropic}
_TEMPLATE_TOKENS = 48  # the chat template's own
_FAILURES_TO_GIVE_UP = 2
_OVERFLOWS = 3
_SECOND_TRY = "\nYour last reply could not be used. Be brief, and reply with the JSON object alone."


@dataclass(frozen=True)
class Answer(Generic[Shape]):
    reply: Shape
    records_seen: int  # how many of the prompt's records fitted


class LanguageModel:
    """Every failure is a `ModelError` whose message is the cause."""

    def __init__(self, settings: LlmSettings, http: HttpClient) -> None:
        if settings.llm is None:
            raise InputError("No language model is named. Give --llm PROVIDER:MODEL.")
        provider, _, model = settings.llm.partition(":")
        self.name = settings.llm
        self.context = settings.llm_context
        self.calls = self.input_tokens = self.output_tokens = 0
        self._provider = _PROVIDERS[provider](model, settings, http)
        self._settings = settings
        self._failures: list[ModelError] = []  # of the server, in a row
        self._underestimate = 1.0  # grows if the server finds a fitted prompt too long

    async def verify(self) -> None:
        """Raise `InputError` for a wrong name or key. A server that is down is left to the steps to report."""
        listed: dict[str, int | None] = {}
        try:
            self._provider.check_key()
            listed = await self._provider.listed_models()
            if listed and self._provider.model not in listed:  # llama.cpp takes any name, and aliases go unlisted
                empty = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
                await self._complete(Chat("Reply with {}.", "Ready?", empty, 16, self.context))
        except Misconfigured as error:
            offered = f" It offers {', '.join(sorted(listed)[:12])}." if listed and "no model" in str(error) else ""
            raise InputError(f"{error}{offered}") from None
        except ModelError:
            return
        only = next(iter(listed.values())) if len(listed) == 1 else None
        self.context = min(self.context, listed.get(self._provider.model, only) or self.context)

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
            room = int((self.context - reply_tokens) / self._underestimate) - estimate_tokens(system) - _TEMPLATE_TOKENS
            user, seen = prompt.fitted(room)
            if estimate_tokens(user) > room or (prompt.records and not seen):
                raise ModelError(f"the prompt does not fit in a context of {self.context} tokens; see `llm_context`")
            self._check_budget(estimate_tokens(system + user) + reply_tokens, keep_calls)
            try:
                completion = await self._complete(Chat(system, user, schema, reply_tokens, self.context))
            except Overflow as error:
                if (overflows := overflows + 1) == _OVERFLOWS:
                    raise
                if error.context and error.context < self.context:
                    self.context = error.context
                else:
                    self._underestimate *= 1.5 * room / estimate_tokens(user)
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
            raise ModelError(f"the budget of {most_calls} calls (`llm_max_calls`) allows no more")
        kept = min(keep_calls * self.context, most_tokens // 2)
        if self.input_tokens + self.output_tokens + tokens + kept > most_tokens:
            raise ModelError(f"the budget of {most_tokens} tokens (`llm_max_tokens`) allows no more")

    async def _complete(self, chat: Chat) -> Completion:
        if len(self._failures) >= _FAILURES_TO_GIVE_UP:
            raise Unavailable(str(self._failures[-1]))
        self.calls += 1
        try:
            completion = await self._provider.complete(chat)
        except (Unavailable, Misconfigured) as error:
            self._failures.append(error)
            raise
        self._failures.clear()
        self.input_tokens += completion.input_tokens or estimate_tokens(chat.system + chat.user)
        self.output_tokens += completion.output_tokens or estimate_tokens(completion.text)
        return completion
