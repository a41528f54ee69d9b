"""The properties at the head of a note."""

import re
import tomllib
from collections.abc import Iterator, Mapping

import yaml

from siftwell.extraction.draft import Draft, Mention, Piece, tidy
from siftwell.text.dates import stated_date

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_LONGEST = 50_000
_MOST_VALUES = 2000  # YAML's references can make a few lines stand for millions
_WIKI_LINK = re.compile(r"\[\[([^\[\]|]+)(?:\|([^\[\]]+))?\]\]")
_REVISED = re.compile(
    r"(?:(?:last|date)[-_ ]?)?(?:updated?|modified|revised)(?:[-_ ]?(?:at|on|date))?|lastmod|ms\.date"
)
_FOR_THE_SITE = re.compile(
    r"title|layout|template|slug|permalink|weight|(?:nav|sidebar|hide|toc|pagination|redirect)(?:[-_].*)?|menu"
    r"|css-?class(?:es)?|custom_edit_url|displayed_sidebar|image|cover|icon|banner|publish|comments|jupyter|output"
)


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """Its properties and the rest. Text between two rules that is not a set of properties stays in the document."""
    found = _FRONT_MATTER.match(text[:_LONGEST])
    if not found:
        return {}, text
    try:
        facts = tomllib.loads(found[2]) if found[1] == "+++" else yaml.load(found[2], yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        # People write "title: Part 1: Basics", which YAML forbids.
        facts = dict(re.findall(r"(?m)^(\w[\w -]*): +(.+)$", found[2])) or None
    if not isinstance(facts, dict):
        return {}, text
    return {str(name): value for name, value in facts.items()}, text[found.end() :]


def add_properties(draft: Draft, properties: Mapping[str, object]) -> None:
    """As its title, author, date and aliases, and as fields that can be quoted."""
    budget = iter(range(_MOST_VALUES))
    values = {name: list(_values(value, budget)) for name, value in properties.items()}
    facts = {name.lower(): found for name, found in values.items()}
    draft.title = " ".join(facts.get("title", ())) or draft.title
    authors = facts.get("author") or facts.get("authors") or []
    named = [each.removeprefix("name: ") for each in authors if each.startswith("name: ")]
    draft.author = "; ".join(_shown(each) for each in named or authors) or draft.author
    stamps = [found[0].removeprefix("date: ") for name, found in facts.items() if found and _REVISED.fullmatch(name)]
    stamps += (facts.get("date") or facts.get("created") or [])[:1]
    draft.date = next(filter(None, map(stated_date, stamps)), draft.date)
    draft.aliases = [each for each in facts.get("aliases") or facts.get("alias") or () if "/" not in each]
    fields = []
    for name, found in values.items():
        if found and not _FOR_THE_SITE.fullmatch(name.lower()):
            text = ", ".join(found)
            links = [Mention(link[2] or link[1], link[1]) for link in _WIKI_LINK.finditer(text)]
            fields.append(Piece("field", f"{tidy(name)}: {_shown(text)}", links=links))
    at = int(bool(draft.pieces) and draft.pieces[0].kind == "heading" and draft.pieces[0].text == draft.title)
    draft.pieces[at:at] = fields


def _shown(text: str) -> str:
    return _WIKI_LINK.sub(lambda link: link[2] or link[1], text)


def _values(value: object, budget: Iterator[int], depth: int = 0) -> Iterator[str]:
    if next(budget, None) is None or depth > 10:
        return
    if isinstance(value, dict):
        for name, inner in value.items():
            if text := ", ".join(_values(inner, budget, depth + 1)):
                yield f"{tidy(str(name))}: {text}"
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, budget, depth + 1)
    elif text := tidy(str(value))[:5000]:
        yield text
