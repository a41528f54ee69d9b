"""Markdown and MDX, with the anchors that GitHub gives to headings."""

import html
import re
from collections import Counter

import regex
from markdown_it.token import Token

from siftwell.extraction import dialects, logseq
from siftwell.extraction.clutter import remove_hidden
from siftwell.extraction.dom import LINE, read_pieces
from siftwell.extraction.draft import Draft, Piece, tidy, title_heading
from siftwell.extraction.front_matter import add_properties, split_front_matter
from siftwell.extraction.neighbours import Place
from siftwell.extraction.outline import settle_terms
from siftwell.extraction.tree import Element, parse, text_of

_LOCATED = {"heading_open", "paragraph_open", "list_item_open", "tr_open", "dt_open", "dd_open", "fence", "code_block"}
_OWN_ID = re.compile(r" ?\{ ?#([\w.:-]+) ?\}$")
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_MAY_STAND_OPEN = {*"br col dd dt hr img input li p source td th tr wbr".split()}  # noqa: SIM905
_HTML_TAGS = {
    *_MAY_STAND_OPEN,
    *"""a abbr article aside audio b big blockquote button caption center cite code colgroup del details div dl em
    figcaption figure font footer h1 h2 h3 h4 h5 h6 header i iframe ins kbd label main mark math nav ol picture pre q s
    samp script section small span strike strong style sub summary sup svg table tbody tfoot thead tt u ul var
    video""".split(),  # noqa: SIM905
}
_FOREIGN = re.compile(r"(?i)<(?:svg|math|html|form|object)\b")  # these bring tags of their own
_CODE = r"(?P<code>^[ \t]*(?P<fence>`{3,}+|~{3,}+).*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)"
_MDX = re.compile(
    _CODE
    + r"""|^(?:import\ [^\n]*["'{]|export\ (?:const|let|var|function|default|\{))[^\n]*(?:\n[^\n]+)*
    |\{/\*.{0,5000}?\*/\}
    |(?P<tag></?[A-Z][\w.]*(?:\s(?:[^<>{}"]|"[^"]*"|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}){0,2000}+)?/?>)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_SHOWN_PROPERTY = re.compile(r"""\b(?:label|title|summary|caption)=(?:"([^"]+)"|'([^']+)')""")
_IMPORTS_COMPONENTS = re.compile(r"""(?m)^import .* from ["']@(?:theme|site)/""")


def read_markdown(text: str, is_mdx: bool = False, place: Place | None = None) -> Draft:
    properties, body = split_front_matter(text)
    first_line, notes = 1 + text.count("\n", 0, len(text) - len(body)), list[str]()
    if logseq.is_logseq(body):
        own, body, notes = logseq.plain_markdown(body, place)
        properties |= own
    is_mdx = is_mdx or ("\nimport " in f"\n{body}" and bool(_IMPORTS_COMPONENTS.search(body)))
    # Taking out JSX moves the lines.
    draft = markdown_draft(body, is_mdx, None if is_mdx else first_line)
    draft.notes += notes
    add_properties(draft, properties)
    return draft


def read_mdx(text: str) -> Draft:
    return read_markdown(text, is_mdx=True)


def markdown_draft(text: str, is_mdx: bool = False, first_line: int | None = None) -> Draft:
    parser = dialects.parser(is_mdx)
    env: dict[str, object] = {}
    tokens = parser.parse(_MDX.sub(_without_jsx, text) if is_mdx else text, env)
    _keep_words_in_brackets(tokens, {name.lower() for slash, name in _TAG.findall(text) if slash})
    for token in tokens:
        if first_line and token.map and token.type in _LOCATED:
            token.attrs[LINE] = first_line + token.map[0] + (token.type == "fence")
    root = parse(parser.renderer.render(tokens, parser.options, env))
    _drop_non_text(root)
    pieces = settle_terms(read_pieces(root, has_lines=bool(first_line)))
    _name_headings(pieces)
    draft = Draft(pieces, title=title_heading(pieces))
    if any(token.level >= dialects.MOST_NESTING - 1 for token in tokens):
        draft.notes.append("its lists or quotations nest too deeply, and text may be missing from there on")
    return draft


def _without_jsx(found: re.Match[str]) -> str:
    """Of a component, the reader sees its children and its label."""
    if found["code"]:
        return found[0]
    shown = _SHOWN_PROPERTY.search(found["tag"] or "")
    return f"\n\n{(shown[1] or shown[2]).rstrip(':')}: " if shown else ""


def _keep_words_in_brackets(tokens: list[Token], closed: set[str]) -> None:
    """In notes, <name>, List<String> and "a <script> tag" are words, though CommonMark takes them for tags."""

    def is_tag(tag: re.Match[str], closed: set[str]) -> bool:
        name = tag[2].lower()
        has_attributes = name == "a" and tag.string[tag.end() : tag.end() + 1].isspace()
        return name in _HTML_TAGS and (name in closed or name in _MAY_STAND_OPEN or has_attributes)

    for token in tokens:
        if token.type == "html_block" and not _FOREIGN.search(token.content):
            token.content = _TAG.sub(
                lambda tag: tag[0] if is_tag(tag, closed) or tag[2].lower() in closed else html.escape(tag[0]),
                token.content,
            )
        tags = [(child, _TAG.match(child.content)) for child in token.children or () if child.type == "html_inline"]
        if tags and not _FOREIGN.search(token.content):
            # What hides its content must end in the same paragraph.
            ended = {tag[2].lower() for _, tag in tags if tag and tag[1]} - {"script", "style"}
            ended |= closed & {"div", "details", "summary", "ul", "ol", "table", "span", "center", "b", "strong"}
            for child, tag in tags:
                if tag and not is_tag(tag, ended):
                    child.type = "text"


def _name_headings(pieces: list[Piece]) -> None:
    taken: Counter[str] = Counter()
    for piece in pieces:
        if piece.kind == "heading" and (own := _OWN_ID.search(piece.text)):
            piece.text, piece.anchor = piece.text[: own.start()], own[1]
        elif piece.kind == "heading" and piece.level <= 6 and not piece.anchor:
            slug = regex.sub(r"[^\w\- ]", "", piece.text.lower()).replace(" ", "-")
            piece.anchor = (f"{slug}-{taken[slug]}" if taken[slug] else slug) or None
            taken[slug] += 1


def _drop_non_text(root: Element) -> None:
    """Tables of contents with their labels, the arrows back from footnotes, and what is hidden."""
    for listing in list(root.iter("ul", "ol")):
        links = [link for link in listing.iter("a") if link.get("href", "").startswith("#")]
        if len(links) > 1 and sum(len(tidy(text_of(link))) + 1 for link in links) > 0.9 * len(tidy(text_of(listing))):
            listing.clear(keep_tail=True)
            label = listing.getprevious()
            if label is not None and label.tag == "p" and re.fullmatch(r"(?:\w+ ?){1,3}:?", tidy(text_of(label))[:60]):
                label.clear(keep_tail=True)
    for element in root.findall(".//a[@class='footnote-backref']"):
        element.clear(keep_tail=True)
    remove_hidden(root)
