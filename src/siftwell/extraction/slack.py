"""A day of one channel in a Slack export."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from siftwell.extraction.draft import Draft, Mention, Piece, tidy, tidy_code
from siftwell.extraction.neighbours import Neighbour, Place, folder_of, neighbour

_TAG = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")
_STYLED = re.compile(r"`[^`\n]+`|(?<![^\s(])([*_~])(?=\S)((?:(?!\s\1).){1,1000}?)(?<=\S)\1(?![^\s.,:;!?)])")
_UNSAID = ("_join", "_leave", "message_changed", "message_deleted", "tombstone")  # by the end of their subtype

_Record = dict[str, Any]


def read_slack(text: str, place: Place | None) -> Draft:
    """Each reply follows the message that began its thread."""
    messages: list[_Record] = orjson.loads(text)
    names = {message.get("user"): _name(message["user_profile"]) for message in messages if message.get("user_profile")}
    for listing in ("channels.json", "users.json") if place else ():
        if place and (found := neighbour(folder_of(folder_of(place)) / listing)):
            names |= _names(found)
    pieces: list[Piece] = []
    for message in sorted(
        messages, key=lambda message: [message.get(key, message.get("ts", "")) for key in ("thread_ts", "ts")]
    ):
        if not message.get("subtype", "").endswith(_UNSAID):
            bot = message.get("username") or message.get("bot_profile", {}).get("name")
            writer = tidy(names.get(message.get("user")) or bot or message.get("user") or "Someone")
            is_reply = message.get("thread_ts", message.get("ts")) != message.get("ts")
            said = [piece for part in _texts(message) for piece in _pieces(part, names)]
            if said and said[0].kind == "code":
                said.insert(0, Piece("paragraph", f"{writer}:"))
            elif said:
                said[0].mark = f"{writer} (in a thread):" if is_reply else f"{writer}:"
            pieces += said
    channel = folder_of(place).name if place else ""
    return Draft(pieces, title=f"#{channel} {place.name.removesuffix('.json')}" if place and channel else "")


def _name(record: _Record) -> str:
    profile = record.get("profile") or {}
    return str(
        record.get("real_name") or profile.get("real_name") or profile.get("display_name") or record.get("name", "")
    )


@lru_cache(maxsize=4)
def _names(listing: Neighbour) -> dict[str | None, str]:
    with suppress(ValueError, TypeError, KeyError, AttributeError):  # a file of that name may be anything
        return {record["id"]: _name(record) for record in orjson.loads(listing.read())}
    return {}


def _texts(message: _Record) -> Iterator[str]:
    """Of a message, or of what is attached to one."""
    yield from (message.get(key) or "" for key in ("pretext", "title"))
    text, author = message.get("text") or "", message.get("author_name")
    yield f"{author}: {text}" if author and text else text
    for block in message.get("blocks") or ():  # an app's message has its text here, and only a summary above
        if not (text and block.get("type") == "rich_text"):
            yield from (part for part in _block_texts(block) if part not in text)
    yield from (f"{field.get('title', '')}: {field.get('value', '')}" for field in message.get("fields") or ())
    for attachment in message.get("attachments") or ():
        yield from [*filter(None, _texts(attachment))] or [attachment.get("fallback") or ""]
    yield from (f"File: {file['name']}" for file in message.get("files") or () if file.get("name"))


def _block_texts(block: _Record) -> Iterator[str]:
    text = block.get("text") or ""
    inner = [text] if isinstance(text, dict) else []
    inner += [*(block.get("fields") or ()), *(block.get("elements") or ())]
    if block.get("type") == "rich_text_section":  # the runs of one paragraph
        yield "".join(f"<@{run['user_id']}>" if "user_id" in run else _run_text(run) for run in inner)
    elif block.get("type") != "actions":
        yield from [text] if isinstance(text, str) else ()
        yield from (found for part in inner for found in _block_texts(part))


def _run_text(run: _Record) -> str:
    return "" if run.get("style", {}).get("strike") else html.escape(run.get("text") or run.get("url", ""))


def _pieces(text: str, names: dict[str | None, str]) -> Iterator[Piece]:
    links: list[Mention] = []

    def shown(tag: re.Match[str]) -> str:
        sign, target, label = tag.groups()
        if not sign and ":" not in target:
            return tag[0]
        if not sign:
            links.append(Mention(tidy(html.unescape(label or target)), html.unescape(target)))
            return label or target
        return (label or f"@{target}") if sign == "!" else sign + (names.get(target) or label or target)

    for at, part in enumerate(text.split("```")):
        if at % 2:
            yield Piece("code", tidy_code(html.unescape(_TAG.sub(shown, part))))
            continue
        for line in part.split("\n"):
            links = []
            if words := tidy(html.unescape(_STYLED.sub(_unstyled, _TAG.sub(shown, line)))):
                yield Piece("paragraph", words, links=links)


def _unstyled(found: re.Match[str]) -> str:
    return found[0].strip("`") if not found[1] else "" if found[1] == "~" else _STYLED.sub(_unstyled, found[2])
