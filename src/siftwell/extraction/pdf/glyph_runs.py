"""Glyphs into runs: stretches that share a style and a baseline."""

import ctypes
import re
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from siftwell.extraction.pdf.calls import pointer, returned, written
from siftwell.extraction.pdf.characters import UNKNOWN, Font, font_named, is_plain
from siftwell.extraction.pdf.clipping import EVERYWHERE, Windows
from siftwell.extraction.pdf.drawings import Boxes
from siftwell.extraction.pdf.glyphs import SLIGHT_GAP, Glyphs, Indices, Mask
from siftwell.extraction.pdf.layout import Box, Span
from siftwell.extraction.pdf.signs import sign_shown

_WIDE_GAP = 0.5  # of a glyph's height: wider than most spaces
_STRIKE_HEIGHTS = 0.15, 0.5  # above the baseline, in type sizes. An underline is at or below it, whatever the font
_STRIKE_OVERHANG = 0.6  # in type sizes: a line that runs on further is a table's or a drawing's
_CUT_GAP = 0.2  # in type sizes: parts a word that its cell cuts from the next cell's
_OVERLAP = 0.2  # of a glyph's height: more than kerning
_LEVEL = 0.1  # radians
_SIGN_CODE = re.compile("[!-~\xa1-\xff\ue000-\uf8ff]")
_SPACE_AFTER_HANGUL = re.compile(" (?<=[가-힣] ) *(?:[\r\n]|$)")


class Runs:
    """Each attribute has a value for each run."""

    def __init__(
        self,
        glyphs: Glyphs,
        chars: pdfium.PdfTextPage,
        view: pdfium.PdfMatrix,
        windows: Windows,
        is_struck: Mask | None = None,
    ) -> None:
        self._glyphs, self._chars = glyphs, chars
        handle = pointer(chars.raw)
        left, top, right, bottom = glyphs.boxes.T
        is_struck = np.zeros(len(left), bool) if is_struck is None else is_struck
        first, self._fonts, modes, colours, self.is_clipped, limits = _starts(glyphs, handle, windows, is_struck)
        self._first, self._last = first, np.append(first[1:], len(left)) - 1
        self.lengths = self._last - first + 1
        self.left, self.right = np.minimum.reduceat(left, first), np.maximum.reduceat(right, first)
        self._index = index = glyphs.index[first].tolist()
        x, y = written("FPDFText_GetCharOrigin", handle, index, "f8", 2).T
        self.baseline = view.b * x + view.d * y + view.f
        nominal = np.array(returned("FPDFText_GetFontSize", ctypes.c_double, repeat(handle), index))
        a, b, c, d = written("FPDFText_GetMatrix", handle, index, "f4", 4, is_struct=True).T * nominal
        self.angle = np.arctan2(view.b * a + view.d * b, view.a * a + view.c * b)
        # Many makers set every font at size 1 and scale it; bitmap fonts have no size but that of their glyphs.
        size = np.abs(a * d - b * c) / np.maximum(np.hypot(a, b), 1e-9)
        tall = np.maximum.reduceat(bottom - top, first)
        self.size = np.maximum(np.where(size < tall / 5, tall, size), 0.5).round(1)
        if limits is not None:
            cut = np.maximum(self.left, limits - _CUT_GAP * self.size)
            self.right = np.where(limits < self.right, cut, self.right)
        is_filled = modes == raw.FPDF_TEXTRENDERMODE_FILL
        self.is_invisible = (modes == raw.FPDF_TEXTRENDERMODE_INVISIBLE) | (is_filled & (colours[:, 3] == 0))
        self.is_white = is_filled & (colours[:, :3].min(axis=1) > 250)
        self._is_outlined = modes == raw.FPDF_TEXTRENDERMODE_FILL_STROKE  # bold, in a font that has none
        self.is_struck = is_struck[first]

    def struck_glyphs(self, rules: Boxes) -> Mask | None:
        """Those with a line through their small letters that begins and ends with them. None if there are none."""
        rules = rules[rules[:, 2] - rules[:, 0] > rules[:, 3] - rules[:, 1]]
        if not len(rules):
            return None
        levels = (rules[:, 1] + rules[:, 3]) / 2
        order = levels.argsort()
        firsts, lasts = levels[order].searchsorted([self.baseline - up * self.size for up in _STRIKE_HEIGHTS[::-1]])
        crossed: dict[int, list[int]] = {}
        lefts, rights = rules[order, 0].tolist(), rules[order, 2].tolist()
        for run in ((lasts > firsts) & (np.abs(self.angle) < _LEVEL)).nonzero()[0].tolist():
            start, end = self.left.item(run), self.right.item(run)
            for at in range(firsts[run], lasts[run]):
                if lefts[at] < end and start < rights[at]:
                    crossed.setdefault(at, []).append(run)
        if not crossed:
            return None
        left, _, right, _ = self._glyphs.boxes.T
        is_struck = np.zeros(len(left), bool)
        for at, runs in crossed.items():
            start, end = lefts[at], rights[at]
            near = np.concatenate([np.arange(self._first[run], self._last[run] + 1) for run in runs])
            middles = (left[near] + right[near]) / 2
            if len(near := near[(start < middles) & (middles < end)]):
                overhang = max(left[near].min() - start, end - right[near].max())
                is_struck[near] |= overhang < _STRIKE_OVERHANG * self.size[runs].max()
        return is_struck if is_struck.any() else None

    def close_up(self) -> None:
        """Stretch runs over the struck ones beside them, or the holes would pass for the gaps of a table."""
        is_next = (np.abs(np.diff(self.baseline)) < 1) & (np.abs(self.left[1:] - self.right[:-1]) < self.size[1:])
        for first, end in np.flatnonzero(np.diff(self.is_struck, prepend=False, append=False)).reshape(-1, 2):
            line_ends = first + np.flatnonzero(~is_next[first : end - 1])  # where the struck runs go on below
            is_preceded = first > 0 and is_next[first - 1]
            if is_preceded:
                self.right[first - 1] += self.right[line_ends[0] if len(line_ends) else end - 1] - self.left[first]
            if end < len(self.left) and is_next[end - 1] and (len(line_ends) or not is_preceded):
                self.left[end] = self.left[line_ends[-1] + 1 if len(line_ends) else first]

    def _font(self, at: int) -> Font:
        name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        raw.FPDFText_GetFontInfo(self._chars, self._index[at], name, len(name), flags)
        return font_named(name.value.decode("latin-1"), flags.value)

    def spans(self, chosen: Mask) -> list[Span]:
        glyphs, first = self._glyphs, self._first[chosen]
        addresses = self._fonts[chosen].tolist()
        samples = dict(zip(addresses, chosen.nonzero()[0].tolist(), strict=True))
        known = {address: self._font(at) for address, at in samples.items()}
        fonts = [known[address] for address in addresses]
        text = glyphs.text.replace("\x02", "-").replace("\ufffe", "-")  # PDFium's marks for one that ends a line
        ends = (glyphs.at[self._last[chosen]] + 1).tolist()
        if not text.isascii() and _SPACE_AFTER_HANGUL.search(
            text
        ):  # only that space tells the end of a word from a break within one
            ends = [end + bool(_SPACE_AFTER_HANGUL.match(text, end)) for end in ends]
        drawn = texts = [text[start:end] for start, end in zip(glyphs.at[first].tolist(), ends, strict=True)]
        if any(font.is_symbolic for font in known.values()) or not is_plain("".join(texts)):
            texts = list(map(Font.decode, fonts, texts))
        worded = set(self._fonts[self.lengths > 1].tolist())
        if apart := {at for at, font in known.items() if font.is_pictorial or not (at in worded or font.is_symbolic)}:
            texts = _with_signs(drawn, texts, addresses, {address: known[address] for address in apart})
        spans = map(
            Span,
            texts,
            *(values[chosen].tolist() for values in (self.left, self.right, self.baseline, self.size)),
            range(len(texts)),
            [
                font.is_bold or is_outlined
                for font, is_outlined in zip(fonts, self._is_outlined[chosen].tolist(), strict=True)
            ],
            [font.is_code for font in fonts],
            glyphs.is_spaced[first].tolist(),
            [font.is_italic for font in fonts],
        )
        return [span for span in spans if span.text]

    def sideways(self, chosen: Mask) -> list[str]:
        """Each unbroken stretch of the chosen runs, as it was drawn."""
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2).tolist()
        text, at = self._glyphs.text, self._glyphs.at
        return [self._font(a).decode(text[at[self._first[a]] : at[self._last[b - 1]] + 1]) for a, b in edges]


def _with_signs(drawn: list[str], texts: list[str], addresses: list[int], fonts: dict[int, Font]) -> list[str]:
    """The `texts`, with what truly shows in these fonts, which hold pictures or never set a word."""
    signs = {}
    for address, codes in {
        (address, codes) for address, codes in zip(addresses, drawn, strict=True) if address in fonts
    }:
        if _SIGN_CODE.search(codes):
            signs[address, codes] = "".join([_shown(address, fonts[address], character) for character in codes])
    return list(map(signs.get, zip(addresses, drawn, strict=True), texts))


def _shown(address: int, font: Font, character: str) -> str:
    named = font.decode(character)
    is_open = named in (character, UNKNOWN) and (font.is_pictorial or not character.isalnum())
    if not (is_open and _SIGN_CODE.match(character)):
        return named
    return sign_shown(address, character, font.is_pictorial or named == UNKNOWN) or (
        UNKNOWN if font.is_pictorial else named
    )


def _starts(glyphs: Glyphs, handle: Any, windows: Windows, is_struck: Mask) -> tuple[Indices, Any, Any, Any, Mask, Any]:
    """For each run: its first glyph, font, render mode and colour, whether it is clipped away, and where it is cut."""
    _, top, _, bottom = glyphs.boxes.T
    gaps = glyphs.gaps[1:]
    has_blank = glyphs.at[1:] - glyphs.at[:-1] > 1
    bare_gaps = np.where(has_blank, 0, gaps)
    # PDFium misses some of the gaps that stand for spaces. A row of them is a word that is spaced out.
    is_apart = bare_gaps > (SLIGHT_GAP / 3 if glyphs.is_sorted else SLIGHT_GAP)
    if not glyphs.is_sorted:
        is_tight = bare_gaps < SLIGHT_GAP / 2
        is_apart[1:] &= is_tight[:-1]
        is_apart[:-1] &= is_tight[1:]
    is_apart |= (gaps > _WIDE_GAP) | (is_struck[1:] != is_struck[:-1])
    has_moved = (np.abs(top[1:] - top[:-1]) + np.abs(bottom[1:] - bottom[:-1]) > 0.05) | (gaps < -1)
    has_moved |= has_blank & (gaps > SLIGHT_GAP) & ~glyphs.is_spaced[1:]
    # Some makers draw each glyph by itself, so a new instruction starts a run only in a new place or style.
    ends = (is_apart | has_moved | has_blank | (gaps < -_OVERLAP)).nonzero()[0]
    words = np.append(0, ends + 1)
    drawn = np.array(returned("FPDFText_GetTextObject", ctypes.c_size_t, repeat(handle), glyphs.index[words].tolist()))
    is_new = np.append(True, drawn[1:] != drawn[:-1])
    objects = list(map(ctypes.c_void_p, drawn[is_new].tolist()))
    fonts = np.array(returned("FPDFTextObj_GetFont", ctypes.c_size_t, objects))
    modes = np.array(returned("FPDFTextObj_GetTextRenderMode", ctypes.c_int, objects))
    colours = written("FPDFPageObj_GetFillColor", None, objects, "u4", 4).astype(np.uint8)
    shades = colours.view(np.uint32)[:, 0]
    is_restyled = (fonts[1:] != fonts[:-1]) | (modes[1:] != modes[:-1]) | (shades[1:] != shades[:-1])
    starts, new = np.append(True, is_apart[ends]), is_new[1:].nonzero()[0]
    starts[new + 1] |= is_restyled | has_moved[ends[new]]
    owners = is_new.cumsum() - 1
    if framed := windows.of(objects):
        is_clipped, limits = _outside(glyphs.boxes, words, owners, framed)
        starts[1:] |= (is_clipped[1:] != is_clipped[:-1]) | (limits[:-1] < np.inf)
        is_clipped, limits = is_clipped[starts], limits[np.append(starts[1:], True)]
    else:
        is_clipped, limits = np.zeros(starts.sum(), bool), None
    styles = owners[starts]
    return words[starts], fonts[styles], modes[styles], colours[styles], is_clipped, limits


def _outside(boxes: Boxes, words: Indices, owners: Indices, windows: dict[int, Box]) -> tuple[Mask, Any]:
    """The words whose middle third misses their owner's window, and where its edge cuts others, which are kept."""
    bounds = np.tile(EVERYWHERE, (owners[-1] + 1, 1))
    bounds[list(windows)] = list(windows.values())
    left, top = np.minimum.reduceat(boxes[:, :2], words).T
    right, bottom = np.maximum.reduceat(boxes[:, 2:], words).T
    third = np.minimum.reduceat(boxes[:, 3] - boxes[:, 1], words) / 3
    x0, y0, x1, y1 = bounds[owners].T
    is_outside: Mask = (right < x0) | (x1 < left) | (bottom - third < y0) | (y1 < top + third) | (x1 < x0) | (y1 < y0)
    return is_outside, np.where((left < x1) & (x1 < right), x1, np.inf)
