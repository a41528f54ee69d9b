"""The kinds of failure, and telling them apart in what a server says."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx2

from siftwell.errors import ModelError
from siftwell.llm.streams import dig
from siftwell.llm.vendors import Endpoint
from siftwell.net.wire import Response
from siftwell.text.safe import one_line, printable

_OVERFLOW = re.compile(
    r"context.{0,12}(size|length|limit|window)|(prompt|input) is too long|input length|cannot truncate prompt"
    r"|input tokens? (count )?.{0,20}exceed",
    re.I,
)
_STATED_CONTEXT = re.compile(
    r"(?:maximum context length is|n_ctx\W{0,4}|configured limit of|tokens allowed \(|tokens >) ?(\d{3,})"
)
_NO_SUCH_MODEL = re.compile(r"model_not_found|invalid model|model\b.{0,120}(not found|not exist)|DeploymentNot", re.I)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)|(incorrect|invalid).api.key", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.I)
_ABOUT_TOOLS = re.compile(r"\btool|function.call", re.I)
_LACKING = re.compile(r"support|requires|not (?:allowed|permitted|enabled)|unknown|unrecognized", re.I)
_QUOTED_CALL = re.compile(r"raw='.*", re.S)  # the model's words, which Ollama puts among its own
_MASKED_KEY = re.compile(r"\S*\*{3}\S*")
_LATE_STATUS = {"overloaded_error": 529, "rate_limit_error": 429, "rate_limit_exceeded": 429, "server_error": 500}


class Misconfigured(ModelError):
    """The server knows no such model or key, or the account has no credit."""


class Unavailable(ModelError):
    """The server did not answer, or answered with an error."""


class Busy(Unavailable):
    """The same request may succeed later."""

    def __init__(self, message: str, wait: float | None, is_rate_limit: bool) -> None:
        super().__init__(message)
        self.wait = wait  # seconds, if the server named them
        self.is_rate_limit = is_rate_limit


class Rejected(Unavailable):
    """The server found fault with the request."""


class Refusal(ModelError):
    """The model declined, or its vendor's filter cut the reply."""

    def __init__(self) -> None:
        super().__init__("the model refused, or its provider's filter stopped the reply")


class NoTools(ModelError):
    """The model or its server cannot call tools."""


class Overflow(ModelError):
    """The prompt was longer than the model's context."""

    def __init__(self, message: str, context: int | None) -> None:
        super().__init__(message)
        self.context = context


class BudgetSpent(ModelError):
    """The run has no calls, tokens or time left for this."""


def failure_of(endpoint: Endpoint, status: int, body: Any, headers: Mapping[str, str]) -> ModelError:
    """Status 200 is that of an error within a stream."""
    body = dig(body, 0, kind=dict) or body  # Gemini's is a list
    error = dig(body, "error", kind=dict) or body
    said = _QUOTED_CALL.sub("", _message_in(error))[:2000].rstrip(": ")
    labelled = " ".join([said, *(dig(error, name) or "" for name in ("code", "type"))])
    if status == 200:
        named = _LATE_STATUS.get(dig(error, "type")) or _LATE_STATUS.get(dig(error, "code"))
        status = named or dig(error, "code", kind=int) or status
    reply = Response("", status, httpx2.Headers(headers), b"")
    words = without_key(said, endpoint)
    cause = words if words and status == 200 else ": ".join(filter(None, (reply.status_line, words)))
    if status == 401 or (status == 400 and _BAD_KEY.search(labelled)):  # its message may quote a part of the key
        if endpoint.provider == "ollama" and endpoint.is_local and not endpoint.key:
            return Misconfigured(f"Ollama wants an account for this model ({reply.status_line}). Run `ollama signin`.")
        fault = "refused the key" if endpoint.key else "wants a key"
        return Misconfigured(f"The model's server {fault} ({reply.status_line}). Set {endpoint.key_names}.")
    if status == 402 or _NO_CREDIT.search(labelled):
        return Misconfigured(f"The account has no credit left ({cause}).")
    if status == 403:
        return Misconfigured(f"The model's server denied access ({cause}). Check {endpoint.key_names}.")
    if status in (400, 404, 422, 500) and _ABOUT_TOOLS.search(said) and _LACKING.search(said):
        return NoTools(cause)
    if status in (400, 404) and "v1/responses" in said:
        return Misconfigured(f"The model needs the Responses API ({cause}). End --llm-url with /v1/responses.")
    if _NO_SUCH_MODEL.search(labelled) or (status == 404 and "model" in said.lower()):
        is_ollama = endpoint.provider == "ollama"
        hint = f"Fetch it with `ollama pull {endpoint.model}`." if is_ollama else "Check the name in --llm."
        return Misconfigured(f"The server has no model {endpoint.model!r} ({cause}). {hint}")
    if status == 404:
        return Misconfigured(f"No model answers at that address ({cause}). Check --llm-url, and the name in --llm.")
    if "anthropic-workspace-id" in said:
        return Misconfigured(f"The key needs a workspace ({cause}). Set ANTHROPIC_WORKSPACE_ID.")
    if status != 429 and (status == 413 or _OVERFLOW.search(labelled)):
        stated = _STATED_CONTEXT.search(said)
        return Overflow(cause, int(stated[1]) if stated else dig(error, "n_ctx", kind=int))
    should_retry = reply.headers.get("x-should-retry")
    if should_retry == "true" or (should_retry != "false" and (status >= 500 or status in (408, 429))):
        return Busy(cause, _wait_asked(reply, error), status == 429)
    return Rejected(cause) if status in (400, 422) else Unavailable(cause)


def without_key(said: str, endpoint: Endpoint) -> str:
    """Someone else's message, as one short line that is safe to show and to store."""
    said = said.replace(endpoint.key, "[key]") if endpoint.key else said
    return one_line(_MASKED_KEY.sub("[key]", printable(said[:2000])))[:300]


def _message_in(error: Any) -> str:
    if not isinstance(error, dict):
        return error if isinstance(error, str) else ""
    message = error.get("message") or error.get("error") or error.get("detail") or dig(error, "Error", "Message")
    parts = (message, dig(error, "metadata", "raw", kind=object))  # OpenRouter's own message names no cause
    return ": ".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part)


def _wait_asked(reply: Response, error: Any) -> float | None:
    if (milliseconds := reply.headers.get("retry-after-ms", "")).replace(".", "", 1).isdecimal():
        return float(milliseconds) / 1000
    for detail in dig(error, "details", kind=list) or ():
        with suppress(ValueError):
            return float((dig(detail, "retryDelay") or "").removesuffix("s"))  # Gemini's
    return reply.retry_after
