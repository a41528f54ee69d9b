"""From documents to what the index takes of them. This is most of the work, so it runs in other processes."""

import struct
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.documents import extract, from_text
from siftwell.extraction.formats import CODE, format_named
from siftwell.extraction.passages import split_passages
from siftwell.extraction.reading import NotTextError, unpacked
from siftwell.extraction.unwanted import MINIFIED, is_generated, unwanted_name
from siftwell.index.analysis import body_of, document_language, label_of, plain_name, prepared
from siftwell.index.entries import hashed, pack_passages, pack_rest
from siftwell.records.documents import Document, Passage

_PACK_ROW = struct.Struct("<3q").pack  # as `catalog.ROW`


class PartDraft(NamedTuple):
    passages: list[tuple[str, str, str, bytes, bytes | None]]  # as `KeywordWriter.add` takes them
    rows: bytes
    languages: Counter[str]
    notes: tuple[str, ...] = ()  # what its reader could not take
    left_out: str | None = None  # why it has no passages


def draft_file(
    data: bytes, url: str, doc_id: str, is_named: bool = False, content_type: str | None = None
) -> PartDraft:
    """A file that the user named, alone or by a glob, is read whatever it holds."""
    name = doc_id.rpartition("/")[2]
    is_screened = format_named(name) is CODE and not (is_named or content_type) and not unwanted_name(name)
    if is_screened and is_generated(unpacked(data)):
        return _draft([])._replace(left_out=MINIFIED)
    try:
        document = extract(data, url=url, doc_id=doc_id, content_type=content_type)
    except NotTextError:
        if is_named or "." in name:
            raise
        return _draft([])._replace(left_out="it is not text")
    return _draft([document])._replace(notes=document.notes) if document.confidence >= LOW_CONFIDENCE else _draft([])


def draft_records(records: Iterable[tuple[str, str, str]]) -> PartDraft:
    return _draft(from_text(text, doc_id=doc_id, url="", title=title) for doc_id, title, text in records)


def searched_texts(document: Document, passages: Iterable[Passage], language: str) -> list[tuple[str, str]]:
    """Each passage's label and body, as the keyword index takes them."""
    title = plain_name(document.title)
    names = [name for name in document.names if plain_name(name) != title]
    return [
        (prepared(label_of(passage, names), language), prepared(body_of(passage), language)) for passage in passages
    ]


def _draft(documents: Iterable[Document]) -> PartDraft:
    fields, rows = [], []
    languages: Counter[str] = Counter()
    for document in documents:
        passages = split_passages(document)
        language = document_language(document.text)
        key, name = hashed(document.doc_id), hashed(plain_name(document.title))
        searched = searched_texts(document, passages, language)
        for passage, packed, (label, text) in zip(passages, pack_passages(document, passages), searched, strict=True):
            rest = pack_rest(document, passages) if passage is passages[-1] else None
            fields.append((document.doc_id, label, text, packed, rest))
            rows.append(_PACK_ROW(hashed(passage.labelled_text), key, name))
            languages[language] += 1
            name = 0
    return PartDraft(fields, b"".join(rows), languages)
