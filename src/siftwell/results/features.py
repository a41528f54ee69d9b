"""What a web result shows of its page, cut into words, and the ways to read its title."""

import re
from dataclasses import dataclass

from siftwell.records.results import Hit
from siftwell.results.text_diff import Tokenized, is_decisive, tokenize
from siftwell.results.urls import host_of
from siftwell.text.patterns import deferred

_COMPARED_CHARACTERS = 600
_LONGEST_SITE_NAME = 5  # content words
_LEAST_OVERLAP = 0.5
_SEPARATOR = deferred(
    re.compile, r"\s+(?:[-–—·•»:]|::|--)\s+|\s*[|｜]\s*|(?<=[\u3400-\u9fff])[-_—]+(?=[\u3400-\u9fff])"
)
_CUT = deferred(re.compile, r"(?:\.{3}|…)\s*$")
_FILE_LABEL = deferred(re.compile, r"^(?:\[(?:PDF|DOC|HTML|PPT)\]|\(PDF\))\s*", re.I)
_DATE_LABEL = deferred(
    re.compile, r"^(?:\w{3,9}\.? \d\d?, \d{4}|\d\d? \w{3,9}\.? \d{4}|\d+ \w+ ago|[\d. /-]{8,13})\s*(?:[—–·-]|\.{3})\s"
)


@dataclass(frozen=True, slots=True)
class TitleVariant:
    """A title, whole or without a part that may be the site's name."""

    text: Tokenized
    cut: bool  # the engine shortened it
    set_aside: Tokenized | None = None
    names_the_site: bool = False  # what was set aside is in the host's name


class HitFeatures:
    __slots__ = ("_shortest_title", "content", "host", "snippet", "title", "title_variants")

    def __init__(self, hit: Hit) -> None:
        self.host = host_of(hit.url).removeprefix("www.")
        self.title_variants = _title_variants(_FILE_LABEL.sub("", hit.title[:_COMPARED_CHARACTERS]), self.host)
        self.title = self.title_variants[0].text
        self.snippet = tokenize(_DATE_LABEL.sub("", hit.snippet[:_COMPARED_CHARACTERS]))
        self.content = self.title.content | self.snippet.content
        self._shortest_title = min(len(variant.text.content) for variant in self.title_variants)

    def overlaps(self, other: "HitFeatures") -> bool:
        """A cheap test before a comparison: much of the shorter title, or snippet, is in the other."""
        titles = len(self.title.content & other.title.content)
        snippets = len(self.snippet.content & other.snippet.content)
        return titles >= _LEAST_OVERLAP * min(self._shortest_title, other._shortest_title) > 0 or (
            snippets >= _LEAST_OVERLAP * min(len(self.snippet.content), len(other.snippet.content)) > 0
        )

    def site_words(self) -> frozenset[str]:
        """The words of the title that may stand on every page of the site."""
        named = (variant.set_aside for variant in self.title_variants if variant.names_the_site)
        in_host = frozenset(word for word in self.title.content if len(word) > 2 and word in self.host)
        return in_host.union(*(name.content for name in named if name))


def _title_variants(title: str, host: str) -> list[TitleVariant]:
    title_variants = [TitleVariant(tokenize(title), bool(_CUT.search(title)))]
    breaks = list(_SEPARATOR.finditer(title))
    splits = [(title[: at.start()], title[at.end() :], True) for at in breaks[:-3:-1]]
    splits += [(title[at.end() :], title[: at.start()], False) for at in breaks[:1]]
    for kept, aside, is_suffix in splits:
        name = tokenize(aside)
        if name.size > _LONGEST_SITE_NAME:
            continue
        names_the_site = _is_in_host(name, host)
        if names_the_site or (is_suffix and not any(map(is_decisive, name.content))):
            text = tokenize(kept)
            if text.content:
                title_variants.append(TitleVariant(text, bool(_CUT.search(kept)), name, names_the_site))
    return title_variants


def _is_in_host(name: Tokenized, host: str) -> bool:
    labels = [label for label in host.replace("-", "").split(".")[:-1] if len(label) > 2]
    initials = "".join(token[0] for token in name.tokens)
    spellings = ("".join(name.tokens), initials, *name.content)
    return any(word == label or (len(word) > 3 and word in label) for word in spellings for label in labels)
