"""JSON replies, and the one form that every error takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from starlette.responses import JSONResponse

from siftwell.report.formats import json_text
from siftwell.settings.server import ServerSettings

ErrorKind = Literal[
    "bad_input", "unauthorized", "forbidden", "not_found", "conflict", "too_large", "unreadable", "busy", "failed"
]


class SafeJson(JSONResponse):
    """Stays text in the terminal of someone who uses curl."""

    def render(self, content: Any) -> bytes:
        return json_text(content, indent=None).encode()


@dataclass(frozen=True)
class Refusal:
    status: int
    error: ErrorKind
    message: str

    def response(self, headers: Mapping[str, str] | None = None) -> SafeJson:
        return SafeJson({"error": self.error, "message": self.message}, self.status, headers)


def too_large(settings: ServerSettings) -> Refusal:
    return Refusal(
        413, "too_large", f"A request may be at most {settings.request_megabytes:g} MB (`request_megabytes`)."
    )
