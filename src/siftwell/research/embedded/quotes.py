"""The pieces of a passage that can be quoted, and how much around one is needed for it to stand alone."""

import re
from dataclasses import dataclass, replace

from siftwell.records.documents import Block, BlockKind, Passage
from siftwell.text.sentences import sentence_spans

_LONGEST_ITEM = 400  # characters; a longer list item is quoted by the sentence
_LONGEST_BLOCK = 1500
_MOST_ITEMS = 8

_PERSON = re.compile(r"(?:[^,]{0,60}, )?(?:He|She|His|Her|he|she|his|her|Egli|Ella|Lui|Lei)\b|[他她]|그는|그녀")
_LEANING = re.compile(
    r"""(?:(?:However|Also|Thus|Therefore|Hence|But|And|So|Then|Similarly|Furthermore|Note\ that),?\ )?
    (?: (?:Instead|Otherwise|Conversely)\b(?!\ of)
    | (?i:it|its)\b(?!\ (?:is|can\ be|may\ be)\ (?:\w+\ ){1,3}(?:to|that)\b)
    | (?i:they|their|these|those|such|the\ latter|the\ former)\b | That\b(?!\ is,)
    | (?i:this)\b(?!\ (?:module|page|section|chapter|document|article|paper|study|function|method|class|routine
        |interface|command|pragma|parameter|option|setting)\b)
    | (?:In|For|Because\ of|To\ \w+)\ (?:this|that|these|those|such|either|other\ words)\b
    | (?:because|which|where|and|or|but|then|will|would)\s
    | (?:Ess[oaie]|Quest[oaie]|Ciò|Tal[ei])\b
    | 它|这|该|其|이것|그것|이는
    )""",
    re.VERBOSE,
)
_POINTER = re.compile(
    r"""\(?(?:See|For\ (?:more|further|details)|Refer\ to|Click|Vedere)\b | 参见
    | (?:This|The\ (?:next|following))\ (?:section|chapter|document|article|page)s?\ (?:de|dis|ex|covers|will|shows)
    | (?:Table|Figure|Section)\ [\d.]+\ (?:shows|lists|describes)
    | .{0,100}\ (?:is|are)\ (?:described|detailed|discussed|explained|listed|shown)\ (?:in|below|later)\b.{0,40}$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Piece:
    """A sentence, or a whole list item, table row or block of code."""

    passage: Passage
    start: int
    end: int
    kind: BlockKind
    place: int  # among the passage's pieces
    opens_block: bool
    precedes_code: bool = False

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def labelled_text(self) -> str:
        return f"{self.passage.label}: {self.text}" if self.passage.label else self.text

    @property
    def leans(self) -> bool:
        """Whether it starts by pointing back."""
        return self.kind != "code" and bool(_LEANING.match(self.text) or _PERSON.match(self.text))

    @property
    def announces(self) -> bool:
        """Whether it is complete only with the list or code after it."""
        runs_on = self.precedes_code and not self.text.endswith((".", "!", "?", "。", ")"))
        return self.kind != "code" and (runs_on or self.text.endswith((":", "：")))

    @property
    def says_little(self) -> bool:
        """A cross-reference, a question, a caption or a scrap."""
        text = self.text
        is_scrap = (
            len(text.encode()) < 25
            or (self.kind == "row" and len(text) < 40)
            or (self.kind == "paragraph" and len(text) < 60 and text[-1].isalnum())
        )
        return (
            (is_scrap and not self.announces)
            or text.startswith(("...", "…"))
            or text.endswith(("?", "？"))
            or bool(_POINTER.match(text))
        )


def pieces_of(passage: Passage, language: str) -> list[Piece]:
    pieces: list[Piece] = []
    for block in passage.blocks or (Block("paragraph", 0, len(passage.text)),):
        text = passage.text[block.start : block.end]
        if block.kind == "heading" or not text.strip():
            continue
        whole = block.kind in ("code", "row") or (block.kind == "item" and len(text) <= _LONGEST_ITEM)
        for at, (start, end) in enumerate([(0, len(text))] if whole else sentence_spans(text, language)):
            if end - start <= _LONGEST_BLOCK:
                kind = block.kind if whole else "paragraph"
                pieces.append(Piece(passage, block.start + start, block.start + end, kind, len(pieces), at == 0))
    before_code = {piece.place - 1 for piece in pieces if piece.kind == "code"}
    return [replace(piece, precedes_code=piece.place in before_code) for piece in pieces]


def standing_alone(piece: Piece, pieces: list[Piece]) -> list[Piece]:
    """The piece with what it leans on before it, and what it announces after it. `pieces` are its passage's."""
    chosen = [piece]
    while chosen[0].place and len(chosen) < 3:
        first, previous = chosen[0], pieces[chosen[0].place - 1]
        if first.leans and _PERSON.match(first.text):
            # "He" is the person whom the nearest sentence names, or the one whom the page is about.
            chosen.insert(0, _introduction(first, pieces) or previous)
        elif (first.leans and previous.kind != "code") or (first.kind != "paragraph" and previous.announces):
            chosen.insert(0, previous)
        else:
            break
    if piece.announces:
        following = pieces[piece.place + 1 : piece.place + 1 + _MOST_ITEMS]
        for after in following:
            if after.kind != following[0].kind or (after.kind in ("paragraph", "code") and after is not following[0]):
                break
            chosen.append(after)
    return chosen


def clarity(run: list[Piece]) -> float:
    """1 for pieces that read well by themselves; less if they start or end in mid-thought."""
    first, last = run[0], run[-1]
    faults = (
        first.leans,
        first.kind == "code",
        last.announces,
        all(piece.says_little or piece.kind == "code" or len(piece.text) < 15 for piece in run),
    )
    return 0.4 ** sum(faults)


def _introduction(piece: Piece, pieces: list[Piece]) -> Piece | None:
    """The opening sentence of a page about a person, if it introduces the one in the title."""
    passage = piece.passage
    title_words = set(re.findall(r"\w{3,}", passage.title))
    opening = pieces[0].text[:80]
    return pieces[0] if not passage.headings and any(word in opening for word in title_words) else None
