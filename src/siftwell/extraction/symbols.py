"""Symbol fonts, in which an m shows as µ."""

import re

# Adobe's Symbol encoding, from 0x20 and from 0xA0.
_SYMBOL_LOW = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
_SYMBOL = dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0))
_WINGDINGS = dict.fromkeys(range(0x21, 0x100), "•") | {
    **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), "☐"),
    **dict(zip(b"JKL\x78\xdf\xe0\xe7\xe8\xfb\xfc\xfd\xfe", "☺😐☹☒←→←→✗✓☒☑", strict=True)),
}
_WINGDINGS_2 = dict.fromkeys(range(0x21, 0x100), "•") | dict(zip(b"OPQRSTV*\xa3\x99\x9a", "✗✓☒☑☒☒☒☐☐○○", strict=True))
_PRIVATE = 0xF000  # where Windows keeps a symbol font's characters
_SYMBOL_FONT = re.compile(r"symbol(?:mt|ps|std|neu)?\b|standardsym", re.IGNORECASE)


def symbol_table(font: str) -> dict[int, str]:
    """For `str.translate`: what the characters of a symbol font stand for. Empty for other fonts."""
    if font.lower().startswith("opensymbol"):  # LibreOffice's stand-in for both, whose bullets are those of Wingdings
        return {code + _PRIVATE: "•" if code in b"\x76\xa7\xa8\xd8\xfc" else text for code, text in _SYMBOL.items()}
    wingdings = _WINGDINGS_2 if re.match(r"wingdings\W?2", font, re.IGNORECASE) else _WINGDINGS
    table = _SYMBOL if _SYMBOL_FONT.match(font) else wingdings if font.lower().startswith("wingdings") else {}
    return table | {code + _PRIVATE: character for code, character in table.items()}
