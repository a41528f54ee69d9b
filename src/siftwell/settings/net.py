"""The HTTP client."""

import re
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from siftwell.settings.cache import CacheSettings


def server_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a whole address, such as http://localhost:8080")
    return url.strip()


class NetSettings(CacheSettings):
    allow_private: bool = Field(False, description="Read result pages on loopback and private addresses.")
    contact: str | None = Field(None, description="Your e-mail address or URL, sent in the User-Agent.")
    key_hosts: tuple[str, ...] = Field(
        (), description="Your own servers: they may get a source's key, and any by HTTP."
    )
    proxy: SecretStr | None = Field(
        None, description="An http, https or socks5 proxy. Without it, HTTP_PROXY, HTTPS_PROXY and ALL_PROXY apply."
    )
    requests_per_second: float = Field(2, gt=0, description="The most that one host is asked.")
    url_seconds: float = Field(30, gt=0, description="The time for one URL in all: HTTP, browser and archive.")
    page_megabytes: float = Field(25, gt=0, description="The largest page, as sent and once decompressed.")
    max_redirects: int = Field(10, ge=0, description="The most redirects followed for one page.")
    failures_before_rest: int = Field(3, ge=1, description="Failures in a row after which a host is rested.")
    rest_seconds: float = Field(300, ge=0, description="How long a failing host is rested.")

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str | None) -> str | None:
        if contact and not re.fullmatch(r"[ -~]{1,200}", contact):
            raise ValueError("give one line of at most 200 ASCII characters")
        return contact

    @field_validator("proxy")
    @classmethod
    def _known_kind_of_proxy(cls, proxy: SecretStr | None) -> SecretStr | None:
        if proxy and not re.fullmatch(r"(?i)((https?|socks5h?)://)?[^\s/]+/?", proxy.get_secret_value()):
            raise ValueError("give an address such as http://host:3128 or socks5://host:1080")
        return proxy
