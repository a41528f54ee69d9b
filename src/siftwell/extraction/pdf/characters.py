"""From what a font calls its glyphs to the characters that a reader sees, in the order in which they are read."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters

from siftwell.extraction.symbols import symbol_table

UNKNOWN = "\ufffd"

_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # without the digits
RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]")
_OTHER_LETTER = f"[^\\W\\d{_RIGHT_TO_LEFT}]"
_LEFT_TO_RIGHT_RUN = re.compile(
    rf"(?:\d+[.,:/-])*\d*{_OTHER_LETTER}(?:[^{_RIGHT_TO_LEFT}]*[^\W{_RIGHT_TO_LEFT}])?|[$€£₪]?\d+(?:[.,:/٫٬^-]\d+)*%?"
)
_RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}](?:[\\W\\d{_RIGHT_TO_LEFT}]*[{_RIGHT_TO_LEFT}])?")
_SHAPED = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ff]+")  # forms of plain letters

_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=[\w.%])[(\[](?=[\s.,:;،؛]|$)")
_MIRRORED = str.maketrans("()[]", ")(][")

_FIXED_WIDTH = re.compile(r"mono(?!type)|courier|consol|menlo|monl|cm(?:sl|i)?tt|sftt|xtt|typewriter|code", re.I)
_BOLD = re.compile(r"bold|black|heavy|demi|cmb(?:x|\d)|sf[bs]x|-medi\b|-medii|[-.]bd?\b", re.IGNORECASE)
_FORCE_BOLD = 1 << 18
_ITALIC = re.compile(r"ital|oblique|-it\b|cm(?:ti|sl)\d|sf(?:ti|sl)\d", re.IGNORECASE)
_PICTORIAL = re.compile(r"dings|dingbat|awesome|icons|marvosym|sorts|pi(?:std|font)|bullets", re.IGNORECASE)
_SUBSET = re.compile(r"^[A-Z]{6}\+")
_NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
_USUAL = {0xAD: "-", 0xF0B7: "•", 0xF0A7: "•", 0x0D: "", 0x0A: " "}  # a soft hyphen that is drawn is a hyphen
# TeX's bitmap fonts have no names, for themselves or their glyphs.
_TEX_BITMAP = dict(enumerate(("ff", "fi", "fl", "ffi", "ffl"), 0x1B)) | {
    0x0B: "ff",
    0x0C: "fi",
    0x0E: "ffi",
    0x10: "“",
    0x11: "”",
    0x15: "–",
    0x16: "—",
    0x88: "•",
}
# Nor do its mathematical fonts name these, or the fonts of currency signs, so PDFium takes them for letters and digits.
_MISNAMED = {
    family: dict(zip(map(ord, codes), meanings, strict=True))
    for family, codes, meanings in (
        (r"cmb?sy|lmmathsymbols", "0123689bcdefghijkp", "′∞∈∋\u0338∀∃⌊⌋⌈⌉{}⟨⟩|‖√"),
        (r"cmmi|lmmathitalic", "`@\x0f\"'", "ℓ∂ϵεφ"),
        (r"cmex|lmmathext", "PXQYRZpqrshino\x00\x01\x10\x11\x12\x13\x14\x15\x1a\x1b", "∑∑∏∏∫∫√√√√[]{}()()()[]{}"),
        (r"itf.?rupee", ascii_letters + "`", "₹" * 53),
        (r".*rupee", "`", "₹"),
        (r"euro(?:sans|serif|mono|sign)|.*eurosym|fey[mb][rlo]\d", "eE", "€€"),
        (r"advmacmthsy|advp4c4e74", "þ¼ðÞ½", "+=()["),  # in journals
        (r"msam\d", "\x02\x03\x04X", "☒☐■✓"),
    )
}
_NEGATED = re.compile("\u0338 ?(.)")  # TeX strikes a relation through before it draws it
_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˚¸¯˙˝", "\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327\u0304\u0307\u030b", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}]) ?([A-Za-zı])")
_TEX_GRAVE = re.compile(r"(?<=[A-Za-z])`([aeiouı])")
_ODD = re.compile("[\x00-\x1f\x7f-\x9f\xad\ud800-\uf8ff`]")
_UNREAD = re.compile(f"[{_RIGHT_TO_LEFT}\u0338\u2f00-\u2fd5\ufb00-\ufb06\U0001d400-\U0001d7ff{''.join(_ACCENTS)}]")


@dataclass(frozen=True, slots=True)
class Font:
    is_bold: bool
    is_code: bool
    is_italic: bool
    table: dict[int, str]
    is_symbolic: bool = False
    is_pictorial: bool = False  # its letters stand for pictures

    def decode(self, text: str) -> str:
        if not (self.is_symbolic or _ODD.search(text)):
            return text
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(self.table)
        text = _NO_CHARACTER.sub(UNKNOWN, text)
        return text if self.is_code else _TEX_GRAVE.sub(lambda found: _composed(found[1], "\u0300"), text)


def is_plain(text: str) -> bool:
    """Whether it reads the same in any font that is not a symbol font."""
    return not _ODD.search(text)


def is_in_reading_order(text: str) -> bool:
    return text.isascii() or not _UNREAD.search(text)


@lru_cache(maxsize=512)
def font_named(name: str, flags: int) -> Font:
    name = _SUBSET.sub("", name)
    # PDFium has already mapped those of a symbol font's characters that the file names properly.
    symbols = {code: text for code, text in symbol_table(name).items() if code > 0xFF or chr(code).isalpha()}
    symbols.pop(ord("µ"), None)
    symbols = symbols or next((table for family, table in _MISNAMED.items() if re.match(family, name, re.I)), {})
    return Font(
        bool(_BOLD.search(name) or flags & _FORCE_BOLD),
        bool(_FIXED_WIDTH.search(name)),
        bool(_ITALIC.search(name)),
        _USUAL | (symbols if name else _TEX_BITMAP),
        is_symbolic=bool(symbols),
        is_pictorial=not symbols and bool(_PICTORIAL.search(name)),
    )


def _accented(found: re.Match[str]) -> str:
    if found[1] == "´" and found[2] in "stdml":
        return found[0]  # typed for an apostrophe
    letter = _composed(found[2], _ACCENTS[found[1]])
    return letter if len(letter) == 1 else found[0]


def _composed(letter: str, accent: str) -> str:
    return unicodedata.normalize("NFC", letter.replace("ı", "i") + accent)


def in_reading_order(text: str, is_right_to_left: bool) -> str:
    """Text that is given as it stands from left to right, on a page that is read in the one direction or the other.

    Accents are joined to their letters, and ligatures are parted.
    """
    if not is_right_to_left and is_in_reading_order(text):
        return text
    letters = [letter for letter in text if letter.isalpha()] if RIGHT_TO_LEFT.search(text) else []
    turned = [bool(RIGHT_TO_LEFT.match(letter)) for letter in letters]
    # A line that has one kind of letter at both ends, and mostly that kind, goes that way on any page.
    if turned and (turned[0] if turned[0] == turned[-1] == (sum(turned) > len(turned) / 2) else is_right_to_left):
        text = _turned(text)
    elif is_right_to_left and len(text) < 6 and text[:1] in ".)" and text[1:].isdigit():
        text = text[1:] + text[0]  # a list's number
    else:
        text = _RIGHT_TO_LEFT_RUN.sub(lambda found: _turned(found[0]), text)
    text = _NEGATED.sub(lambda found: _composed(found[1], "\u0338"), _LOOSE_ACCENT.sub(_accented, text))
    return _SHAPED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _turned(text: str) -> str:
    """Reversed, but for the numbers and Latin words in it."""
    text = _LEFT_TO_RIGHT_RUN.sub(lambda found: found[0][::-1], text)[::-1]
    # Makers differ on whether a bracket is named for its shape or for its meaning.
    return _BACKWARD_BRACKET.sub(lambda found: found[0].translate(_MIRRORED), text)
