"""Chains: the names in a passage under which the rest of a question may be answered."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

from siftwell.records.documents import Document, Passage
from siftwell.research.evidence import Evidence, Hop, Need, Unit
from siftwell.research.names import bare_title, mentions, proper_names
from siftwell.research.state import Page
from siftwell.research.terms import bag, coverage
from siftwell.research.units import units_of
from siftwell.text.words import content_words

_BRIDGES, _MOST_NAMES = 2, 8
_NEAR = 30  # characters before a name, where a sentence says what it is
_TOKEN = re.compile(r"\w[\w+#-]*")
_ARTICLE = re.compile(r"(?:\b(?:the|an?) )?$", re.IGNORECASE)


def hops_from(leads: Sequence[Evidence], need: Need, pages: Mapping[str, Page]) -> tuple[Hop, ...]:
    """From the best passages that leave some of the need open, and whose title it names. The likeliest first."""
    named = [lead for lead in leads if _is_named(lead.passage, need)]
    bridges = [lead for lead in (named or leads[:1])[:_BRIDGES] if lead.lacking]
    return tuple(
        hop
        for bridge in bridges
        for hop in sorted(_hops(bridge, need, pages[bridge.passage.doc_id].document), key=_promise)[:_MOST_NAMES]
    )


def hop_to(passage: Passage, hops: Sequence[Hop]) -> Hop | None:
    """The hop whose name is the passage's title, or else one that was asked for and whose name it holds."""
    title, hops = bare_title(passage.title), [hop for hop in hops if hop.bridge.passage.doc_id != passage.doc_id]
    titled = (hop for hop in hops if mentions(title, hop.name) and (" " in hop.name or mentions(hop.name, title)))
    holding = (hop for hop in hops[:1] if hop.is_asked_for and mentions(passage.labelled_text, hop.name))
    return next(titled, None) or next(holding, None)


def substituted(question: str, settled: frozenset[str], name: str, language: str) -> str:
    """The question with the name in place of the longest stretch of it that is settled."""
    stretches: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(question):
        if not bag(token[0], language).isdisjoint(settled):
            stretches[-1].append(token)
        elif content_words(token[0], language):
            stretches.append([])
    if not (longest := max(stretches, key=len)):
        return f"{name}: {question}"
    return f"{_ARTICLE.sub('', question[: longest[0].start()], count=1)}{name}{question[longest[-1].end() :]}"


def _is_named(passage: Passage, need: Need) -> bool:
    return mentions(need.text, bare_title(passage.title))


def _promise(hop: Hop) -> tuple[bool, bool]:
    return not hop.is_asked_for, " " not in hop.name


def _hops(bridge: Evidence, need: Need, document: Document) -> Iterator[Hop]:
    passage, language = bridge.passage, need.language
    label = bag(passage.label, language)
    roles = [term for term in need.terms if not term.is_in(label) and not term.is_particular]
    seen = {bare_title(passage.title)}
    for unit in sorted(units_of(passage, language), key=lambda unit: -coverage(roles, bag(unit.read_as, language))):
        reached = 0
        for name, start in _names_in(unit, document):
            before, reached = bag(unit.text[max(reached, start - _NEAR) : start], language), start
            if name not in seen and not mentions(need.text, name):
                seen.add(name)
                question = substituted(need.text, label | bag(unit.read_as, language), name, language)
                is_asked_for = _is_named(passage, need) and any(term.is_in(before) for term in roles)
                yield Hop(replace(bridge, unit=unit), name, question, is_asked_for)


def _names_in(unit: Unit, document: Document) -> list[tuple[str, int]]:
    """In order, each with its offset in the unit."""
    names = [(name.text, name.start) for name in proper_names(unit.text)]
    for link in (link for link in document.links if unit.start <= link.start < unit.end):
        path = link.target.partition("#")[0]
        # A wiki link names a note. An address seldom spells its page's title, which the link's own words may.
        is_note = path and "/" not in path and PurePosixPath(path).suffix in ("", ".md")
        name = unquote(path).removesuffix(".md") if is_note else document.text[link.start : link.end]
        start, end = link.start - unit.start, link.end - unit.start
        names = [found for found in names if not start <= found[1] < end] + [(name, start)]
    return sorted((found for found in names if content_words(found[0])), key=lambda found: found[1])
