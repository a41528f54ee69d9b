"""Sets aside what is said of another party, period, row, item or flag, which an entailment model would let pass."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from siftwell.checking.evidence import Evidence, Quote, text_of
from siftwell.checking.literals import FLAG, IDENTIFIER, Literal
from siftwell.checking.sentence import Sentence, marks_of


def pages_about(claim: Sentence, pages: Sequence[Evidence]) -> list[bool]:
    """If titles have some of the claim's names, a page that has none of those is about someone else."""
    titled = claim.particulars & frozenset().union(*(page.title_marks for page in pages))
    titled -= {mark for mark in titled if all(mark in page.marks for page in pages)}
    return [not titled or bool(titled & page.marks) for page in pages]


def quotes_about(claim: Sentence, literals: Sequence[Literal], quotes: Sequence[Quote]) -> list[Quote]:
    """`literals` are the claim's, or those that its pronoun stands for."""
    sections = _of_parallel_sections(claim, _of_named_sections(claim, quotes))
    return _of_named_entries(claim, _of_literals(literals, sections))


def _of_named_sections(claim: Sentence, quotes: Sequence[Quote]) -> list[Quote]:
    """If some headings have a name, year or version of the claim's, another section must have one too."""
    labelled = {quote.section: claim.particulars & quote.frame.marks for quote in quotes} if claim.particulars else {}
    everywhere = frozenset.intersection(*labelled.values()) if labelled else frozenset()
    if not (telling := frozenset().union(*labelled.values()) - everywhere):
        return list(quotes)
    held = dict(labelled)
    for quote in quotes:
        held[quote.section] |= claim.particulars & quote.sentence.marks
    named = [section for section, marks in labelled.items() if marks & telling]
    # A claim may join two sections of one document, each with its own name.
    lacking, documents = claim.particulars.difference(*map(held.__getitem__, named)), {doc_id for doc_id, _ in named}
    kept = {
        section for section, marks in held.items() if marks & telling or (marks & lacking and section[0] in documents)
    }
    return [quote for quote in quotes if quote.section in kept]


def _of_parallel_sections(claim: Sentence, quotes: Sequence[Quote]) -> list[Quote]:
    """A claim that has the whole heading "Fourth quarter of fiscal 2023" is not about "Full year of fiscal 2023"."""
    headings = {quote.passage.headings[-1:] for quote in quotes}
    marks = {heading: marks_of(" ".join(heading), claim.language) for heading in headings}
    named = [own for own in marks.values() if own <= claim.marks]
    rivals = {
        heading
        for heading, other in marks.items()
        if any(
            len(own & other) >= 2 and own - other and other - own and not (other - own) & claim.marks for own in named
        )
    }
    return [quote for quote in quotes if quote.passage.headings[-1:] not in rivals]


def _of_named_entries(claim: Sentence, quotes: Sequence[Quote]) -> list[Quote]:
    """If the claim names rows of a table, or terms of a list, the other rows or terms are left out."""
    kept: list[Quote] = []
    for _, run in groupby(quotes, lambda quote: (quote.section, quote.block.kind)):
        siblings = list(run)
        named = {quote.head for quote in siblings if quote.head and quote.head <= claim.marks}
        named -= {head for head in named if any(head < other for other in named)}  # "net sales" in "total net sales"
        kept += [quote for quote in siblings if not named or not quote.head or quote.head in named]
    return kept


def _of_literals(literals: Sequence[Literal], quotes: Sequence[Quote]) -> list[Quote]:
    """Leave out what is said of other commands, flags or settings, so that no support is stitched from two examples."""
    flags = {flag for literal in literals for part in (literal, *literal.fixed_parts()) for flag in part.flags}
    if not flags and not any(IDENTIFIER.search(literal.text) for literal in literals):
        return list(quotes)
    sections = [list(run) for _, run in groupby(quotes, lambda quote: quote.section)]
    texts = [text_of(section) for section in sections]
    # A command whose arguments were adapted is known by its program and flags.
    wanted = [[literal] if any(map(literal.stands_in, texts)) else literal.fixed_parts() for literal in literals]
    kept: list[Quote] = []
    for section, text in zip(sections, texts, strict=True):
        heading = " ".join(section[0].passage.headings[-1:])
        if IDENTIFIER.search(heading) and not flags and not any(literal.stands_in(heading) for literal in literals):
            kept += [quote for quote in section if any(literal.stands_in(quote.text) for literal in literals)]
        elif not flags:
            kept += section
        elif any(all(part.stands_in(text) for part in parts) for parts in wanted):
            kept += section if flags.intersection(FLAG.findall(heading)) else _about_flags(flags, section, heading)
    return kept


def _about_flags(flags: set[str], section: Sequence[Quote], heading: str) -> Iterator[Quote]:
    """A sentence with no flag of its own leads up to its paragraph's first one, or else goes on about the last one."""
    subject = FLAG.findall(heading)
    for _, run in groupby(section, lambda quote: (quote.passage.start, quote.block)):
        own = {quote: FLAG.findall(quote.text) for quote in run}
        subject = next(filter(None, own.values()), subject)
        for quote, found in own.items():
            subject = found or subject
            if not subject or flags.intersection(subject):
                yield quote
