"""Anthropic's Messages API."""

import re
from typing import Any

from siftwell.llm.provider import Chat, Completion, Provider, dig

_ROOM_TO_THINK = 2000  # thinking, where a model does it unasked, counts against `max_tokens`


class Anthropic(Provider):
    usual_url = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"

    @property
    def _api(self) -> str:
        return re.sub(r"/v1(/messages)?$", "", self.url) + "/v1"

    def _headers(self) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": self._key} if self._key else {})

    async def complete(self, chat: Chat) -> Completion:
        body = {  # no temperature: new models refuse it
            "model": self.model,
            "max_tokens": chat.reply_tokens + _ROOM_TO_THINK,
            "system": chat.system,
            "messages": [{"role": "user", "content": chat.user}],
            "output_config": {"format": {"type": "json_schema", "schema": _without_limits(chat.schema)}},
        }
        answer = self._answer(await self._post(f"{self._api}/messages", body))
        blocks = [block for block in dig(answer, "content", kind=list) or [] if dig(block, "type") == "text"]
        stop = answer.get("stop_reason")
        return Completion(
            "" if stop == "refusal" else "".join(dig(block, "text") or "" for block in blocks),
            stop in ("max_tokens", "model_context_window_exceeded"),
            dig(answer, "usage", "input_tokens", kind=int),
            dig(answer, "usage", "output_tokens", kind=int),
        )

    async def listed_models(self) -> dict[str, int | None]:
        listed = dig(await self._get(f"{self._api}/models?limit=1000"), "data", kind=list) or []
        return {name: None for entry in listed if (name := dig(entry, "id"))}


def _without_limits(schema: Any) -> Any:
    """This API refuses a schema that bounds a number or a length."""
    if not isinstance(schema, dict):
        return schema
    limits = ("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength")
    return {name: _without_limits(value) for name, value in schema.items() if name not in limits}
