"""Documents in a form that is easy to compare."""

from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages


def read(text, name="page.html", **options):
    return extract(text.encode() if isinstance(text, str) else text, url=name, **options)


def blocks(document):
    return [(block.kind, document.text[block.start : block.end]) for block in document.blocks]


def places(document):
    return [(passage.headings, passage.anchor, passage.text) for passage in split_passages(document)]
