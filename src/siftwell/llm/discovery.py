"""Finding the models that a person can use. Only `setup` looks, and it sends no key in looking."""

import asyncio
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from siftwell.errors import InputError
from siftwell.llm.failures import Misconfigured
from siftwell.llm.model import LanguageModel
from siftwell.llm.provider import offers_in
from siftwell.llm.streams import dig
from siftwell.llm.vendors import VENDORS, usual_url
from siftwell.net.client import HttpClient
from siftwell.net.failures import NetError
from siftwell.settings.llm import LlmSettings

_SECONDS = 2
_OTHER_JOBS = re.compile(r"embed|rerank|whisper|transcribe|tts|audio|realtime|dall-e|image|moderation|sora", re.I)


@dataclass(frozen=True)
class Found:
    """A server that answered, or a vendor whose key is set. No vendor has been asked."""

    provider: str
    url: str | None  # None for the provider's usual one
    label: str


async def find_servers(settings: LlmSettings, http: HttpClient) -> list[Found]:
    named = [usual_url("ollama")] if os.environ.get("OLLAMA_HOST") else []
    urls = {url.replace("//127.0.0.1", "//localhost"): url for url in (*named, *settings.llm_servers)}
    running = await asyncio.gather(*(_server_at(url.rstrip("/"), http) for url in urls.values()))
    with_keys = [
        Found(name, "https://ollama.com" if name == "ollama" else None, f"{vendor.title} ({variable} is set)")
        for name, vendor in VENDORS.items()
        if (variable := vendor.key_variable)
    ]
    return [*filter(None, running), *with_keys]


async def offered_models(settings: LlmSettings, http: HttpClient) -> list[str]:
    """Those that write text, as far as their names tell."""
    try:
        return _writers(await LanguageModel(settings, http).offered())
    except Misconfigured as error:
        raise InputError(str(error)) from None


async def _server_at(url: str, http: HttpClient) -> Found | None:
    place = urlsplit(url).netloc.rpartition("@")[2]
    try:
        if dig(await _json_at(f"{url}/api/version", http), "version"):
            listing = await _json_at(f"{url}/api/tags", http)
            if dig(listing, "models", kind=list) is not None:
                return Found("ollama", None if url == usual_url("ollama") else url, _label("Ollama", place, listing))
        listing = await _json_at(f"{url.removesuffix('/v1')}/v1/models", http)
    except NetError:
        return None
    if dig(listing, "data", kind=list) is None:
        return None
    owners = {"llamacpp": "llama.cpp", "vllm": "vLLM", "organization_owner": "LM Studio"}
    return Found("openai", url, _label(owners.get(dig(listing, "data", 0, "owned_by"), "A server"), place, listing))


def _label(kind: str, place: str, listing: Any) -> str:
    count = len(_writers(offers_in(listing)))
    return f"{kind} at {place} ({count} model{'' if count == 1 else 's'})"


def _writers(names: Iterable[str]) -> list[str]:
    listed = set(names)
    is_twin = {name for name in listed if name.endswith(":latest") and name.removesuffix(":latest") in listed}
    return sorted(name for name in listed - is_twin if not _OTHER_JOBS.search(name))


async def _json_at(url: str, http: HttpClient) -> Any:
    reply = await http.call("GET", url, seconds=_SECONDS, interval=0)
    try:
        return reply.json() if reply.ok else None
    except ValueError:
        return None
