"""Options that several commands share. None means "not given", so that the environment and the file can speak."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

_WHERE = "Where to search"
_WEB = "Reading the web"
_MODEL = "Language model"

Within = Annotated[
    list[str] | None,
    Option(
        "--in", metavar="PATH|URL|@NAME", help="A file, folder, site or collection. Repeatable.", rich_help_panel=_WHERE
    ),
]
Sources = Annotated[
    list[str] | None,
    Option("--source", metavar="NAME[=URL]", help="A source, at this address. Repeatable.", rich_help_panel=_WHERE),
]
Include = Annotated[
    list[str] | None, Option("--include", metavar="GLOB", help="Keep only these files.", rich_help_panel=_WHERE)
]
Exclude = Annotated[
    list[str] | None, Option("--exclude", metavar="GLOB", help="Leave out these files.", rich_help_panel=_WHERE)
]
Since = Annotated[
    str | None, Option("--since", metavar="DATE", help="Dated since 2024, 2024-03 or a day.", rich_help_panel=_WHERE)
]
Until = Annotated[str | None, Option("--until", metavar="DATE", help="Dated until then.", rich_help_panel=_WHERE)]
Offset = Annotated[int, Option("--offset", metavar="N", min=0, help="Pass over so many, for the next page.")]
Questions = Annotated[
    Path | None, Option("--questions", metavar="FILE", help="JSON Lines or a table of id and text, or one a line.")
]
Refresh = Annotated[bool | None, Option("--refresh", help="Pass over the cache.", rich_help_panel=_WEB)]
Archive = Annotated[
    str | None, Option("--archive", metavar="URL|off", help="The web archive's address.", rich_help_panel=_WEB)
]
AllowPrivate = Annotated[
    bool | None,
    Option("--allow-private", help="Read result pages on loopback and private addresses.", rich_help_panel=_WEB),
]
Llm = Annotated[
    str | None,
    Option("--llm", metavar="PROVIDER:MODEL", help="See `siftwell setup`.", rich_help_panel=_MODEL),
]
LlmUrl = Annotated[str | None, Option("--llm-url", metavar="URL", help="Its server.", rich_help_panel=_MODEL)]
LlmMode = Annotated[
    Literal["agent", "steps"] | None,
    Option("--llm-mode", case_sensitive=False, help="By default agent, if it can call tools.", rich_help_panel=_MODEL),
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
