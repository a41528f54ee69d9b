"""Keeping keys out of causes: a service may quote the request in its error, and a library in its exception."""

import base64
import re
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from pydantic import SecretStr

from siftwell.results.urls import host_of
from siftwell.settings.search import SearchSettings

_KEY_PARAMETER = re.compile("key|token|secret|pass|auth", re.IGNORECASE)
_SHORTEST = 4  # a shorter one would be found inside ordinary words


def without_secrets(message: str, settings: SearchSettings, address: str) -> str:
    """Hide the keys in the settings and those in a source's address, as written and as sent."""
    secrets = [value.get_secret_value().strip() for _, value in settings if isinstance(value, SecretStr)]
    parts = urlsplit(address if host_of(address) else "")  # another package's source may take any text for one
    secrets += [value for name, value in parse_qsl(parts.query) if _KEY_PARAMETER.search(name)]
    if parts.password:
        basic = base64.b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()
        secrets += [unquote(parts.password), basic]
    spellings = {
        spelling
        for secret in secrets
        if len(secret) >= _SHORTEST
        for spelling in (secret, quote(secret, errors="replace"), quote_plus(secret, errors="replace"))
    }
    for spelling in sorted(spellings, key=len, reverse=True):
        message = message.replace(spelling, "[key]")
    return message
