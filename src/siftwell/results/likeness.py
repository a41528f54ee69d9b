"""Whether two web results are one page, or one article, going by their titles and snippets."""

import re
from dataclasses import dataclass

from rapidfuzz.distance import LCSseq

from siftwell.records.results import Hit
from siftwell.results.urls import host_of
from siftwell.results.wording import (
    Edit,
    Likeness,
    Wording,
    edits,
    is_decisive,
    is_number,
    similarity,
    size_of,
    wording,
)

_COMPARED_CHARACTERS = 600
_SEPARATOR = re.compile(r"\s+(?:[-–—·•»:]|::|--)\s+|\s*[|｜]\s*|(?<=[\u3400-\u9fff])[-_—]+(?=[\u3400-\u9fff])")
_CUT = re.compile(r"\s*(?:\.{3}|…)\s*$")
_FILE_LABEL = re.compile(r"^(?:\[(?:PDF|DOC|HTML|PPT)\]|\(PDF\))\s*", re.I)
_DATE_LABEL = re.compile(
    r"^(?:\w{3,9}\.? \d\d?, \d{4}|\d\d? \w{3,9}\.? \d{4}|\d+ \w+ ago|[\d. /-]{8,13})\s*(?:[—–·-]|\.{3})\s"
)
_GENERIC = wording(
    """home homepage page welcome index untitled document official site website web main default about contact login
    log sign search results error found 404 403 access denied forbidden moment loading redirecting privacy policy terms
    service use conditions faq frequently asked questions news blog latest new getting started introduction overview
    documentation docs release notes table contents online free not attention required
    홈 메인 페이지 로그인 공지사항 首页 主页 官网 登录 欢迎"""
).content
_DISTINCTIVE = 3  # content words that a title needs to speak for its page alone
_LONG_TITLE = 5  # from here on, one reworded word leaves a title the same
_SHORTEST_SNIPPET = 4
_LONGEST_SITE_NAME = 5


@dataclass(frozen=True, slots=True)
class _Title:
    """One reading of a title: whole, or without a part that may be the site's name."""

    text: Wording
    cut: bool  # the engine shortened it
    set_aside: Wording | None = None
    names_the_site: bool = False  # what was set aside is in the host's name


class Card:
    """What a hit shows of its page."""

    __slots__ = ("content", "host", "snippet", "titles")

    def __init__(self, hit: Hit) -> None:
        self.host = host_of(hit.url).removeprefix("www.")
        self.titles = _readings(_FILE_LABEL.sub("", hit.title[:_COMPARED_CHARACTERS]), self.host)
        snippet = _DATE_LABEL.sub("", hit.snippet[:_COMPARED_CHARACTERS])
        self.snippet = wording(snippet)
        self.content = self.title.content | self.snippet.content

    @property
    def title(self) -> Wording:
        return self.titles[0].text


def _readings(title: str, host: str) -> list[_Title]:
    readings = [_Title(wording(title), bool(_CUT.search(title)))]
    breaks = list(_SEPARATOR.finditer(title))
    splits = [(title[: at.start()], title[at.end() :], True) for at in breaks[:-3:-1]]
    splits += [(title[at.end() :], title[: at.start()], False) for at in breaks[:1]]
    for kept, aside, is_suffix in splits:
        text, name = wording(kept), wording(aside)
        names_the_site = _is_in_host(name, host)
        may_be_a_site = is_suffix and name.size <= _LONGEST_SITE_NAME and not any(map(is_decisive, name.content))
        if text.content and (names_the_site or may_be_a_site):
            readings.append(_Title(text, bool(_CUT.search(kept)), name, names_the_site))
    return readings


def _is_in_host(name: Wording, host: str) -> bool:
    if not name.tokens or name.size > _LONGEST_SITE_NAME:
        return False
    labels = host.replace("-", "").split(".")
    spellings = ("".join(name.tokens), "".join(token[0] for token in name.tokens), *name.content)
    return any(
        spelling == label or (len(spelling) > 3 and spelling in label)
        for spelling in spellings
        for label in labels[:-1]
        if len(label) > 2
    )


class Judge:
    """Two results are one if their titles or their snippets are the same, and neither shows them to differ."""

    def __init__(self, query: str, title_similarity: float, snippet_similarity: float) -> None:
        self._expected = _GENERIC | wording(query).content  # every result may have these words
        self._title_similarity = title_similarity
        self._snippet_similarity = snippet_similarity

    def why_one(self, first: Card, second: Card) -> str | None:
        titles, title_share, shared = self._titles(first, second)
        if titles is Likeness.DIFFERENT:
            return None
        snippets, snippet_share = self._snippets(first, second)
        if snippets is Likeness.DIFFERENT:
            return None
        if titles is Likeness.SAME and self._speaks_for_the_page(shared, first, second):
            return f"title {title_share:.0%} alike"
        if snippets is Likeness.SAME and (titles is Likeness.SAME or not self._is_boilerplate(first, second)):
            return f"snippet {snippet_share:.0%} alike"
        return None

    def differ(self, first: Card, second: Card) -> bool:
        return Likeness.DIFFERENT in (self._titles(first, second)[0], self._snippets(first, second)[0])

    def _speaks_for_the_page(self, shared: frozenset[str], first: Card, second: Card) -> bool:
        """A short title, or one that only repeats the query, heads many pages: then the snippets must agree too."""
        size, own = size_of(shared - _GENERIC), size_of(shared - self._expected)
        if size >= _DISTINCTIVE and (own >= 1 or size > _DISTINCTIVE):
            return True
        ours, theirs = (card.snippet.content - self._expected - shared for card in (first, second))
        common = size_of(ours & theirs)
        return size > 0 and common >= 3 and common >= 0.5 * min(size_of(ours), size_of(theirs))

    def _is_boilerplate(self, first: Card, second: Card) -> bool:
        """One site often gives all its pages one description."""
        if first.host != second.host or not (first.title.content and second.title.content):
            return False
        return any(
            (card.titles[-1].text.content - self._expected).isdisjoint(card.snippet.content) for card in (first, second)
        )

    def _titles(self, first: Card, second: Card) -> tuple[Likeness, float, frozenset[str]]:
        verdict = Likeness.UNRELATED
        for ours in first.titles:
            for theirs in second.titles:
                likeness, share = self._title_pair(ours, theirs, first, second)
                if likeness is Likeness.SAME:
                    shared = ours.text.content & theirs.text.content
                    if not _may_be_site_names(ours, theirs, first, second, shared):
                        verdict = Likeness.DIFFERENT if first.host == second.host else verdict
                        continue
                    return likeness, share, shared - _site_words(first) - _site_words(second)
                if likeness is Likeness.DIFFERENT:
                    verdict = likeness
        return verdict, 0.0, frozenset()

    def _title_pair(self, ours: _Title, theirs: _Title, first: Card, second: Card) -> tuple[Likeness, float]:
        left, right = ours.text.tokens, theirs.text.tokens
        if not left or not right:
            return Likeness.UNRELATED, 0.0
        if left == right:
            return Likeness.SAME, 1.0
        if (ours.cut and _opens(right, left)) or (theirs.cut and _opens(left, right)):
            return Likeness.SAME, 1.0
        if ours.cut and len(left) < len(right):
            right = right[: len(left)]
        elif theirs.cut and len(right) < len(left):
            left = left[: len(right)]
        if LCSseq.normalized_similarity(left, right) < 0.5:
            return Likeness.UNRELATED, 0.0
        long = size_of(ours.text.content & theirs.text.content) >= _LONG_TITLE
        reworded = False
        for edit in edits(ours.text, theirs.text, (len(left), len(right))):
            named = not edit.tokens.isdisjoint(ours.text.names | theirs.text.names)
            if edit.turns_the_sense or (any(map(is_number, edit.first)) and any(map(is_number, edit.second))):
                return Likeness.DIFFERENT, 0.0
            if edit.replaces and (
                (edit.first & ours.text.names and edit.second & theirs.text.names)
                or (edit.unspaced and not edit.at_end)
                or _changes_the_subject(edit, first.snippet, second.snippet, first, second)
            ):
                return Likeness.DIFFERENT, 0.0
            reworded |= named or any(map(is_number, edit.tokens)) or (edit.replaces and not long)
        share = similarity(left, right)
        return (Likeness.SAME if share >= self._title_similarity and not reworded else Likeness.UNRELATED), share

    def _snippets(self, first: Card, second: Card) -> tuple[Likeness, float]:
        ours, theirs = first.snippet, second.snippet
        if min(len(ours.tokens), len(theirs.tokens)) < _SHORTEST_SNIPPET:
            return Likeness.UNRELATED, 0.0
        common = LCSseq.similarity(ours.tokens, theirs.tokens)
        shorter = min(len(ours.tokens), len(theirs.tokens))
        if common < 0.5 * shorter:
            return Likeness.UNRELATED, 0.0
        share = similarity(ours.tokens, theirs.tokens)
        if common >= shorter - 1 and min(ours.size, theirs.size) >= 2 * _SHORTEST_SNIPPET:
            share = max(share, common / shorter)  # one is an extract of the other
        if share < self._snippet_similarity:
            return Likeness.UNRELATED, 0.0
        for edit in edits(ours, theirs):
            if (edit.at_start or edit.at_end) and not edit.replaces:
                continue  # engines cut snippets at different places
            if (
                edit.turns_the_sense
                or (any(map(is_number, edit.first)) and any(map(is_number, edit.second)))
                or (edit.first & ours.names and edit.second & theirs.names)
                or (edit.replaces and edit.unspaced and edit.at_start)
                or (edit.replaces and _changes_the_subject(edit, first.title, second.title, first, second))
            ):
                return Likeness.DIFFERENT, 0.0
        distinctive = size_of((ours.content & theirs.content) - _GENERIC) >= _SHORTEST_SNIPPET
        return (Likeness.SAME if distinctive else Likeness.UNRELATED), share


def _opens(whole: tuple[str, ...], start: tuple[str, ...]) -> bool:
    """Whether `start` is `whole` cut short, perhaps within a word."""
    last = len(start) - 1
    return len(whole) > last and whole[:last] == start[:last] and whole[last].startswith(start[last])


def _changes_the_subject(
    edit: Edit, our_other_field: Wording, their_other_field: Wording, first: Card, second: Card
) -> bool:
    """Words that each result repeats, and the other never uses, are what the two are about."""
    return bool((edit.first & our_other_field.content) - second.content) and bool(
        (edit.second & their_other_field.content) - first.content
    )


def _may_be_site_names(ours: _Title, theirs: _Title, first: Card, second: Card, shared: frozenset[str]) -> bool:
    """Two different endings are as likely to be editions, as in `Setup - Linux` and `Setup - Windows`."""
    if ours.set_aside is None or theirs.set_aside is None or ours.set_aside.tokens == theirs.set_aside.tokens:
        return True
    if ours.names_the_site or theirs.names_the_site:
        return True
    return first.host != second.host and size_of(shared) >= _LONG_TITLE


def _site_words(card: Card) -> frozenset[str]:
    suffix = card.titles[1] if len(card.titles) > 1 else None
    return suffix.set_aside.content if suffix and suffix.set_aside and suffix.names_the_site else frozenset()
