"""What all clients share: trying a busy server again, looking models up, and room for a model that reasons."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from siftwell.llm.chat import Chat, Completion, OnText
from siftwell.llm.failures import Busy, Misconfigured, Overflow, Unavailable, failure_of
from siftwell.llm.streams import Assembler, dig
from siftwell.llm.vendors import Endpoint
from siftwell.net.client import HttpClient
from siftwell.net.failures import NetError
from siftwell.net.wire import Response
from siftwell.settings.llm import LlmSettings

ROOM_TO_REASON = 8000  # reasoning counts against the reply's tokens
_LONGEST_WAIT = 120  # seconds; a longer one means a spent quota
_TIMEOUTS_A_STREAM = 10  # the most that a reply may take, however steadily it comes
_LONGEST_REPLY = 32 * 2**20  # a streamed token takes some hundreds of bytes
_CONTEXT_FIELDS = ("max_model_len", "context_length", "context_window", "max_input_tokens", "inputTokenLimit")


@dataclass(frozen=True)
class Offer:
    """What a server says of a model. None where it does not say."""

    context: int | None = None
    calls_tools: bool | None = None
    remote_host: str | None = None  # the server only passes the prompt on to this one


class Provider(ABC):
    most_context: ClassVar[int] = 200_000  # used, unless `llm_context` asks for more

    def __init__(self, endpoint: Endpoint, settings: LlmSettings, http: HttpClient) -> None:
        self.endpoint = endpoint
        self.notes: list[str] = []  # what the user should know of how the model was run
        self._settings = settings
        self._http = http
        self._reasons = False  # the model is known to

    @abstractmethod
    async def _attempt(self, chat: Chat, context: int, on_text: OnText) -> Completion: ...

    @abstractmethod
    async def listed_models(self) -> dict[str, Offer]:
        """The names that the server offers. Empty if it does not say."""

    @abstractmethod
    async def described(self, listed: Offer) -> Offer:
        """Adds what can be learnt only of this one model."""

    async def complete(self, chat: Chat, context: int, on_text: OnText) -> Completion:
        """A busy server is tried again, unless some of its text has been passed on."""
        attempt, has_begun = 0, False

        def pass_on(text: str) -> None:
            nonlocal has_begun
            has_begun = True
            on_text(text)

        while True:
            try:
                return await self._attempt(chat, context, pass_on)
            except Busy as busy:
                usual = 10 * 4**attempt if busy.is_rate_limit else 0.5 * 2**attempt  # most limits are by the minute
                wait = min(usual, 60) if busy.wait is None else busy.wait
                if has_begun or wait > _LONGEST_WAIT or attempt == self._settings.llm_retries:
                    raise
            attempt += 1
            await asyncio.sleep(wait)

    def _roomy(self, chat: Chat, context: int) -> int:
        """The reply's tokens, with as much room to reason as the context has."""
        return max(chat.reply_tokens, min(chat.reply_tokens + ROOM_TO_REASON, context - chat.tokens))

    def _headers(self) -> dict[str, str]:
        key = self.endpoint.key
        if self.endpoint.provider == "azure":
            return {"api-key": key} if key else {}
        return {"authorization": f"Bearer {key}"} if key else {}

    def _silence(self) -> Unavailable:
        return Unavailable(f"timed out: the model was silent for {self._settings.llm_timeout:g} s (`llm_timeout`)")

    async def _look_up(self, url: str, body: dict[str, Any] | None = None) -> Any:
        """Not every server describes its models, and not every key may ask, so only a refused key is an error."""
        reply = await self._send("POST" if body else "GET", url, body, min(15, self._settings.llm_timeout))
        if reply.status in (400, 401, 402) and "scope" not in reply.text:
            failure = failure_of(self.endpoint, reply.status, reply.json_or_none(), reply.headers)
            if isinstance(failure, Misconfigured):
                raise failure
        return reply.json_or_none() if reply.ok else None

    async def _exchange(self, url: str, body: dict[str, Any], assembler: Assembler) -> Completion:
        reply = await self._post(url, body, assembler)
        if assembler.error or not reply.ok:
            raise failure_of(self.endpoint, reply.status, assembler.error or reply.json_or_none(), reply.headers)
        if not assembler.pieces and reply.text.strip() in ("", "data: [DONE]"):  # LM Studio's way
            raise Overflow("the server's reply was empty, as when a prompt is too long for it", None)
        if not assembler.pieces:
            raise Unavailable("the server's reply is not JSON; check --llm-url")
        if not assembler.ended and reply.json_or_none() is None:
            raise Unavailable("the server's reply broke off before its end")
        return assembler.completion()

    async def _post(self, url: str, body: dict[str, Any], assembler: Assembler) -> Response:
        patience = self._settings.llm_timeout
        if not body.get("stream"):
            reply = await self._send("POST", url, body, patience)
        else:
            try:
                async with asyncio.timeout(patience) as silence:

                    def on_chunk(chunk: bytes) -> None:
                        if not silence.expired():
                            silence.reschedule(asyncio.get_running_loop().time() + patience)
                        assembler.feed(chunk)

                    reply = await self._send("POST", url, body, _TIMEOUTS_A_STREAM * patience, on_chunk)
            except TimeoutError:
                raise self._silence() from None
            assembler.feed(b"\n")
        if reply.ok and not assembler.pieces:
            assembler.take(reply.json_or_none())
        return reply

    async def _send(
        self, method: str, url: str, body: Any, seconds: float, on_chunk: Callable[[bytes], None] | None = None
    ) -> Response:
        content = None if body is None else json.dumps(body).encode()  # escaped, so a lone surrogate can be sent
        headers = self._headers() | ({"content-type": "application/json"} if content else {})
        headers["connection"] = "close"  # llama.cpp hangs up after a stream, unannounced, as the next call sets out
        try:
            return await self._http.call(
                method,
                url,
                headers=headers,
                content=content,
                seconds=seconds,
                interval=0,
                max_bytes=_LONGEST_REPLY,
                on_chunk=on_chunk,
            )
        except NetError as error:
            raise Unavailable(str(error)) from None


def offers_in(listing: Any) -> dict[str, Offer]:
    """A list of models as OpenAI and its likes, Anthropic or Gemini give it."""
    offers = {}
    for entry in dig(listing, "data", kind=list) or dig(listing, "models", kind=list) or ():
        contexts = (dig(entry, "meta", "n_ctx", kind=int), *(dig(entry, name, kind=int) for name in _CONTEXT_FIELDS))
        methods = dig(entry, "supportedGenerationMethods", kind=list)
        name = dig(entry, "id") or (dig(entry, "name") or "").removeprefix("models/")
        if name and (methods is None or "generateContent" in methods):
            offers[name] = Offer(next(filter(None, contexts), None))
    return offers
