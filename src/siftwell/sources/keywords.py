"""What a question is about, for services that need every word to match, or that take only a short query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from siftwell.sources import framing
from siftwell.text.patterns import deferred
from siftwell.text.stopwords import STOPWORDS

_WORD = r"[\p{L}\p{N}\p{M}_\u200c\u200d]+"
_TOKEN = deferred(
    regex.compile, rf"(?:(?<![\w.])\.(?=\p{{L}}))?{_WORD}(?:(?:::|[-./&@'’]){_WORD})*(?:\+\+|(?<=\p{{L}})#(?!\w))?"
)
_QUOTED = deferred(regex.compile, r"""`[^`]{1,80}`|"[^"]{1,80}"|“[^”]{1,80}”|«[^»]{1,80}»|(?<!\w)'[^']{1,80}'(?!\w)""")
_SENTENCE_END = deferred(
    regex.compile, r"(?<=[?!。？！])\s+|(?<=(?:[^\s.]{3}|\s[\p{Ll}\d]{2})\.)\s+(?=\p{Lu})|\n+|, but "
)
_CLITIC = deferred(regex.compile, r"(?i)['’](?:s|m|d|re|ve|ll)$|^(?:[cdjlmnst]|qu|\w{1,4}ll|un)['’](?=\p{L})")
_IDENTIFIER = deferred(regex.compile, r"[_.:/+#&]|\p{Ll}\p{Lu}|\p{Lu}{2}|\p{L}-?\d|\d\p{L}")
# What is particular to one machine or one moment: no page holds it.
_NOISE = deferred(
    regex.compile,
    r"(?<!\S)['\"(]?(?:[a-zA-Z]:\\|~?/[\w.-]+/|\./)\S*|\b(?:0x)?[\da-f]{12,}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-\S+"
    r"|\b\d{4}-\d\d-\d\dT[\d:.]+Z?|\b\d\d:\d\d:\d\d\S*|\bline \d+|\S{200,}",
)
_ERROR = deferred(
    regex.compile,
    r"\b(?:\w{1,60}(?:Error|Exception|Warning)|[eE]rror(?:\[\w+\]| [A-Z]*\d+)?|ERROR|FATAL|PANIC|fatal|panic)"
    r":(?=\s)|\bSegmentation fault\b",
)
_ERROR_END = deferred(
    regex.compile,
    r"""\n|(?<=[.?!])\s|\s(?:at \S+ ?\(|File "|[A-Z]{4,}(?: \d+)?:|-->|\^|During handling)"""  # the next line of output
    r"|(?<!:)\s(?=(?:Any|Can|Does|How|Is|What|Why) [^.?]{0,200}\?)",  # or the question about it
)
_CHAINED = deferred(regex.compile, r"Traceback \(|Caused by:")
_LONGEST_ERROR = 200
_LONGEST_SENTENCE = 1000
_LONGEST_NAME = 6  # words
_WEAK, _PLAIN, _NAME, _EXACT = range(4)


@dataclass(frozen=True, slots=True)
class Term:
    """A word, or the words of one name, which are kept or left out together."""

    words: tuple[str, ...]
    rank: int


def keyword_queries(text: str, language: str, most: int, names: Sequence[str] = ()) -> list[str]:
    """The subject in at most `most` words, and then in fewer for when that finds nothing. Rare words go last."""
    terms = list({" ".join(term.words).casefold(): term for term in _subject(text, language, tuple(names))}.values())
    # With no word counts at hand, length stands for rarity.
    ranked = sorted(terms, key=lambda term: (term.rank, sum(map(len, term.words))))[::-1]
    kept: list[Term] = []
    for term in ranked:
        if sum(len(held.words) for held in (*kept, term)) <= most or not kept:
            kept.append(term)
    fewer = -(-len(kept) * 3 // 5)
    sizes = dict.fromkeys((len(kept), fewer, min(2, fewer - 1)))
    # One common word out of many is another subject.
    usable = [size for size in sizes if size > 1 or (size == 1 and (len(kept) < 3 or kept[0].rank >= _NAME))]
    return [" ".join(word for term in terms if term in kept[:size] for word in term.words) for size in usable]


def condensed(text: str, characters: int) -> str:
    """For a service that takes sentences. Of a long text, the error message and the question come first."""
    if len(text) <= characters and not _CHAINED.search(text):
        return " ".join(text.split())
    error, sentences = _parts(text)
    asking = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
    kept: list[str] = []
    for part in filter(None, [error, *asking, *(() if error else sentences)]):
        if part not in kept and len(" ".join((*kept, part))) <= characters:
            kept.append(part)
    in_order = [part for part in dict.fromkeys((error, *sentences)) if part in kept]
    return " ".join(in_order) or shortened(" ".join(asking or sentences) or text, characters)


def shortened(text: str, characters: int, words: int | None = None) -> str:
    """Cut at a word's end to fit an API's limit."""
    text = " ".join(text.split()[:words])
    return text if len(text) <= characters else text[: characters + 1].rsplit(" ", 1)[0][:characters]


def _parts(text: str) -> tuple[str, list[str]]:
    """The message of a pasted error, if there is one, and the sentences that a person wrote around it."""
    error = ""
    if found := list(_ERROR.finditer(text)):
        chained = _CHAINED.search(text)
        start = found[-1 if chained else 0]  # a compiler's first error is the cause, and a traceback's last
        ending = _ERROR_END.search(text, start.end())
        end = ending.start() if ending else len(text)
        error = shortened(_NOISE.sub(" ", text[start.start() : end]), _LONGEST_ERROR)
        before = text[: min(found[0].start(), chained.start() if chained else len(text))]
        after = [part for part in _SENTENCE_END.split(text[end:]) if part.rstrip().endswith("?")]
        text = "\n".join((before, *(part for part in after if len(part) <= _LONGEST_ERROR)))
    sentences = (" ".join(_NOISE.sub(" ", part).split()) for part in _SENTENCE_END.split(text))
    return error, [sentence for sentence in sentences if sentence]


@lru_cache(maxsize=16)  # a query goes to many sources
def _subject(text: str, language: str, names: tuple[str, ...]) -> list[Term]:
    error, sentences = _parts(text)
    named = {word.casefold() for name in names for word in _TOKEN.findall(name)}
    parts = [(sentence, _terms(sentence, language, named)) for sentence in sentences]
    if error:
        core = _terms(error, language, named)
    else:
        core = [term for sentence, terms in parts if sentence.endswith(("?", "？")) for term in terms]
    # Around a question that stands by itself, only names add to it: the rest is the asker's story.
    least = _NAME if error or sum(term.rank > _WEAK for term in core) > 2 else _WEAK
    asked = set(() if error else core)
    around = [term for _, terms in parts for term in terms if term.rank >= least or term in asked]
    if error:  # they must not crowd out the message
        around = [Term(term.words, _PLAIN) for term in around[:1]]
    subject = [*around, *(core if error else ())]
    if sum(term.rank > _WEAK for term in subject) > 1:
        subject = [term for term in subject if term.rank > _WEAK]
    return subject or [Term((word.lower(),), _PLAIN) for word in _TOKEN.findall(text)[:20]]  # "To be or not to be"


def _terms(sentence: str, language: str, named: set[str]) -> list[Term]:
    sentence = framing.without_question_phrases(shortened(sentence, _LONGEST_SENTENCE))
    quotes = [quote.span() for quote in _QUOTED.finditer(sentence)]
    tokens = list(_TOKEN.finditer(sentence))
    words = [_CLITIC.sub("", token[0]) for token in tokens]
    stopwords = STOPWORDS.get(language, frozenset()) | framing.question_words(language)
    if sentence.isupper() and len(words) > 3:
        words = [word.lower() for word in words]
    elif sum(word.istitle() and word.lower() in stopwords for word in words[1:]) > 1 and sentence.istitle():
        words = [word.lower() if word.istitle() and word.lower() in stopwords else word for word in words]
    framed = framing.framing_places(words, stopwords) if language == "en" else set()

    terms: list[Term] = []
    joint: object = None  # the quotation that the last word stood in, or else its end
    for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
        quote = next((span for span in quotes if span[0] < token.start() < span[1]), None)
        rank = _EXACT if quote else _rank(words, at, stopwords, named, at in framed)
        if rank is not None:
            word = word.lower() if word in framing.OPERATORS else word
            adjoins = not quote and joint == token.start() - 1
            is_label = rank == _NAME and (len(word) == 1 or (word.isdigit() and len(word) < 4))  # vitamin A, type 2
            joins = joint == quote if quote else adjoins and (is_label or rank == terms[-1].rank == _NAME)
            earlier = terms.pop() if joins and len(terms[-1].words) < _LONGEST_NAME else Term((), rank)
            terms.append(Term((*earlier.words, word), max(rank, earlier.rank)))
        joint = None if rank is None else quote or token.end()
    return terms


def _rank(words: list[str], at: int, stopwords: frozenset[str], named: set[str], is_framing: bool) -> int | None:
    word, plain = words[at], words[at].lower()
    before = words[at - 1] if at else ""
    if before.lower() == "the" and plain in ("us", "who"):
        return _NAME
    if word in framing.OPERATORS or is_framing or regex.fullmatch(r"\w+n['’]t|e\.g|i\.e", plain):
        return None
    if _IDENTIFIER.search(word):
        return _EXACT
    follows_name = at > 1 and before.istitle() and before.lower() not in stopwords
    is_capital = word[0].isupper() and (word != "I" or follows_name)
    if plain in stopwords:
        return _NAME if at and is_capital else None
    if plain in named or word.isdigit() or (is_capital and (at or "".join(words[1:2]).istitle())):
        return _NAME
    return _WEAK if plain in framing.WEAK_WORDS else _PLAIN
