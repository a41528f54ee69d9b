"""`siftwell serve` and `siftwell mcp`."""

import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from siftwell.cli import options
from siftwell.errors import InputError

if TYPE_CHECKING:
    from siftwell.settings.loading import Settings

commands = typer.Typer()

_PANEL = "Listening"
Host = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Where to listen (127.0.0.1).", rich_help_panel=_PANEL),
]
Port = Annotated[int | None, Option(metavar="N", help="The port (8765); 0 takes a free one.", rich_help_panel=_PANEL)]
AllowHosts = Annotated[
    list[str] | None,
    Option("--allow-host", metavar="NAME", help="Another name of the server. Repeatable.", rich_help_panel=_PANEL),
]


@commands.command()
def serve(
    context: typer.Context,
    within: options.Within = None,
    sources: options.Sources = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    open_browser: Annotated[bool, Option("--open", help="Open the app in your browser.")] = False,
    host: Host = None,
    port: Port = None,
    allow_hosts: AllowHosts = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_mode: options.LlmMode = None,
    archive: options.Archive = None,
    allow_private: options.AllowPrivate = None,
) -> None:
    """Start the web app and the REST API."""
    import secrets
    import webbrowser

    from siftwell.settings.loading import load_settings
    from siftwell.web.app import create_app
    from siftwell.web.listening import listen

    settings = load_settings(**_flags(context, "open_browser"))
    # Other accounts can read a browser's command line, so it gets a ticket that works once, and not the token.
    ticket = secrets.token_urlsafe(24) if open_browser else None

    def announce(address: str, token: str) -> None:
        link = address if settings.token else f"{address}/#token={token}"
        print(f"siftwell is at {link}\nThe API is described at {address}/docs. Ctrl-C stops it.", file=sys.stderr)
        print(_where_the_token_is(settings), file=sys.stderr)
        if ticket:
            webbrowser.open(f"{address}/#ticket={ticket}")

    _until_stopped(listen(settings, create_app, announce, ticket))


@commands.command("token")
def print_token() -> None:
    """Print the token that `serve` and `mcp --http` ask for."""
    from siftwell.settings.loading import load_settings
    from siftwell.web.tokens import token_of

    print(token_of(load_settings()))


@commands.command()
def mcp(
    context: typer.Context,
    within: options.Within = None,
    sources: options.Sources = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    http: Annotated[
        bool, Option("--http", help="Listen on a port, in place of stdio.", rich_help_panel=_PANEL)
    ] = False,
    host: Host = None,
    port: Port = None,
    allow_hosts: AllowHosts = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_mode: options.LlmMode = None,
    archive: options.Archive = None,
    allow_private: options.AllowPrivate = None,
) -> None:
    """Offer research, search, read and check to agents, over the Model Context Protocol."""
    from siftwell.api.serving.service import open_service
    from siftwell.mcp_server.tools import create_http_app, create_server
    from siftwell.settings.loading import load_settings
    from siftwell.web.listening import listen

    if not http and (host or port is not None or allow_hosts):
        raise InputError("--host, --port and --allow-host go with --http.")
    settings = load_settings(**_flags(context, "http"))

    def announce(address: str, token: str) -> None:
        print(f"siftwell's MCP server is at {address}/mcp\n{_where_the_token_is(settings)}", file=sys.stderr)

    async def over_stdio() -> None:
        async with open_service(settings) as service:
            await create_server(service).run_stdio_async()

    _until_stopped(listen(settings, create_http_app, announce) if http else over_stdio())


def _where_the_token_is(settings: "Settings") -> str:
    from siftwell.web.tokens import token_file

    which = "the one that you set" if settings.token else f"kept in {token_file(settings)}"
    return f"Every call needs `Authorization: Bearer TOKEN`. The token is {which}; `siftwell token` prints it."


def _flags(context: typer.Context, own: str) -> dict[str, Any]:
    """Every option but the command's own is the setting of the same name."""
    return {name: value for name, value in context.params.items() if name != own}


def _until_stopped(server: Coroutine[None, None, None]) -> None:
    import asyncio
    import logging

    logging.basicConfig(format="siftwell: %(message)s")
    with suppress(KeyboardInterrupt):
        asyncio.run(server)
