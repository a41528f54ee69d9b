"""Logseq's pages as plain Markdown. Each line stays where it was, so that citations lead to it."""

import re
from functools import lru_cache

from siftwell.extraction.neighbours import Neighbour, Place, folder_of, neighbour

_ID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_SIGNS = re.compile(rf"(?m)\(\({_ID}\)\)|^[ \t]*(?:id:: {_ID}|collapsed:: true|:LOGBOOK:) *$|\A(?:[\w-]+:: .*\n+)+- ")
_OUTLINE_PROPERTY = re.compile(r"(?m)^[ \t]*- .*\n[ \t]+[\w-]+:: ")
_PAGE_PROPERTIES = re.compile(r"(?:[\w.-]+:: .*(?:\n|$))+")
_PROPERTY = re.compile(r"(?m)^([ \t]*(- )?)([\w.-]+):: ?(.*)$")
_UNSHOWN = re.compile(
    r"id|collapsed|heading|background[-_]color|ls-type|(?:created|updated|last-modified)[-_]at|public|filters|icon"
    r"|(?:logseq\.|card-|hl-|query-).*"
)
_FENCED = re.compile(r"(?ms)(^[ \t]*(?:- )?```.*?^[ \t]*```)")
_DRAWER = re.compile(r"(?m)^[ \t]*:LOGBOOK:\n(?:[ \t]*(?:CLOCK:|\* State).*\n)*[ \t]*:END:$")
_EMBED = re.compile(r"\{\{embed (.{1,300}?) ?\}\}")
_REFERENCE = re.compile(rf"\[([^\[\]\n]+)\]\(\(\({_ID}\)\)\)|\(\(({_ID})\)\)")
_BLOCK = re.compile(r"(?m)^[ \t]*-(?: |$)")
_BLOCK_ID = re.compile(rf"(?m)^[ \t]*id:: ({_ID})")
_FOLDERS = ("pages", "journals")


def is_logseq(text: str) -> bool:
    if "::" not in text and "((" not in text and ":LOGBOOK:" not in text:
        return False
    return bool(_SIGNS.search(text) or (text.startswith("- ") and _OUTLINE_PROPERTY.search(text)))


def plain_markdown(text: str, place: Place | None) -> tuple[dict[str, object], str, list[str]]:
    """The page's properties, its text, and notes."""
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    head = found[0] if (found := _PAGE_PROPERTIES.match(text)) else ""
    properties: dict[str, object] = {
        name: [re.sub(r"^\[\[|\]\]$", "", alias.strip()) for alias in value.split(",")] if name == "alias" else value
        for _, _, name, value in _PROPERTY.findall(head)
        if not _UNSHOWN.fullmatch(name)
    }
    blocks = _blocks(text)
    if place and any(key and key not in blocks for _, key in _REFERENCE.findall(text)):
        blocks = _blocks_of_graph(_pages_of_graph(place)) | blocks
    lost = set()

    def shown(reference: re.Match[str], depth: int = 0) -> str:
        if not reference[1] and reference[2] not in blocks:
            lost.add(reference[2])
        words = reference[1] or blocks.get(reference[2], "…")[:2000]
        return _REFERENCE.sub(lambda inner: "…" if depth else shown(inner, 1), words)

    parts = _FENCED.split("\n" * head.count("\n") + text[len(head) :])
    for at in range(0, len(parts), 2):
        part = _DRAWER.sub(lambda drawer: "\n" * drawer[0].count("\n"), parts[at])
        parts[at] = _REFERENCE.sub(shown, _PROPERTY.sub(_property, _EMBED.sub(r"\1", part)))
    return properties, "".join(parts), ["it refers to blocks that are not in its graph"] if lost else []


def _property(found: re.Match[str]) -> str:
    indent, bullet, name, value = found.groups()
    if _UNSHOWN.fullmatch(name):
        return indent if bullet else ""
    return f"{indent}{name}: {value}" if bullet else f"{indent}({name}: {value})"


def _blocks(text: str) -> dict[str, str]:
    """The first line of each block that has an id, which is what a reference shows."""
    found = ((_BLOCK_ID.search(block), block) for block in _BLOCK.split(text)) if "id:: " in text else ()
    return {key[1]: block[: key.start()].partition("\n")[0].lstrip("# ") for key, block in found if key}


def _pages_of_graph(place: Place) -> tuple[Neighbour, ...]:
    folders = [folder_of(folder_of(place)) / name for name in _FOLDERS] if folder_of(place).name in _FOLDERS else []
    pages = (page for folder in folders if folder.is_dir() for page in folder.iterdir() if page.name.endswith(".md"))
    return tuple(filter(None, map(neighbour, pages)))


@lru_cache(maxsize=1)
def _blocks_of_graph(pages: tuple[Neighbour, ...]) -> dict[str, str]:
    texts = (page.read().decode(errors="replace").replace("\r", "") for page in pages)  # Logseq writes only UTF-8
    return {key: block for text in texts for key, block in _blocks(text).items()}
