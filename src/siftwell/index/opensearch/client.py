"""Requests to one index of an OpenSearch or Elasticsearch cluster."""

import base64
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit, urlunsplit

from siftwell.errors import InputError
from siftwell.net.client import HttpClient
from siftwell.net.failures import NetError, TimedOut
from siftwell.net.keys import refuse_plain_http
from siftwell.net.wire import Response
from siftwell.records.results import Failure
from siftwell.settings.loading import Settings
from siftwell.sources.base import SourceError
from siftwell.text.safe import one_line

Json = dict[str, Any]

_DEFAULT_INDEX = "siftwell"
_MOST_REPLY_BYTES = 200_000_000
_CREDENTIALS = "Set `opensearch_user` and `opensearch_password`, or `opensearch_api_key`."


class RefusedError(SourceError):
    """The server answered, with an error."""

    def __init__(self, failure: Failure, message: str, status: int) -> None:
        super().__init__(failure, message)
        self.status = status


@dataclass(frozen=True)
class Results:
    hits: list[Json]
    aggregations: Json
    warnings: list[str]  # why they may be partial


def among(query: Json, chosen: Json | None) -> Json:
    """The query, kept to the hits of another, which does not change their scores."""
    return {"bool": {"must": query, "filter": chosen}} if chosen else query


def is_passing(status: int) -> bool:
    """Whether a later try may fare better."""
    return status == 429 or status >= 500


def reason_in(error: Any) -> str:
    if isinstance(error, dict):
        error = (error.get("root_cause") or [error])[0]
        error = error.get("reason") or error.get("type")
    return one_line(str(error))[:300]


class Client:
    def __init__(self, url: str | None, settings: Settings, http: HttpClient) -> None:
        server, path, login = _split(url or "")
        prefix, _, index = path.rstrip("/").rpartition("/")
        self.index = index or _DEFAULT_INDEX
        self.address = f"{server}{prefix}/{self.index}"
        self._nodes = list(
            dict.fromkeys([server + prefix, *(_split(n)[0] + prefix for n in settings.opensearch_nodes)])
        )
        self._http = http
        self._headers = _authorization(login, settings)
        for node in self._nodes if self._headers else ():
            refuse_plain_http(node, settings)

    async def search(self, body: Json) -> Results:
        found = await self.request("POST", "/_search", body | {"track_total_hits": False})
        if not isinstance(found.get("hits"), dict):
            raise SourceError("bad_reply", f"{self.address} does not answer as OpenSearch does. Check the address.")
        shards, warnings = found.get("_shards", {}), []
        if found.get("timed_out"):
            warnings.append("The results are partial: the server's time limit passed.")
        # A shard with no copy left is in the total, but some versions do not count it as failed.
        if silent := shards.get("failed") or shards.get("total", 0) - shards.get("successful", 0):
            causes = "".join(f" ({reason_in(failure.get('reason'))})" for failure in shards.get("failures", [])[:1])
            warnings.append(f"The results are partial: {silent} of {shards['total']} shards did not answer{causes}.")
        return Results(found["hits"].get("hits", []), found.get("aggregations", {}), warnings)

    async def pages(self, body: Json) -> AsyncIterator[list[Json]]:
        """All the hits of a search whose `sort` gives each its own place."""
        while (found := await self.search(body)).hits or found.warnings:
            if found.warnings:
                raise SourceError("bad_reply", found.warnings[0])
            yield found.hits
            body = body | {"search_after": found.hits[-1]["sort"]}

    async def count(self, query: Json) -> int:
        return int((await self.request("POST", "/_count", {"query": query})).get("count", 0))

    async def request(self, method: str, path: str, body: Json | bytes | None = None, seconds: float = 10) -> Json:
        """Ask one node after another until one serves the request. That node is asked first from then on."""
        *others, last = self._nodes
        for node in others:
            try:
                return await self._ask(node, method, path, body, seconds)
            except SourceError as error:
                if isinstance(error, RefusedError) and not is_passing(error.status):
                    raise
                self._nodes = [*(other for other in self._nodes if other != node), node]
        return await self._ask(last, method, path, body, seconds)

    async def _ask(self, node: str, method: str, path: str, body: Json | bytes | None, seconds: float) -> Json:
        lines = body if isinstance(body, bytes) else None
        try:
            reply = await self._http.call(
                method,
                f"{node}/{self.index}{path}",
                headers=self._headers | ({"content-type": "application/x-ndjson"} if lines else {}),
                json=None if lines else body,
                content=lines,
                seconds=seconds,
                interval=0,
                max_bytes=_MOST_REPLY_BYTES,
            )
        except NetError as error:
            failure: Failure = "timed_out" if isinstance(error, TimedOut) else "unreachable"
            raise SourceError(failure, f"OpenSearch did not answer: {error}") from None
        try:
            answer = reply.json()
        except ValueError:
            answer = None
        if not reply.ok:
            raise self._refusal(reply, answer.get("error") if isinstance(answer, dict) else None)
        if not isinstance(answer, dict):
            raise SourceError("bad_reply", f"{self.address} does not answer as OpenSearch does. Check the address.")
        return answer

    def _refusal(self, reply: Response, error: Any) -> RefusedError:
        said = f"{self.address} answered {reply.status_line}" + (f": {reason_in(error)}." if error else ".")
        if reply.status in (401, 403):
            return RefusedError("bad_key", f"{said} {_CREDENTIALS}", reply.status)
        if reply.status == 404:
            said += " End the address with the name of an index, or make one with `siftwell index --to`."
        return RefusedError("over_quota" if reply.status == 429 else "bad_reply", said, reply.status)


def _split(url: str) -> tuple[str, str, str | None]:
    """The server, the path, and the user and password if the address has them."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("OpenSearch needs an address like opensearch=http://localhost:9200/INDEX.")
    login, _, server = parts.netloc.rpartition("@")
    return urlunsplit((parts.scheme, server, "", "", "")), parts.path, unquote(login) or None


def _authorization(login: str | None, settings: Settings) -> dict[str, str]:
    if settings.opensearch_api_key and not login:
        return {"authorization": f"ApiKey {settings.opensearch_api_key.get_secret_value().strip()}"}
    login = login or settings.opensearch_user
    if not login:
        return {}
    if ":" not in login:
        login += ":" + (settings.opensearch_password.get_secret_value() if settings.opensearch_password else "")
    return {"authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
