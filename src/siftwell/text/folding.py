"""Names and words made comparable, whatever their case, accents and punctuation."""

import re
import unicodedata

_ACCENT = re.compile(r"[\u0300-\u036f]")  # the marks of Hindi, Thai or Japanese are parts of their letters
_WORD = r"[\p{L}\p{N}\p{M}]+[+#]*"  # C, C++ and C# are three names


def without_accents(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))


def fold_name(name: str) -> str:
    """`Saint-Étienne` as `saint etienne`. Indexes store hashes of this, so a change needs a new index format."""
    name = without_accents(name).casefold()
    words = name.split()
    if "".join(words).isalnum():
        return " ".join(words)
    import regex  # slow to import

    return " ".join(regex.findall(_WORD, name))
