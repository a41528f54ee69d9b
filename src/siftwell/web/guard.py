"""Who may talk to a server: checks of Host, Origin and token, and the headers that confine a browser."""

import hmac
import re
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from siftwell.settings.server import ServerSettings
from siftwell.web.replies import Refusal, SafeJson, too_large

# With trusted types required and no policy allowed, a browser refuses to parse any string of ours as HTML.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_OPEN_PAGES = ("/", "/docs", "/openapi.json")  # these and the app's files hold nothing of the user's
_OPEN_FOLDERS = ("/static/", "/runs/", "/collections/")
_UPLOAD = re.compile(r"/api/collections/[^/]+/files")  # which has a limit of its own
_OF_A_PROXY = ("forwarded", "x-forwarded-for", "x-real-ip")
_FOREIGN_PAGE = Refusal(403, "forbidden", "Pages of another origin may not call this server.")
_NO_TOKEN = Refusal(
    401, "unauthorized", "Send this server's token, as `Authorization: Bearer TOKEN`. `siftwell token` prints it."
)


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or (_is_address(host) and ip_address(host).is_loopback)


def refusal(settings: ServerSettings, token: str, path: str, headers: Headers) -> Refusal | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    if not _is_ours(_name_in(f"//{host}"), settings):
        return Refusal(403, "forbidden", "This server does not go by that name. Start it with --allow-host NAME.")
    if origin and origin.partition("://")[2] != host and _name_in(origin) not in settings.allow_hosts:
        return _FOREIGN_PAGE
    if path in _OPEN_PAGES or path.startswith(_OPEN_FOLDERS):
        return None
    if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return _FOREIGN_PAGE
    if not _bears(headers, token):
        return _NO_TOKEN
    length = headers.get("content-length", "")
    is_too_long = length.isdecimal() and float(length) > settings.request_bytes
    return too_large(settings) if is_too_long and not _UPLOAD.fullmatch(path) else None


def is_local(settings: ServerSettings, client: str, headers: Headers) -> bool:
    """Whether the caller is at this machine. Behind a proxy every caller seems to be, so then none counts."""
    return is_loopback(client) and not settings.allow_hosts and not any(name in headers for name in _OF_A_PROXY)


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return hmac.compare_digest(given.strip().encode(), token.encode()) and scheme.lower() == "bearer"


def _is_ours(name: str, settings: ServerSettings) -> bool:
    """A stranger's name can be pointed at this machine, so only known names pass. An address cannot be so pointed."""
    if is_loopback(name) or name in settings.allow_hosts:
        return True
    if is_loopback(settings.host):
        return False
    own = socket.gethostname().lower()
    return _is_address(name) or name in (settings.host.lower(), own, f"{own}.local")


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


class Guard:
    """Stands before the whole of an ASGI app. A `ticket` buys the token, once."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, token: str, ticket: str | None = None) -> None:
        self._app = app
        self._settings = settings
        self._token = token
        self._ticket = ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith("/static/") else "no-store")
            await send(message)

        app = self._app
        if scope["type"] == "http":
            headers, (client, _) = Headers(scope=scope), scope.get("client") or ("", 0)
            scope.setdefault("state", {})["is_local"] = is_local(self._settings, client, headers)
            refused = refusal(self._settings, self._token, scope["path"], headers)
            if refused is _NO_TOKEN and self._ticket and _bears(headers, self._ticket):
                app, self._ticket = SafeJson({"token": self._token}), None
            elif refused:
                app = refused.response({"WWW-Authenticate": "Bearer"} if refused.status == 401 else None)
        await app(scope, receive, send_confined)
