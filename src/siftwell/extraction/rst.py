"""reStructuredText, including what Sphinx adds to it."""

import re
from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst

from siftwell.extraction import sphinx
from siftwell.extraction.dates import stated_date
from siftwell.extraction.draft import FIRST_TERM, Draft, Piece, first_heading, row_text, tidy, tidy_code
from siftwell.extraction.outline import settle_terms
from siftwell.records.documents import DEEPEST_SECTION

_UNSHOWN = (
    nodes.comment,
    nodes.system_message,
    nodes.substitution_definition,
    nodes.footnote_reference,
    nodes.label,
    nodes.image,
    nodes.raw,
    nodes.pending,
)


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(rst.Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5  # faults in the markup neither print nor stop it
    settings.syntax_highlight = "none"
    settings.line_length_limit = 1_000_000
    return settings


def read_rst(text: str) -> Draft:
    tree = utils.new_document("text", copy(_settings()))
    sphinx.make_known(text)
    rst.Parser().parse(text, tree)
    facts = {}
    for fields in list(tree.findall(nodes.field_list))[:1]:
        facts = {field[0].astext().lower(): tidy(field[1].astext()) for field in fields.findall(nodes.field)}
    pieces = settle_terms([piece for piece in _pieces(tree, section=0, term=0, in_list=False) if piece.text])
    return Draft(
        pieces,
        title=facts.get("title") or first_heading(pieces),
        author=facts.get("author") or facts.get("authors") or None,
        date=stated_date(facts.get("date", "")),
    )


def _pieces(parent: nodes.Element, section: int, term: int, in_list: bool) -> Iterator[Piece]:
    for node in parent.children:
        if isinstance(node, nodes.system_message):
            # What docutils could not parse, such as a crooked table, is kept as it was typed.
            for source in node.findall(nodes.literal_block) if node["level"] >= 3 else ():
                yield Piece("code", tidy_code(source.astext()), term)
        elif not isinstance(node, nodes.Element) or isinstance(node, (*_UNSHOWN, nodes.target)):
            continue
        elif isinstance(node, nodes.title) and isinstance(parent, nodes.section):
            yield Piece("heading", _text(node), min(section, DEEPEST_SECTION), next(iter(parent["ids"]), None))
        elif isinstance(node, (nodes.term, nodes.option_group)):
            yield Piece("heading", _text(node), term)
        elif isinstance(node, (nodes.literal_block, nodes.doctest_block, nodes.math_block)):
            yield Piece("code", tidy_code(node.astext()), term)
        elif isinstance(node, nodes.row):
            yield Piece("row", row_text([_text(cell) for cell in node.children]), term)
        elif isinstance(node, nodes.field):
            yield Piece("item", f"{_text(node[0])}: {_text(node[1])}", term)
        elif isinstance(node, nodes.TextElement):
            yield Piece("item" if in_list else "paragraph", _text(node), term)
        elif isinstance(node, (nodes.definition_list_item, nodes.option_list_item)):
            yield from _pieces(node, section, max(term + 1, FIRST_TERM), False)
        elif "contents" not in node["classes"]:
            deeper = section + isinstance(node, nodes.section)
            yield from _pieces(node, deeper, term, in_list or isinstance(node, nodes.list_item))


def _text(node: nodes.Node) -> str:
    return tidy("".join(_strings(node, substitute=True)))


def _strings(node: nodes.Node, substitute: bool) -> Iterator[str]:
    if isinstance(node, nodes.option_group):
        yield node.astext()
    elif isinstance(node, nodes.substitution_reference) and substitute and node.document:
        # One level only: substitutions that nest could grow without bound.
        meaning = node.document.substitution_defs.get(node["refname"], node)
        yield "".join(part for child in meaning.children for part in _strings(child, substitute=False))[:500]
    elif isinstance(node, nodes.Text):
        yield node.astext()
    elif isinstance(node, nodes.problematic):
        yield re.sub(r"^:[\w:.+-]+:`(.*)`$", r"\1", node.astext(), flags=re.DOTALL)
    elif not isinstance(node, _UNSHOWN):
        for child in node.children:
            yield from _strings(child, substitute)
        if not isinstance(node, nodes.Inline):
            yield " "
