"""Which addresses a stranger's link may lead to."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import TYPE_CHECKING

from siftwell.net.failures import Refused

if TYPE_CHECKING:
    import httpx2

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Awaitable[list[Address]]]
"""A name's addresses, or none if it has none."""

_LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".home.arpa", ".lan", ".home", ".corp")
_HOST = re.compile(r"[a-z0-9_.:-]{1,254}")
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")

# A lookup cannot be cancelled, so a few slow name servers would use up the event loop's own threads.
_LOOKUPS = ThreadPoolExecutor(32, "lookup")


def web_url(text: str, base: "httpx2.URL | None" = None) -> "httpx2.URL":
    """Parse an http or https address. The checks and the request both use this one reading of it."""
    import httpx2  # slow to load, and a search of a folder needs none of it

    try:
        url = base.join(text.strip()) if base else httpx2.URL(text.strip())
        named = bool(url.host and _HOST.fullmatch(host_of(url)) and host_of(url).encode("idna"))
    except (httpx2.InvalidURL, ValueError):
        raise Refused("not a valid web address") from None
    if url.scheme not in ("http", "https"):
        raise Refused("only http and https addresses are read")
    if not named or not 0 < (url.port if url.port is not None else 80) < 65536:
        raise Refused("not a valid web address")
    return url


def host_of(url: "httpx2.URL") -> str:
    return url.raw_host.decode("ascii").lower()


def literal_address(host: str) -> Address | None:
    """The address that a host spells, also in the short, octal and hexadecimal forms that resolvers accept."""
    try:
        return ip_address(host) if ":" in host else IPv4Address(socket.inet_aton(host.rstrip(".")))
    except (OSError, ValueError):
        return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
        if carried:
            return is_public(carried)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


def is_private_host(host: str) -> bool:
    """Whether the spelling alone shows that a host is not on the public web."""
    if address := literal_address(host):
        return not is_public(address)
    name = host.rstrip(".")
    return "." not in name or name.endswith(_LOCAL_SUFFIXES)


def is_loopback_host(host: str) -> bool:
    address = literal_address(host)
    return address.is_loopback if address else host == "localhost"


async def resolve(host: str) -> list[Address]:
    try:
        answers = await asyncio.wrap_future(_LOOKUPS.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM))
    except OSError:
        return []
    return list(dict.fromkeys(ip_address(answer[4][0]) for answer in answers))
