"""Puts an app on a port, behind the guard, until the process is told to stop."""

import errno
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack

import uvicorn
from starlette.types import ASGIApp

from siftwell.api.serving.service import RunService, open_service
from siftwell.errors import InputError, SiftwellError
from siftwell.settings.loading import Settings
from siftwell.web.guard import Guard
from siftwell.web.tokens import token_of

Announce = Callable[[str, str], None]
"""Is given the server's address and its token."""

_SECONDS_FOR_LAST_REPLIES = 3


async def listen(
    settings: Settings, make_app: Callable[[RunService], ASGIApp], announce: Announce, ticket: str | None = None
) -> None:
    token = token_of(settings)
    async with AsyncExitStack() as opened:
        listener = opened.enter_context(_bound(settings.host, settings.port))
        service = await opened.enter_async_context(open_service(settings))

        class Server(uvicorn.Server):
            async def startup(self, sockets: list[socket.socket] | None = None) -> None:
                await super().startup(sockets)
                announce(_address(settings.host, listener.getsockname()[1]), token)

            async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
                await service.wind_up()  # first, so that those who wait get what was found
                await super().shutdown(sockets)
                await opened.aclose()  # uvicorn raises the signal again before it returns

        config = uvicorn.Config(
            Guard(make_app(service), settings, token, ticket),
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_FOR_LAST_REPLIES,
        )
        await Server(config).serve([listener])


def _bound(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SiftwellError(f"Port {port} is in use. Choose another with --port, or any with --port 0.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from None


def _address(host: str, port: int) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
