"""Ollama's own API, which unlike its OpenAI-compatible one can set the context size."""

import re

from siftwell.llm.provider import Chat, Completion, Provider, dig


class Ollama(Provider):
    usual_url = "http://localhost:11434"

    @property
    def _api(self) -> str:
        return re.sub(r"/(v1|api|api/chat)$", "", self.url) + "/api"

    async def complete(self, chat: Chat) -> Completion:
        body = {
            "model": self.model,
            "messages": [{"role": "system", "content": chat.system}, {"role": "user", "content": chat.user}],
            "stream": False,
            "format": chat.schema,
            "think": "low" if "gpt-oss" in self.model else False,  # that family cannot turn it off
            "truncate": False,  # with `shift`: an error for an overlong prompt, where the default cuts it silently
            "shift": False,
            "options": {"num_ctx": chat.context, "num_predict": chat.reply_tokens, "temperature": 0, "seed": 0},
        }
        answer = self._answer(await self._post(f"{self._api}/chat", body))
        return Completion(
            dig(answer, "message", "content") or "",
            answer.get("done_reason") == "length",
            dig(answer, "prompt_eval_count", kind=int),
            dig(answer, "eval_count", kind=int),
        )

    async def listed_models(self) -> dict[str, int | None]:
        listed = dig(await self._get(f"{self._api}/tags"), "models", kind=list) or []
        return {
            spelling: dig(entry, "details", "context_length", kind=int)
            for entry in listed
            if (name := dig(entry, "name"))
            for spelling in (name, name.removesuffix(":latest"))
        }

    def _missing_model_hint(self) -> str:
        return f"Fetch it with `ollama pull {self.model}`."
