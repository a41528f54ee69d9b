"""The documents that a question is put to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from siftwell.errors import InputError
from siftwell.piles.intent import Intent, intent_of, named_among
from siftwell.records.request import Request
from siftwell.research.question import without_framing
from siftwell.toolbox.records import GIVEN_WHOLE, ListedDocument
from siftwell.toolbox.toolbox import Toolbox

MOST_DOCUMENTS = 5000

_AGGREGATE = re.compile(r"(?i)\b(?:total|sum|altogether|combined|average|mean|most|least|\w{3,}est)\b")
_SAMPLE, _SAMPLED = 12, 20_000  # documents; characters
_SLOW_TO_OPEN = 2_000_000  # characters


@dataclass(frozen=True)
class Pile:
    intent: Intent
    documents: Sequence[ListedDocument]
    is_all: bool = True  # so that a file which cannot be read is missing from it


async def pile_for(request: Request, toolbox: Toolbox, *, has_a_model: bool) -> Pile | None:
    """None if the question is one for the ordinary loop."""
    question, is_chosen = without_framing(request.question), request.mode == "each"
    listing = await toolbox.documents(limit=_SAMPLE)
    if listing.total > MOST_DOCUMENTS or not listing.total:
        if not is_chosen:
            return None
        raise InputError(
            f"--mode each asks from 1 to {MOST_DOCUMENTS:,} documents of your own, and there are {listing.total:,}. "
            "Name them with --in, and narrow them with --include."
        )
    documents = (await toolbox.documents(limit=MOST_DOCUMENTS)).documents
    is_seen_whole = has_a_model and sum(listed.entry.characters for listed in documents) <= GIVEN_WHOLE
    if is_seen_whole and not is_chosen and _AGGREGATE.search(question):  # a table would not add them up
        return None
    samples = [await _sampled(listed, toolbox) for listed in documents[:: -(-len(documents) // _SAMPLE)]]
    if intent := intent_of(question, samples, len(documents)):
        return None if has_a_model and not (intent.asked or is_chosen) else Pile(intent, documents)
    if named := named_among(question, [f"{listed.name} {listed.entry.title}" for listed in documents]):
        return Pile(named[0], [documents[at] for at in named[1]], is_all=False)
    return Pile(Intent(question), documents) if is_chosen else None


async def _sampled(listed: ListedDocument, toolbox: Toolbox) -> str:
    """A line of names, then how the text begins."""
    names, text = [listed.name, listed.entry.title], ""
    if listed.entry.characters < _SLOW_TO_OPEN:
        document = (await toolbox.document(listed.entry.doc_id)).document
        names, text = [*document.url.split("/")[-2:], *document.names, document.title], document.text[:_SAMPLED]
    return f"{' '.join(names).replace('_', ' ')}\n{text}"
