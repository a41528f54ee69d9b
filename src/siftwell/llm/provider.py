"""What the three providers share: the exchange over HTTP, its retries, and the kinds of failure."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from siftwell.errors import ModelError
from siftwell.net.client import HttpClient
from siftwell.net.failures import NetError
from siftwell.net.wire import Reply
from siftwell.settings.llm import LlmSettings
from siftwell.text.safe import one_line

_LONGEST_WAIT = 60  # seconds; a longer Retry-After means a spent quota
_OVERFLOW = re.compile(r"context.{0,12}(size|length|limit|window)|prompt is too long|input length", re.I)
_NO_SUCH_MODEL = re.compile(r"model_not_found|invalid model|model\b.{0,120}(not found|not exist)", re.I)


class Misconfigured(ModelError):
    """The server knows no such model or key."""


class Unavailable(ModelError):
    """The server did not answer, or answered with an error."""


class Overflow(ModelError):
    """The prompt was longer than the model's context."""

    def __init__(self, message: str, context: int | None) -> None:
        super().__init__(message)
        self.context = context


@dataclass(frozen=True)
class Chat:
    system: str
    user: str
    schema: dict[str, Any]
    reply_tokens: int
    context: int


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    input_tokens: int | None
    output_tokens: int | None


def dig(value: Any, *path: str | int, kind: type = str) -> Any:
    """A field of a reply, or None if it is absent or of another type."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value if isinstance(value, kind) else None


def body_of(reply: Reply) -> Any:
    try:
        return reply.json()
    except ValueError:
        return None


class Provider(ABC):
    usual_url: ClassVar[str]
    key_variable: ClassVar[str | None] = None

    def __init__(self, model: str, settings: LlmSettings, http: HttpClient) -> None:
        self.model = model
        self.url = settings.llm_url or self.usual_url
        key = settings.llm_key.get_secret_value() if settings.llm_key else os.environ.get(self.key_variable or "", "")
        self._key = key.strip()
        self._settings = settings
        self._http = http

    @abstractmethod
    async def complete(self, chat: Chat) -> Completion: ...

    @abstractmethod
    async def listed_models(self) -> dict[str, int | None]:
        """The names that the server offers, each with its longest context if known. Empty if it does not say."""

    def check_key(self) -> None:
        """Spare a hosted service a call that is sure to fail."""
        if self.key_variable and not self._key and self.url == self.usual_url:
            raise Misconfigured(
                f"{self.url} needs a key. Set {self.key_variable}, or name your own server with --llm-url."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise Misconfigured("The key holds characters that no key has. Copy it again.")

    def _headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self._key}"} if self._key else {}

    def _missing_model_hint(self) -> str:
        return "Check the name in --llm and the address in --llm-url."

    async def _get(self, url: str) -> Any:
        """Not every server lists its models, and not every key may ask, so only a refused key is an error."""
        reply = await self._send("GET", url, None, seconds=min(15, self._settings.llm_timeout))
        if reply.status == 401 and "scope" not in reply.text:
            raise self._failure(reply)
        return body_of(reply) if reply.ok else None

    async def _post(self, url: str, body: dict[str, Any]) -> Reply:
        """Return the last reply, whatever its status."""
        for attempt in range(self._settings.llm_retries + 1):
            reply = await self._send("POST", url, body, seconds=self._settings.llm_timeout)
            wait = 0.5 * 2**attempt if reply.retry_after is None else reply.retry_after
            if not self._may_pass(reply) or wait > _LONGEST_WAIT or attempt == self._settings.llm_retries:
                break
            await asyncio.sleep(wait)
        return reply

    def _may_pass(self, reply: Reply) -> bool:
        if reply.status < 500 and reply.status not in (408, 429):
            return False
        return isinstance(self._failure(reply), Unavailable) and "insufficient_quota" not in reply.text

    async def _send(self, method: str, url: str, body: dict[str, Any] | None, seconds: float) -> Reply:
        try:
            return await self._http.call(method, url, headers=self._headers(), json=body, seconds=seconds, interval=0)
        except NetError as error:
            raise Unavailable(str(error)) from None

    def _answer(self, reply: Reply) -> dict[str, Any]:
        body = body_of(reply)
        if not reply.ok or (isinstance(body, dict) and body.get("error")):  # Ollama's late errors keep status 200
            raise self._failure(reply)
        if not isinstance(body, dict):
            raise Unavailable("the server's reply is not JSON; check --llm-url")
        return body

    def _failure(self, reply: Reply) -> ModelError:
        body = body_of(reply)
        said = dig(body, "error", "message") or dig(body, "error") or dig(body, "message") or ""
        cause = one_line(said.replace(self._key, "[key]") if self._key else said)[:300]
        cause = f"{reply.status_line}: {cause}" if cause else reply.status_line
        if reply.status in (401, 403):  # their messages may quote a part of the key
            names = " or ".join(filter(None, (self.key_variable, "SIFTWELL_LLM_KEY")))
            fault = "refused the key" if self._key else "wants a key"
            return Misconfigured(f"The model's server {fault} ({reply.status_line}). Set {names}.")
        if reply.status == 404 or _NO_SUCH_MODEL.search(said):
            return Misconfigured(f"The server has no model {self.model!r} ({cause}). {self._missing_model_hint()}")
        if reply.status != 429 and (reply.status == 413 or _OVERFLOW.search(said)):
            return Overflow(cause, dig(body, "error", "n_ctx", kind=int))
        return Unavailable(cause)
