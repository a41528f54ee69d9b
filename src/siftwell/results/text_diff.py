"""Whether two short texts say the same, or only look alike."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import OSA, Indel

from siftwell.text.negation import NEGATING_WORDS
from siftwell.text.patterns import deferred
from siftwell.text.stopwords import STOPWORDS

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # kana, Han and Hangul: a character is a token
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff\u0e31-\u0e4e"  # vowel signs, which \w leaves out
_TOKEN = deferred(re.compile, rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+(?:\+\+|#)?")
_UNSPACED_CHARACTER = deferred(re.compile, f"[{_UNSPACED}]")
_HAN = deferred(re.compile, "[\u3400-\u9fff]")
_CONTRACTED_NOT = deferred(re.compile, r"(?i)(?:n['’]t|(?<=\bcan)not)\b")
_TWO_LETTERS = deferred(re.compile, "[a-z]/[a-z]")
_THOUSANDS = deferred(re.compile, r"(?<=\d),(?=\d{3}(?!\d))")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A headline also denies by a noun, a verb or a prefix.
_NEGATIONS = NEGATING_WORDS | _set(
    "nor anti false fake denies denied fails failed against debunked myth hoax 无 無 非 否 勿 안 불 미 아"
)
_NUMBER_WORDS = _set(
    """zero one two three four five six seven eight nine ten eleven twelve twenty thirty hundred thousand million
    billion trillion first second third fourth fifth ii iii iv vi vii viii ix
    一 二 两 三 四 五 六 七 八 九 十 百 千 万 亿"""
)
_POLAR = _set(
    """rise rises rose rising fall falls fell falling up down increase increases increased decrease decreases decreased
    raise raises raised cut cuts lower lowers higher more less gain gains win wins won lose loses lost loss profit
    best worst good bad better worse approve approves approved reject rejects rejected enable disable before after
    buy sell open close pros cons min max minimum maximum import export upload download add remove start stop reduces
    reduced men women 涨 跌 升 降 增 减 胜 败 증 감 상 하 락 흑 적 찬 반 승 패 성 실"""
)
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "non", "de", "anti")
_PARTICLES = _set("的 了 是 在 和 与 은 는 이 가 을 를 의 에 와 과 도 の は が を に")
_FUNCTION_WORDS = (
    frozenset().union(*(STOPWORDS[language] for language in ("en", "it", "es", "fr", "de", "pt")))
    - _NEGATIONS
    - _POLAR
    - {"c", "d", "l", "o", "y", "uno", "due"}
) | _PARTICLES


@dataclass(frozen=True, slots=True)
class Tokenized:
    tokens: tuple[str, ...]  # in lower case
    content: frozenset[str]
    names: frozenset[str]  # the content words that are never written in lower case

    @property
    def is_title_case(self) -> bool:
        """Then its capitals do not show which words are names."""
        return len(self.names) > 0.75 * sum(map(str.islower, self.content))

    @property
    def size(self) -> float:
        """In content words. Two unspaced characters say about as much as one."""
        return size_of(self.content)


def tokenize(text: str) -> Tokenized:
    text = _THOUSANDS.sub("", _CONTRACTED_NOT.sub(" not", unicodedata.normalize("NFKC", text)))
    written = _TOKEN.findall(text)
    tokens = tuple(map(str.lower, written))
    distinct = frozenset(tokens)
    names = distinct.difference(written)
    initials = {token for token in names if len(token) == 1} - {"a", "i", "s"}  # vitamin D
    content = distinct - _FUNCTION_WORDS | initials
    return Tokenized(tokens, content, names & content)


def size_of(tokens: frozenset[str]) -> float:
    letters = "".join(tokens)
    return len(tokens) if letters.isascii() else len(tokens) - len(_UNSPACED_CHARACTER.findall(letters)) / 2


def is_number(token: str) -> bool:
    return token[0].isdigit() or token in _NUMBER_WORDS


def is_decisive(token: str) -> bool:
    return is_number(token) or token in _NEGATIONS


def similarity(first: tuple[str, ...], second: tuple[str, ...]) -> float:
    """The share of their characters that both have in the same order."""
    return Indel.normalized_similarity(" ".join(first), " ".join(second))


@dataclass(frozen=True, slots=True)
class Edit:
    """A stretch where two texts part, without the words that both use somewhere, or spell a little differently."""

    first: frozenset[str]
    second: frozenset[str]
    swaps_names: bool
    at_start: bool
    at_end: bool
    at_the_edge: bool  # one text merely starts earlier or goes on longer

    @property
    def tokens(self) -> frozenset[str]:
        return self.first | self.second

    @property
    def replaces(self) -> bool:
        return bool(self.first and self.second)

    @property
    def unspaced(self) -> bool:
        return any(map(_UNSPACED_CHARACTER.match, self.tokens))

    @property
    def may_be_a_verb(self) -> bool:
        """What ends a Korean or Japanese headline mostly is."""
        return self.at_end and not any(map(_HAN.match, self.tokens))

    @property
    def is_decisive(self) -> bool:
        """Another name or number, a negation, or the opposite word."""
        if self.swaps_names or not self.tokens.isdisjoint(_NEGATIONS):
            return True
        if any(map(is_number, self.first)) and any(map(is_number, self.second)):
            return True
        if self.first & _POLAR and self.second & _POLAR:
            return True
        pairs = ((self.first, self.second), (self.second, self.first))
        return any(prefix + word in other for one, other in pairs for word in one for prefix in _NEGATING_PREFIXES)


def edits(
    first: Tokenized, second: Tokenized, first_end: int | None = None, second_end: int | None = None
) -> list[Edit]:
    """Where the texts part, looking no further than the given numbers of tokens."""
    ours, theirs = first.tokens[:first_end], second.tokens[:second_end]
    found = []
    for equal, run in groupby(Indel.opcodes(ours, theirs), key=lambda step: step.tag == "equal"):
        if equal:
            continue
        steps = list(run)
        left = ours[steps[0].src_start : steps[-1].src_end]
        right = theirs[steps[0].dest_start : steps[-1].dest_end]
        if "".join(left) == "".join(right) and not left[0][0].isdigit():  # e-mail and email
            continue
        lost, gained = _own(left, first, right, second), _own(right, second, left, first)
        at_start = steps[0].src_start == steps[0].dest_start == 0
        at_end = steps[-1].src_end == len(ours) and steps[-1].dest_end == len(theirs)
        # A lone `No` in front is part of the sentence; more words come from the sentence before.
        negates = at_start and len(left + right) == 1 and not _NEGATIONS.isdisjoint(left + right)
        if _TWO_LETTERS.fullmatch(f"{' '.join(left)}/{' '.join(right)}"):  # plan A and plan B
            found.append(Edit(frozenset(left), frozenset(right), True, at_start, at_end, at_the_edge=False))
        elif lost or gained:
            swaps_names = bool(lost & first.names and gained & second.names)
            at_the_edge = (at_start or at_end) and not (left and right) and not negates
            found.append(Edit(lost, gained, swaps_names, at_start, at_end, at_the_edge))
    return found


def trade_places(first: Tokenized, second: Tokenized) -> bool:
    """As in `London to Paris` and `Paris to London`, but not with `and` or `vs` between them."""
    if len(first.tokens) != len(second.tokens) or first.content != second.content:
        return False
    moved = [at for at, pair in enumerate(zip(first.tokens, second.tokens, strict=True)) if pair[0] != pair[1]]
    return len(moved) == 2 and bool(set(first.tokens[moved[0] + 1 : moved[1]]) - {"and", "or", "vs", "versus"})


def _own(tokens: tuple[str, ...], text: Tokenized, opposite: tuple[str, ...], other: Tokenized) -> frozenset[str]:
    """Words may move. Numbers and negations, and names that take each other's place, may not."""
    swapped = any(token in other.names for token in opposite)
    return frozenset(
        token
        for token in tokens
        if token in text.content
        and (
            is_decisive(token)
            or (
                (token not in other.content or (swapped and token in text.names))
                and not any(_is_respelling(token, word, token in text.names) for word in opposite)
            )
        )
    )


def _is_respelling(word: str, other: str, may_be_a_name: bool) -> bool:
    short, long = sorted((word, other), key=len)
    if len(short) < 3:
        return False
    if long.startswith(short) and long[len(short) :] in ("", "s", "es", "d", "ed", "ing"):
        return True
    return len(short) >= (9 if may_be_a_name else 5) and word[0] == other[0] and OSA.distance(word, other) == 1
