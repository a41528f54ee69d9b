"""Chat completions, as served by OpenAI, llama.cpp, vLLM, LM Studio and many others."""

from typing import Any
from urllib.parse import urlsplit

from siftwell.llm.provider import Chat, Completion, Provider, dig

_ROOM_TO_REASON = 4000  # hidden reasoning counts against `max_completion_tokens`
_OPTIONAL = ("max_tokens", "temperature", "response_format")


class OpenAi(Provider):
    usual_url = "https://api.openai.com"
    key_variable = "OPENAI_API_KEY"
    _refused: frozenset[str] = frozenset()  # the parameters that this server has turned down

    @property
    def _api(self) -> str:
        base = self.url.removesuffix("/chat/completions")
        versioned = any(part[:1] == "v" and part[1:2].isdigit() for part in urlsplit(base).path.split("/"))
        return base if versioned or base != self.url else f"{base}/v1"

    async def complete(self, chat: Chat) -> Completion:
        while True:
            body = self._body(chat)
            reply = await self._post(f"{self._api}/chat/completions", body)
            named = {name for name in _OPTIONAL if name in body and name in reply.text}
            if reply.status not in (400, 422) or not named or "context" in reply.text:
                break
            self._refused |= named
        answer = self._answer(reply)
        cut_off = dig(answer, "choices", 0, "finish_reason") == "length"
        text = dig(answer, "choices", 0, "message", "content") or ""
        # LM Studio puts a thinking model's whole JSON reply in the place of its reasoning.
        misplaced = (dig(answer, "choices", 0, "message", "reasoning_content") or "").strip()
        if not text.strip() and not cut_off and misplaced.startswith("{") and misplaced.endswith("}"):
            text = misplaced
        return Completion(
            text,
            cut_off,
            dig(answer, "usage", "prompt_tokens", kind=int),
            dig(answer, "usage", "completion_tokens", kind=int),
        )

    def _body(self, chat: Chat) -> dict[str, Any]:
        body = {
            "model": self.model,
            "messages": [{"role": "system", "content": chat.system}, {"role": "user", "content": chat.user}],
            "max_tokens": chat.reply_tokens,
            "temperature": 0,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": chat.schema},
            },
        }
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = chat.reply_tokens + _ROOM_TO_REASON
        return {name: value for name, value in body.items() if name not in self._refused}

    async def listed_models(self) -> dict[str, int | None]:
        listed = dig(await self._get(f"{self._api}/models"), "data", kind=list) or []
        return {
            name: dig(entry, "max_model_len", kind=int) or dig(entry, "meta", "n_ctx", kind=int)  # vLLM, llama.cpp
            for entry in listed
            if (name := dig(entry, "id"))
        }
