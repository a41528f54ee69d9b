"""How rare a word is in its language at large, from the lists of the wordfreq package."""

import gzip
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

_LIST_NAMES = {"no": "nb", "hr": "sh", "sr": "sh", "tl": "fil"}
_COMMONEST, _RAREST = 300, 600  # in centibels below 1: once in a thousand words, and once in a million


def rarity(word: str, language: str = "en") -> float:
    """From 0, for one word in a thousand or more, to 1, for one in a million or fewer, and for what is no word."""
    return _rarities(language).get(word.casefold(), 1.0)


def is_known(word: str, language: str = "en") -> bool:
    """Whether the word is in everyday use, so that it is no typing slip."""
    return rarity(word, language) < 1


@lru_cache(4)
def _rarities(language: str) -> dict[str, float]:
    """Importing wordfreq takes ten times as long as reading one of its lists: a header, then the words by centibel."""
    import msgpack

    package = find_spec("wordfreq")
    assert package and package.origin
    file = Path(package.origin).with_name("data") / f"small_{_LIST_NAMES.get(language, language)}.msgpack.gz"
    if not file.is_file():  # what such a language borrows is mostly English
        return _rarities("en")
    _, *bands = msgpack.unpackb(gzip.decompress(file.read_bytes()))
    rarities: dict[str, float] = {}
    for centibels, band in enumerate(bands):
        rarities |= dict.fromkeys(band, max(0, centibels - _COMMONEST) / (_RAREST - _COMMONEST))
    return rarities
