"""A capable model's check of sentences, in a call that has seen nothing but them and their passages.

It must copy out the words that decide each. A program then checks what a program can: that those words are there, and
that figures, sums and commands agree.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import regex
from pydantic import BaseModel
from rapidfuzz.fuzz import partial_ratio_alignment

from siftwell.assisted import instructions
from siftwell.assisted.annotating import Annotator, Checked, Quote, whole_of
from siftwell.assisted.markup import Sentence
from siftwell.checking.grounding import absent_commands, check_figures
from siftwell.errors import ModelError
from siftwell.llm.model import LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.records.documents import Passage
from siftwell.text.safe import one_line

_SENTENCES_A_CALL = 24
_TOKENS_A_SENTENCE = 220
_NEARLY = 92  # percent: a copy may differ in its quotation marks or its spaces
_ELLIPSIS = regex.compile(r"\s*(?:\[?…\]?|\[?\.\.\.\]?|\n)\s*")
# A model that confirms this confirms anything.
_CONTROL_PASSAGE = {"id": "P0", "from": "Harbour museum", "text": "The museum opened in 1974, and its café in 1990."}
_CONTROL = {"n": 0, "sentence": "The museum opened in 1990.", "cites": ["P0"]}


class _Finding(BaseModel):
    n: int
    quotes: list[str] = []
    verdict: Literal["stated", "follows", "contradicted", "unsupported"]
    why: str = ""
    sums: list[str] = []
    over: Literal["", "rows", "documents"] = ""


class _Findings(BaseModel):
    sentences: list[_Finding]


async def reviewed(sentences: Sequence[Sentence], model: LanguageModel, annotator: Annotator) -> list[Checked | None]:
    """None for a sentence that the model passed over. Raises `ModelError`."""
    batches = [sentences[at : at + _SENTENCES_A_CALL] for at in range(0, len(sentences), _SENTENCES_A_CALL)]
    replies = await asyncio.gather(*(_findings(batch, model, annotator) for batch in batches), return_exceptions=True)
    findings: list[_Finding | None] = []
    for reply in replies:
        if isinstance(reply, BaseException):
            raise reply
        findings += reply
    # An opening may give a result whose arithmetic follows further down.
    sums = [*annotator.book.calculations, *(written for finding in findings if finding for written in finding.sums[:8])]
    examples = [sentence.claim for sentence in sentences if sentence.kind == "code"]
    return [
        replace(_held_to_its_words(sentence, finding, sums, examples, annotator), judged_by=model.name)
        if finding
        else None
        for sentence, finding in zip(sentences, findings, strict=True)
    ]


def _located(words: str, passages: Sequence[Passage]) -> Quote | None:
    """Where these words stand, in the source's own characters."""
    words = words.strip().strip('"“”`|').strip()
    if not any(map(str.isalnum, words)):
        return None
    pattern = regex.compile(r"\s+".join(map(regex.escape, words.split())))
    for passage in passages:
        if found := pattern.search(passage.text):
            return Quote(passage, found.start(), found[0])
    for passage in passages:
        near = partial_ratio_alignment(words, passage.text, score_cutoff=_NEARLY)
        text = passage.text[near.dest_start : near.dest_end] if near and len(words) <= len(passage.text) + 10 else ""
        if near and text.strip() and regex.findall(r"\d+", text) == regex.findall(r"\d+", words):
            return Quote(passage, near.dest_start + len(text) - len(text.lstrip()), text.strip())
    return None


async def _findings(batch: Sequence[Sentence], model: LanguageModel, annotator: Annotator) -> list[_Finding | None]:
    book, shown = annotator.book, set()
    records: list[dict[str, object]] = [{**_CONTROL, "passages": [_CONTROL_PASSAGE]}]
    for number, sentence in enumerate(batch, 1):
        cited = annotator.evidence_for(sentence)
        is_apart = number == 1 or batch[number - 2].claim != sentence.context
        record = {
            "n": number,
            "after": sentence.context[-200:] * is_apart,
            "sentence": sentence.claim,
            "cites": list(map(book.id_of, cited)),
            "passages": [book.record(passage) for passage in cited if passage not in shown],
        }
        shown.update(cited)
        records.append({name: value for name, value in record.items() if value})
    task = {"question": " ".join(annotator.asked[-3:])[-2000:]}
    prompt = Prompt(instructions.REVIEW, task, tuple(records), 200 + _TOKENS_A_SENTENCE * len(batch))
    answer = await model.ask(prompt, _Findings)
    found = {finding.n: finding for finding in answer.reply.sentences if finding.n < answer.records_seen}
    if 0 in found and found[0].verdict in ("stated", "follows"):
        raise ModelError("it confirmed a sentence that is known to be false")
    return [found.get(number) for number in range(1, len(batch) + 1)]


def _held_to_its_words(
    sentence: Sentence, finding: _Finding, sums: Sequence[str], examples: Sequence[str], annotator: Annotator
) -> Checked:
    """`examples` are the report's own blocks of code, whose placeholders its prose may name."""
    cited, basis = annotator.evidence_for(sentence), sentence.marks.basis
    quotes = tuple(dict.fromkeys(quote for words in finding.quotes for quote in quotes_of(words, cited)))
    quotes += tuple(whole_of(passage) for passage in cited if annotator.is_a_query(passage) and not quotes)
    doubted = Checked(sentence, "unsupported", basis, quotes or tuple(map(whole_of, cited)), over=finding.over)
    if finding.verdict in ("contradicted", "unsupported"):
        why = one_line(annotator.without_unread_addresses(finding.why))[:200] or "the passages do not say so"
        is_struck = finding.verdict == "contradicted" and bool(quotes)
        return replace(doubted, verdict="contradicted" if is_struck else "unsupported", doubt=why)
    if not quotes:
        return replace(doubted, doubt="no words of the passages that it cites were found to say so")
    # A conclusion rests on the report's other sentences too.
    grounds = list(annotator.seen) if finding.verdict == "follows" or basis == "derived" else cited
    given = [*annotator.asked, *annotator.dates_of(cited)]
    figures = check_figures(sentence.claim, cited, given, sums, annotator.language)
    if figures.absent:
        claim = _without_years(sentence.claim, annotator.dates_of(cited))
        figures = check_figures(claim, grounds, given, sums, annotator.language)
    # An adapted command has its language's own words around what the source names: SELECT, sudo.
    names = absent_commands(
        sentence.claim, list(annotator.seen), given if sentence.kind == "code" else [*given, *examples]
    )
    names = [name for name in names if not (name.isalpha() and finding.verdict == "follows")]
    # No arithmetic gives a count of rows or items. That is the reviewer's to make.
    countable = sum(block.kind in ("row", "item") for passage in cited for block in passage.blocks)
    counts = set(map(str, range(countable + 1))) if finding.verdict == "follows" else set()
    faults = [
        *figures.wrong_sums,
        *(f'the source does not have "{figure}"' for figure in figures.absent if figure not in counts),
        *(f"the source does not have `{name}`" for name in names),
        *filter(None, [finding.over and annotator.left_out(cited, finding.over)]),
    ]
    if faults:
        return replace(doubted, doubt=faults[0])
    if finding.verdict == "stated" and not figures.workings:
        return Checked(sentence, "supported", "stated", quotes)
    is_calculated = bool(figures.workings) or any(map(annotator.is_a_query, cited))
    return Checked(sentence, "partial", "derived", quotes, calculated=is_calculated, over=finding.over)


def _without_years(claim: str, dates: Sequence[str]) -> str:
    """A page of 2025 writes "Oct. 1" for October 1, 2025."""
    for year in {date[:4] for date in dates}:
        claim = regex.sub(rf"(?<=\p{{L}}\.? \d\d?|\b\d\d? \p{{L}}+|\p{{Lu}}\p{{Ll}}+),? {year}\b", "", claim)
    return claim


def quotes_of(words: str, passages: Sequence[Passage]) -> list[Quote]:
    """A copy that leaves something out, or spans two passages, is found part by part."""
    whole = _located(words, passages)
    parts = (_located(part, passages) for part in _ELLIPSIS.split(words) if len(part) > 8)
    return [whole] if whole else list(filter(None, parts))
