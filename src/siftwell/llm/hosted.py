"""The vendors' own APIs. pydantic-ai speaks them, and is loaded only when a model is about to be used."""

import asyncio
import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import httpx2

from siftwell.errors import InputError
from siftwell.llm.chat import Chat, Completion, OnText
from siftwell.llm.provider import Offer, Provider, offers_in
from siftwell.net.failures import NetError

if TYPE_CHECKING:
    from siftwell.llm.library import LibraryModel

_ENDPOINT = re.compile(r"/(chat/completions|responses|messages)$")


class Hosted(Provider):
    _model: "LibraryModel | None" = None

    @property
    def _base(self) -> str:
        """As the vendor's SDK wants it, however much of it was given."""
        parts, provider = urlsplit(self.endpoint.url), self.endpoint.provider
        path = given = parts.path.rstrip("/")
        path = _ENDPOINT.sub("", path)
        if provider in ("anthropic", "gemini"):
            path = re.sub(r"/v1(beta)?(/openai)?$", "", path)
        elif provider == "azure":
            path = re.sub(r"/openai(/v1)?$|/api/projects/.*|/models$", "", path) + "/openai/v1"
        elif provider == "openrouter":
            path = "/api/v1" if path in ("", "/api") else path
        elif provider == "openai" and not given:
            path = "/v1"
        return parts._replace(path=path, query="").geturl()

    def _headers(self) -> dict[str, str]:
        key = self.endpoint.key
        match self.endpoint.provider:
            case "anthropic":
                headers = {"anthropic-version": "2023-06-01", "x-api-key": key, **self._workspace}
            case "gemini":
                headers = {"x-goog-api-key": key}
            case _:
                return super()._headers()
        return {name: value for name, value in headers.items() if value}

    @property
    def _workspace(self) -> dict[str, str]:
        workspace = os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip()
        return {"anthropic-workspace-id": workspace} if workspace and self.endpoint.provider == "anthropic" else {}

    async def listed_models(self) -> dict[str, Offer]:
        if self.endpoint.provider in ("azure", "bedrock"):  # their lists are of what could be deployed
            return {}
        paths = {"anthropic": "/v1/models?limit=1000", "gemini": "/v1beta/models?pageSize=1000"}
        return offers_in(await self._look_up(self._base + paths.get(self.endpoint.provider, "/models")))

    async def described(self, listed: Offer) -> Offer:
        model = await self._loaded()
        return replace(listed, context=listed.context or model.context, calls_tools=model.calls_tools)

    async def _attempt(self, chat: Chat, context: int, on_text: OnText) -> Completion:
        model = await self._loaded()
        reply_tokens = self._roomy(chat, context) if model.reasons else chat.reply_tokens
        try:
            return await model.complete(replace(chat, reply_tokens=reply_tokens), on_text)
        except TimeoutError:
            raise self._silence() from None

    async def _loaded(self) -> "LibraryModel":
        self._model = self._model or await asyncio.to_thread(self._load)
        return self._model

    def _load(self) -> "LibraryModel":
        from siftwell.llm.library import LibraryModel

        try:
            transport = self._http.transport_for(self._base or "https://amazonaws.com")
        except NetError as error:
            raise InputError(f"The model cannot be reached: {error}.") from None
        timeout = httpx2.Timeout(self._settings.llm_timeout, connect=10)
        # Anthropic's SDK now sends a bearer token, which gateways may not know.
        headers = self._workspace if self.endpoint.is_vendors else self._headers()
        client = httpx2.AsyncClient(transport=transport, timeout=timeout, headers=headers, trust_env=False)
        return LibraryModel(self.endpoint, self._base, client)
