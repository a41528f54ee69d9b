"""The raw outputs of embedders and rerankers on a server: the user's own, or a vendor's."""

import os
import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import httpx2
import numpy as np

from siftwell.errors import ModelError
from siftwell.models.encoder import Floats
from siftwell.net import guard
from siftwell.net.keys import refuse_plain_http
from siftwell.net.wire import Response, Wire, server_of
from siftwell.settings.models import MODEL_SERVERS, ModelSettings, served
from siftwell.text.safe import one_line, printable

_REST_SECONDS = 30  # after a failure, so that one question waits only once for a dead server

_LONGEST = 2000  # characters of a text
_LONGEST_QUERY = 400  # it must leave room for the text
_SHORTEST = 100  # below this, a complaint about length has another cause
_TIMEOUT = httpx2.Timeout(120, connect=5)  # Ollama may first have to load the model
_BUSY, _RETRIES, _LONGEST_WAIT = (429, 502, 503, 529), 3, 60
_TOO_LONG = re.compile(r"(?i)too (large|long)|context (length|size)|maximum.* tokens")


class _TooLongError(ModelError):
    pass


@cache
def _client(proxy: str | None) -> httpx2.Client:
    """Redirects are not followed, so the text and the key go to the named address alone."""
    return httpx2.Client(timeout=_TIMEOUT, transport=httpx2.HTTPTransport(proxy=proxy))


class ServedModel:
    batch_size = 32  # the most that text-embeddings-inference takes by default; all others take more

    def __init__(self, setting: str, settings: ModelSettings) -> None:
        job, name = setting.removeprefix("multilingual_"), getattr(settings, setting)
        url, key = getattr(settings, f"{job}_url"), getattr(settings, f"{job}_key")
        self._provider, self._model = served(name) or ("", "")
        usual, variable = MODEL_SERVERS[self._provider]
        self._url = httpx2.URL(url or usual)
        is_vendor = (self._url.scheme, self._url.netloc) == ("https", httpx2.URL(usual).netloc)
        self._key = (key.get_secret_value() if key else os.environ.get(variable, "") if is_vendor else "").strip()
        if is_vendor and not self._key:
            raise ModelError(f"The `{setting}` {name} needs a key: set {variable}.")
        if self._key:
            refuse_plain_http(str(self._url), settings)
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ModelError(f"The key of the `{setting}` {name} holds characters that cannot be sent.")
        self._proxy = None if guard.is_loopback_host(guard.host_of(self._url)) else Wire(settings).proxy_for(self._url)
        self._described = f"The `{setting}` {name} at {server_of(self._url)}"
        self._failure, self._failed_at = "", 0.0

    def failed(self, cause: str) -> ModelError:
        self._failure, self._failed_at = f"{self._described} failed: {cause.rstrip('.')}.", time.monotonic()
        return ModelError(self._failure)

    def check_resting(self) -> None:
        if self._failure and time.monotonic() - self._failed_at < _REST_SECONDS:
            raise ModelError(self._failure)

    def vectors(self, texts: Sequence[str], are_queries: bool) -> Floats:
        return self._in_batches(texts, lambda batch: self._embed(batch, are_queries), dimensions=2)

    def scores(self, query: str, texts: Sequence[str]) -> Floats:
        return self._in_batches(
            texts, lambda batch: self._rerank(_sendable(query[:_LONGEST_QUERY]), batch), dimensions=1
        )

    def _embed(self, texts: list[str], are_queries: bool) -> Any:
        match self._provider:
            case "ollama":
                return self._post("api/embed", input=texts, truncate=True)["embeddings"]
            case "tei":
                return self._post("embed", inputs=texts, truncate=True)
            case "cohere":
                kind = "search_query" if are_queries else "search_document"
                reply = self._post("v2/embed", texts=texts, input_type=kind, embedding_types=["float"])
                return reply["embeddings"]["float"]
        more = {
            "voyage": {"input_type": "query" if are_queries else "document"},
            "jina": {"task": "retrieval.query" if are_queries else "retrieval.passage"},
        }.get(self._provider, {})
        if self._provider == "jina" and "-v2-" in self._model:  # these have no tasks
            more = {}
        return _by_index(self._post("v1/embeddings", input=texts, **more)["data"], "embedding")

    def _rerank(self, query: str, texts: list[str]) -> Any:
        if self._provider == "tei":
            return _by_index(self._post("rerank", query=query, texts=texts, raw_scores=True, truncate=True), "score")
        reply = self._post("v2/rerank" if self._provider == "cohere" else "v1/rerank", query=query, documents=texts)
        return _by_index(reply["data" if "data" in reply else "results"], "relevance_score")

    def _in_batches(self, texts: Sequence[str], ask: Callable[[list[str]], Any], dimensions: int) -> Floats:
        self.check_resting()
        sendable = [_sendable(text) for text in texts]
        try:
            batches = (sendable[start : start + self.batch_size] for start in range(0, len(texts), self.batch_size))
            found = np.array([row for batch in batches for row in _fitted(batch, ask)], np.float32)
            if len(found) == len(texts) and found.ndim == dimensions and found.size and np.isfinite(found).all():
                return found
            cause = "its reply does not hold a number or vector for each text"
        except ModelError as error:
            cause = str(error)
        except (httpx2.HTTPError, OSError) as error:
            cause = "no answer in time" if isinstance(error, httpx2.TimeoutException) else f"no connection ({error})"
        except (LookupError, TypeError, ValueError, RecursionError):
            cause = f"its reply is not in the form that {self._provider} gives"
        raise self.failed(cause)

    def _post(self, path: str, **body: Any) -> Any:
        base = self._url.path.rstrip("/")
        if re.search(r"/v\d\w*(/|$)", base):  # the address was given with its version
            base, path = (base, path[3:]) if path.startswith("v") else (base.removesuffix("/v1"), path)
        body |= {} if self._provider == "tei" else {"model": self._model}
        headers = {"authorization": f"Bearer {self._key}"} if self._key else {}
        for attempt in range(_RETRIES + 1):
            sent = _client(self._proxy).post(self._url.copy_with(path=f"{base}/{path}"), json=body, headers=headers)
            reply = Response("", sent.status_code, sent.headers, sent.content)
            wait = 0.5 * 2**attempt if reply.retry_after is None else reply.retry_after
            if reply.status not in _BUSY or attempt == _RETRIES or wait > _LONGEST_WAIT:
                break
            time.sleep(wait)
        if reply.ok:
            return reply.json()
        said = "" if reply.status in (401, 403) else reply.text  # a refusal may quote part of the key
        said = one_line(said.replace(self._key, "...") if self._key else said)[:300]
        kind = _TooLongError if reply.status == 413 or _TOO_LONG.search(said) else ModelError
        raise kind(f"{reply.status_line} {said}".strip())


def _sendable(text: str) -> str:
    return printable(text[:_LONGEST]).strip() or "-"  # OpenAI refuses an empty text


def _fitted(texts: list[str], ask: Callable[[list[str]], Any]) -> list[Any]:
    """llama.cpp and OpenAI refuse what is too long for the model. Only the text at fault is shortened."""
    try:
        return list(ask(texts))
    except _TooLongError:
        if half := len(texts) // 2:
            return _fitted(texts[:half], ask) + _fitted(texts[half:], ask)
        if len(texts[0]) < _SHORTEST:
            raise
        return _fitted([texts[0][: len(texts[0]) // 2]], ask)


def _by_index(rows: list[dict[str, Any]], field: str) -> list[Any]:
    found = {row.get("index", 0): row[field] for row in rows}  # Google leaves a zero out
    return [found[index] for index in range(len(rows))]
