"""Takes private keys out of extracted text, so that none is indexed, shown or sent to a model."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace

from siftwell.extraction.draft import Draft

KEY_NOTE = "a private key was left out"
_PLACEHOLDER = "[private key left out]"

_SIGNS = ("PRIVATE", "Private", "SECRET-KEY", "Static key", "LS0tLS1CRUdJTi", '"kty"')  # quicker than the patterns
_DASHES = "[-\u2010-\u2015\u2212]*+"  # word processors and typesetters join hyphens into dashes
_LABEL = r"\s+(?:(?:[A-Z\d]+\s+){0,3}PRIVATE\s+KEY(?:\s+BLOCK)?|OpenVPN Static key V1) ?"
_OPENING = re.compile(rf"BEGIN{_LABEL}{_DASHES}|Private-Lines: \d+")  # PEM, OpenSSH, PGP and OpenVPN; PuTTY
_CLOSING = re.compile(rf"END{_LABEL}{_DASHES}|Private-MAC: \w+")
_RUN = re.compile(r"[A-Za-z\d+/]{16,}={0,2}")
_FIRST_LINE = re.compile(r"[A-Za-z\d+/]{40}")
_FURTHER_LINES = re.compile(r"(?:(?:\\[nr]|[^A-Za-z\d]){0,40}?(?:[A-Za-z\d+/]{24,}+={0,2}|[A-Za-z\d+/]++={1,2}))*+")
_ON_ONE_LINE = re.compile(
    r"""AGE-SECRET-KEY-1[A-Z\d]{58}
    | PrivateKey\s*=\s*[A-Za-z\d+/]{43}=  # WireGuard
    | "(?:d|p|q|dp|dq|qi)"\s*:\s*"[\w-]{42,}"  # the private members of a JSON Web Key
    | (?P<encoded>LS0tLS1CRUdJTi[A-Za-z\d+/]{60,}={0,2})  # PEM in base64 once more, as Kubernetes keeps it""",
    re.VERBOSE,
)
_LONGEST_KEY = 100_000  # characters; a PGP key may hold a photograph
_LONGEST_HEADERS = 400


def without_keys(text: str) -> str:
    return _cut(text, _key_spans(text), 0)


def draft_without_keys(draft: Draft) -> Draft:
    """A key may run over many pieces, as when each of its lines is a paragraph or a row."""
    whole = "\n".join(piece.text for piece in draft.pieces)
    if not (spans := _key_spans(whole)):
        return draft
    pieces, start = [], 0
    for piece in draft.pieces:
        text = _cut(piece.text, spans, start)
        if text == piece.text:
            pieces.append(piece)
        elif text.strip():
            pieces.append(replace(piece, text=text, anchor=None, links=()))
        start += len(piece.text) + 1
    is_title_of_key = any(draft.title in " ".join(whole[start:end].split()) for start, end in spans)
    title = "" if is_title_of_key else without_keys(draft.title)
    return replace(draft, pieces=pieces, title=title, notes=[*draft.notes, KEY_NOTE])


def _cut(text: str, spans: list[tuple[int, int]], offset: int) -> str:
    """The text begins at `offset` of the one in which the spans were found. Its lines keep their numbers."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        if start < offset + len(text) and end > offset:
            start, end = start - offset, end - offset
            parts += (
                text[done : max(0, start)],
                _PLACEHOLDER * (start >= 0),
                "\n" * text.count("\n", max(0, start), end),
            )
            done = end
    return "".join([*parts, text[done:]])


def _key_spans(text: str) -> list[tuple[int, int]]:
    if not any(sign in text for sign in _SIGNS):
        return []
    single = (
        found.span()
        for found in _ON_ONE_LINE.finditer(text)
        if not found["encoded"] or b"PRIVATE" in base64.b64decode(found["encoded"][:60])
    )
    spans: list[tuple[int, int]] = []
    for start, end in sorted([*_armoured(text), *single]):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def _armoured(text: str) -> Iterator[tuple[int, int]]:
    """A manual that only names the first line of a key, or shows one with dots for its body, stays as it is."""
    openings = list(_OPENING.finditer(text))
    for opening, limit in zip(openings, [*(later.start() for later in openings[1:]), len(text)], strict=False):
        start, body = opening.start(), opening.end()
        start -= len(re.findall(f"{_DASHES} ?$", text[max(0, start - 6) : start])[0].rstrip("\n"))
        closing = _CLOSING.search(text, body, min(limit, body + _LONGEST_KEY))
        between = text[body : closing.start()] if closing else ""
        if closing and sum(map(len, _RUN.findall(between))) >= max(40, len("".join(between.split())) / 2):
            yield start, closing.end()
        elif first := _FIRST_LINE.search(
            text, body, min(closing.start() if closing else limit, body + _LONGEST_HEADERS)
        ):
            rest = _FURTHER_LINES.match(text, first.start(), limit)
            end = rest.end() if rest else first.end()
            yield start, closing.end() if closing and closing.start() - end < _LONGEST_HEADERS else end
