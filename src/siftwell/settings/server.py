"""The web app, REST and MCP."""

import re

from pydantic import Field, SecretStr, field_validator

from siftwell.settings.base import BaseGroup
from siftwell.settings.cache import MEGABYTE


class ServerSettings(BaseGroup):
    host: str = Field("127.0.0.1", min_length=1, description="The address that a server listens on.")
    port: int = Field(8765, ge=0, le=65535, description="Its port; 0 takes a free one.")
    token: SecretStr | None = Field(None, description="What clients must send; else one is made and kept for you.")
    allow_hosts: tuple[str, ...] = Field((), description="Other names that the server is reached by, as via a proxy.")
    runs_at_once: int = Field(2, ge=1, description="Runs that a server works on at once.")
    calls_at_once: int = Field(4, ge=1, description="Searches, reads, checks and the like that it works on at once.")
    most_waiting: int = Field(30, ge=0, description="Runs, and as many calls, that may wait before it answers `busy`.")
    request_megabytes: float = Field(25, gt=0, description="The largest request, other than an upload.")
    upload_megabytes: float = Field(200, gt=0, description="The largest file that can be uploaded.")
    collection_megabytes: float = Field(10_000, gt=0, description="The uploads of one collection, in all.")

    @property
    def request_bytes(self) -> int:
        return int(self.request_megabytes * MEGABYTE)

    @field_validator("token")
    @classmethod
    def _hard_to_guess(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not re.fullmatch(r"[!-~]{16,}", token.get_secret_value()):
            raise ValueError("give at least 16 ASCII characters, without spaces")
        return token

    @field_validator("allow_hosts")
    @classmethod
    def _bare_names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"[\w.-]+", host) for host in hosts):
            raise ValueError("give each as a name with no scheme or port, such as research.example.org")
        return tuple(host.lower() for host in hosts)
