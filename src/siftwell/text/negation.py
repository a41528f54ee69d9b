"""The words that negate, by language."""

import regex

from siftwell.text.patterns import deferred

_WORDS = {
    "en": "not no never none neither nothing nobody cannot without unable lack lacks lacked lacking impossible",
    "it": "non mai nessun nessuno nessuna senza",
    "es": "no nunca ningún ningun ninguno ninguna sin",
    "fr": "pas jamais aucun aucune sans",
    "de": "nicht nie kein keine keinem keinen keiner keines ohne",
    "pt": "não nunca nenhum nenhuma sem",
    "nl": "niet nooit geen zonder",
    "ru": "не нет никогда без",
}
_PARTS = {"zh": "不 没 沒 未 无法", "ja": "ない ません なかった", "ko": "않 없 아니 못"}  # these stand within words
_NO_DENIAL = r"(?!not (?:only|just)|no(?:\.? ?\d| (?:more|less|fewer|later) than))"
_PATTERNS = {
    **{language: rf"\b{_NO_DENIAL}(?:{'|'.join(words.split())})\b" for language, words in _WORDS.items()},
    **{language: "|".join(parts.split()) for language, parts in _PARTS.items()},
}
_PATTERNS["en"] += r"|\bfail(?:s|ed)? to\b|n['’]t\b"
_NEGATION = {language: deferred(regex.compile, pattern, regex.I) for language, pattern in _PATTERNS.items()}

NEGATING_WORDS = frozenset(" ".join((*_WORDS.values(), *_PARTS.values())).split())
"""Of all languages, for a text too short to tell its own."""


def negations_in(text: str, language: str) -> list[tuple[int, int]]:
    pattern = _NEGATION.get(language)
    return [match.span() for match in pattern.finditer(text)] if pattern else []
