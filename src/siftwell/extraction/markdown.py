"""Markdown, with its front matter, and the anchors that GitHub gives to headings."""

import re
from collections import Counter

import regex
import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from siftwell.extraction.dates import stated_date
from siftwell.extraction.dom import read_pieces
from siftwell.extraction.draft import Draft, first_heading, tidy
from siftwell.extraction.outline import settle_terms
from siftwell.extraction.tree import Element, parse, text_of

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_LONGEST_FRONT_MATTER = 20_000
_OWN_ID = re.compile(r" ?\{ ?#([\w.:-]+) ?\}$")
_CALLOUT = re.compile(r"^(?:\[![A-Za-z]+\][-+]?|:::+ ?\w*) ?| ?:::$")
_WIKI_LINK = re.compile(r"!?\[\[(?:[^\[\]|]{1,200}\|)?([^\W\d][^\[\]|]{0,200})\]\]")
_TAG = re.compile(r"</?([A-Za-z][\w-]*)")
_HTML_TAGS = {
    *"""a abbr b big blockquote br center cite code dd del details div dl dt em figcaption figure font h1 h2 h3 h4 h5 h6
    hr i iframe img ins kbd li mark ol p picture pre s samp script section small source span strong style sub summary
    sup svg table tbody td th thead tr tt u ul var video""".split()  # noqa: SIM905
}

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_PARSER.use(deflist_plugin).use(footnote_plugin).use(admon_plugin)


def read_markdown(text: str) -> Draft:
    facts, text = _front_matter(text)
    tokens = _PARSER.parse(text, env := {})  # type: ignore[var-annotated]
    for token in tokens:
        for child in token.children or ():
            # In notes, <name> and List<String> are words, though CommonMark takes them for tags.
            if child.type == "html_inline" and (tag := _TAG.match(child.content)) and tag[1].lower() not in _HTML_TAGS:
                child.type = "text"
            if child.type == "text":
                child.content = _WIKI_LINK.sub(r"\1", child.content)
    root = parse(_PARSER.renderer.render(tokens, _PARSER.options, env))
    _drop_non_text(root)
    pieces = settle_terms(read_pieces(root))
    taken: Counter[str] = Counter()
    for piece in pieces:
        if piece.kind == "paragraph":
            piece.text = _CALLOUT.sub("", piece.text)
        elif piece.kind == "heading" and (own := _OWN_ID.search(piece.text)):
            piece.text, piece.anchor = piece.text[: own.start()], own[1]
        elif piece.kind == "heading" and piece.level <= 6 and not piece.anchor:
            slug = regex.sub(r"[^\w\- ]", "", piece.text.lower()).replace(" ", "-")
            piece.anchor = (f"{slug}-{taken[slug]}" if taken[slug] else slug) or None
            taken[slug] += 1
    return Draft(
        pieces,
        title=_words(facts.get("title")) or first_heading(pieces),
        author=_words(facts.get("author") or facts.get("authors")) or None,
        date=stated_date(str(facts.get("date", ""))),
    )


def _drop_non_text(root: Element) -> None:
    """Tables of contents and the arrows back from footnotes go; what was struck out must not read as a claim."""
    for listing in list(root.iter("ul", "ol")):
        links = [link for link in listing.iter("a") if link.get("href", "").startswith("#")]
        if len(links) > 1 and sum(len(tidy(text_of(link))) + 1 for link in links) > 0.9 * len(tidy(text_of(listing))):
            listing.clear(keep_tail=True)
    for element in [*root.iterfind(".//a[@class='footnote-backref']"), *root.iter("s", "del")]:
        element.clear(keep_tail=True)


def _front_matter(text: str) -> tuple[dict[str, object], str]:
    """Its fields and the rest. Text between two rules that is not a set of fields stays in the document."""
    import tomllib

    found = _FRONT_MATTER.match(text[:_LONGEST_FRONT_MATTER])
    if not found:
        return {}, text
    try:
        facts = tomllib.loads(found[2]) if found[1] == "+++" else yaml.load(found[2], yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        # People write "title: Part 1: Basics", which YAML forbids.
        facts = dict(re.findall(r"(?m)^(\w+): +(.+)$", found[2])) or None
    if not isinstance(facts, dict):
        return {}, text
    return {str(name).lower(): value for name, value in facts.items()}, text[found.end() :]


def _words(value: object) -> str:
    names = [
        each.get("name") if isinstance(each, dict) else each for each in (value if isinstance(value, list) else [value])
    ]
    return tidy("; ".join(name for name in names if isinstance(name, str)))
