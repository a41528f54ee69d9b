"""Vendors whose keyless search is a tool of an MCP server, called over Streamable HTTP."""

import asyncio
import itertools
import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import httpx2

from siftwell.settings.search import SearchSettings
from siftwell.sources.base import SourceError, SourceSpec
from siftwell.sources.web import WebSource, entries, field, text_of, unexpected

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient
    from siftwell.net.wire import Response

_PROTOCOL = "2025-06-18"  # Exa answers 400 to 2026-07-28
_SPENT = re.compile(r"rate.?limit|too many requests|quota|credits|\((?:402|429)\)", re.IGNORECASE)
_REFUSED_KEY = re.compile(r"unauthori[sz]ed|invalid api.?key|\(40[13]\)", re.IGNORECASE)


class _NeedsSession(SourceError):
    """The server wants the protocol's handshake first."""


class McpToolSource(WebSource):
    """The vendors' servers keep no sessions, so the handshake's two round trips are made only if one asks for it."""

    def __init__(self, spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> None:
        super().__init__(spec, settings, http)
        self._session: str | None = None
        self._handshake = asyncio.Lock()
        self._ids = itertools.count(1)  # within a session, a server routes each answer by its request's id

    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        """The text of the tool's result."""
        call = {"id": next(self._ids), "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        session = self._session
        try:
            response = await self._send(call, session)
        except _NeedsSession:
            async with self._handshake:
                if self._session == session:  # else another query has made a new one meanwhile
                    self._session = await self._shake_hands()
            response = await self._send(call, self._session)
        message = _answer(response)
        if error := message.get("error"):
            raise self._tool_failure(text_of(field(error, "message") or error))
        text = "\n".join(text_of(part.get("text")) for part in entries(message, "result", "content"))
        if field(message, "result", "isError"):
            raise self._tool_failure(text)
        return text

    async def _shake_hands(self) -> str | None:
        client = dict(zip(("name", "version"), self.http.user_agent.split()[0].split("/"), strict=True))
        hello = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client}
        response = await self._send({"id": next(self._ids), "method": "initialize", "params": hello}, None)
        session: str | None = response.headers.get("mcp-session-id")
        await self._send({"method": "notifications/initialized"}, session, success=(200, 202))
        return session

    async def _send(
        self, message: Mapping[str, Any], session: str | None, success: tuple[int, ...] = (200,)
    ) -> "Response":
        key = self.key(self.key_settings[0])
        headers = {
            "Accept": "application/json, text/event-stream",
            "Authorization": key and f"Bearer {key}",
            "Mcp-Session-Id": session,
            "MCP-Protocol-Version": _PROTOCOL,
        }
        return await self.request(json={"jsonrpc": "2.0", **message}, headers=headers, success=success, in_body=False)

    def failure(self, response: "Response") -> SourceError:
        if (response.status == 400 and "session" in response.text.lower()) or (
            response.status == 404 and self._session
        ):
            return _NeedsSession("bad_reply", f"{self.said(response)}.")
        return super().failure(response)

    def _tool_failure(self, message: str) -> SourceError:
        said = self.quoted(message) or "the search failed"
        if _SPENT.search(message):
            return SourceError("over_quota", f"{said}. {self.quota_advice}")
        if _REFUSED_KEY.search(message) and self.key(self.key_settings[0]):
            return SourceError("bad_key", f"{said}. Check `{self.key_settings[0]}`.")
        return SourceError("bad_reply", f"{said}.")


def _answer(response: "Response") -> dict[str, Any]:
    """The JSON-RPC response, which comes alone or as one of a stream of events."""
    as_stream = httpx2.Response(
        200,
        headers={"content-type": "text/event-stream"},
        content=response.content + b"\n\n",
        request=httpx2.Request("POST", response.url),
    )
    try:
        events = httpx2.EventSource(as_stream, max_event_size=None)
        messages = [response.json_or_none(), *(json.loads(event.data) for event in events if event.data)]
    except (ValueError, RecursionError):
        messages = []
    for message in messages:
        if isinstance(message, dict) and ("result" in message or "error" in message):
            return message
    raise unexpected(response.text, "an MCP server's answer")
