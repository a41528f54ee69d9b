"""Where a key may travel."""

from urllib.parse import urlsplit

from siftwell.errors import InputError
from siftwell.net.guard import is_loopback_host
from siftwell.settings.net import NetSettings


def is_trusted(url: str, settings: NetSettings) -> bool:
    """Whether the address is on this machine, or the user has vouched for its host."""
    host = urlsplit(url).hostname or ""
    return is_loopback_host(host) or host in map(str.lower, settings.key_hosts)


def refuse_plain_http(url: str, settings: NetSettings) -> None:
    """Before a key is sent there."""
    parts = urlsplit(url)
    if parts.scheme == "http" and not is_trusted(url, settings):
        raise InputError(
            f"A key would cross the network to {parts.hostname} unencrypted. Use an https address. If the server is "
            f"yours and you trust the network, set SIFTWELL_KEY_HOSTS={parts.hostname}."
        )
