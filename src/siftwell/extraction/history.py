"""A mail's body, with the earlier messages that it repeats told from the sender's own words."""

import re
from dataclasses import replace
from itertools import groupby

from siftwell.extraction.draft import Piece
from siftwell.extraction.plain import read_plain

_FROM = "From|Von|De|Da|Van|Od|Från|Fra|От(?: кого)?|发件人|寄件者|差出人|보낸 사람"
_TO = "To|An|À|Para|A|Aan|Do|Till|Til|Кому|收件人|宛先|받는 사람|Date|Datum|Fecha|Data|Дата"
_TELLING = (
    "Sent|Subject|Gesendet|Betreff|Envoyé|Objet|Enviad[oa](?: el| em)?|Asunto|Assunto|Inviato|Oggetto|Verzonden"
    "|Onderwerp|Temat|Ämne|Emne|Отправлено|Тема|发送时间|主题|主旨|送信日時|件名|보낸 날짜|제목"
)
_HEADER_START = re.compile(rf"(?:[-_]{{2,}}[^:]{{0,50}}?\s*)?\*?(?:{_FROM}|{_TELLING})\s?[:：]")
_LABELS = [re.compile(rf"(?<![^\W\d])(?:{names})\s?[:：]") for names in (_FROM, _TO, _TELLING)]
_SENDER_LINE = re.compile(rf"(?m)^(?=\*?(?:{_FROM}) ?[:：])")
_DIVIDER = re.compile(r"-{2,} ?[^\W\d][\w -]{3,40}\w ?-{2,}")  # as "-----Original Message-----"
_RULED_HEAD = re.compile(rf" (?=(?:-{{3,20}} ?\w[\w ]{{3,40}}-{{3,20}}|_{{10,80}}) ?(?:{_FROM}) ?[:：])")
_WROTE = re.compile(
    r"(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|napisał|написал|пишет|写道)"
    r"[^:]{0,120}[:：]$|wrote ?-{2,}$|\d:\d\d[^<>]{1,80}<[^<>]+@[^<>]+> ?[:：]$"
)
_WHEN = re.compile(r"\d:\d\d|\d.*\b20\d\d\b|\b20\d\d\b.*\d")
_QUOTE_MARKS = re.compile(r" ?(?!>=?\d)(?:> ?)+")  # ">50" is a figure
_ANY_LABEL = r"[^\W\d]{2,15}(?: \w+)? ?[:：] "
# In any language: a sender's address, then the time, then another label.
_ANY_HEAD = re.compile(
    rf"{_ANY_LABEL}[^:@]{{0,80}}(?:<|\[mailto:)\S+@\S+ {_ANY_LABEL}[^:]{{0,50}}\d[:.]\d\d.{{0,20}} {_ANY_LABEL}"
)
_ORIGINAL = re.compile(r"(?i)-{2,} ?original message ?-{2,}")
_CITED = "//blockquote[@type='cite' or contains(@class, '_quote')] | //div[contains(@class, 'yahoo_quoted')]"
_INDENTED = "//blockquote[not(contains(translate(@style, ' ', ''), 'border:none'))]"
_OPENS, _CLOSES = "\ueffc", "\ueffd"

_Nested = list[tuple[int, Piece]]  # each piece with the number of quotations around it


def plain_body(text: str, is_forward: bool, is_reply: bool) -> list[Piece]:
    nested: _Nested = []
    for depth, lines in groupby(text.split("\n"), lambda line: line[: _text_start(line)].count(">")):
        part = "\n".join(line[_text_start(line) :] for line in lines)
        nested += ((depth, piece) for piece in read_plain(_SENDER_LINE.sub("\n", part)).pieces)
    return _marked(nested, is_forward, is_reply)


def _text_start(line: str) -> int:
    return marks.end() if ">" in line[:2] and (marks := _QUOTE_MARKS.match(line)) else 0


def html_body(markup: str, is_forward: bool, is_reply: bool) -> list[Piece]:
    """Outside a reply, a bare `blockquote` is the writer's own choice of words."""
    from siftwell.extraction import clutter, dom, outline, styles, tree  # slow to load, and much mail is plain

    root = tree.parse(markup)
    styles.retag_styled(root)
    clutter.remove_hidden(root)
    for quotation in root.xpath(f"{_CITED} | {_INDENTED}" if is_reply else _CITED):
        first, last = root.makeelement("p"), root.makeelement("p")
        first.text, first.tail, last.text, quotation.text = _OPENS, quotation.text, _CLOSES, None
        quotation.insert(0, first)
        quotation.append(last)
    nested: _Nested = []
    depth = 0
    for piece in outline.settle_terms(dom.read_pieces(root)):
        change = piece.text.count(_OPENS) - piece.text.count(_CLOSES)
        is_typed = piece.text.startswith("> ")  # a plain reply that was turned into HTML
        piece.text = re.sub(f"[{_OPENS}{_CLOSES}];? ?|^> ", "", piece.text).strip()
        depth = max(0, depth + change)
        nested += [(depth + is_typed, piece)] if piece.text else []
    return _marked(nested, is_forward, is_reply)


def _marked(nested: _Nested, is_forward: bool, is_reply: bool) -> list[Piece]:
    """A message that is forwarded is what the mail has to say, so only its own history counts."""
    nested = [(depth, part) for depth, piece in nested for part in _parted(piece)]
    pieces = [piece for _, piece in nested]
    depths: list[int] = []
    earlier, resumes = 0, 0  # the messages that have begun with no mark on their lines; where the last one's head ends
    for at, (depth, piece) in enumerate(nested):
        leads_in = at + 1 < len(nested) and nested[at + 1][0] > depth
        is_credit = len(piece.text) < 300 and bool(_WROTE.search(piece.text))
        if not depth and not leads_in and at >= resumes:
            if length := _head_length(pieces[at : at + 8], is_reply):
                resumes = at + length
                is_answered_below = not (at or is_forward) and resumes < len(nested) and nested[resumes][0] > 0
                earlier += not is_answered_below
            elif is_credit and _WHEN.search(piece.text):
                earlier += 1
        depths.append(depth + earlier + ((leads_in and is_credit) or (at < resumes and not earlier)))
    own = next(filter(None, depths), 0) if is_forward else 0
    for depth, piece in zip(depths, pieces, strict=True):
        piece.line = None
        if depth > own:
            piece.quoted = True
            if piece.kind == "heading":  # or the sender's next words would stand beneath it
                piece.kind, piece.level = "paragraph", 0
            if piece.kind in ("paragraph", "item"):
                piece.mark = f"> {piece.mark}".strip()
    return pieces


def _parted(piece: Piece) -> list[Piece]:
    """An earlier message may begin on the very next line, and so within the paragraph."""
    texts = (
        _RULED_HEAD.split(piece.text)
        if piece.kind == "paragraph" and ("---" in piece.text or "___" in piece.text)
        else ()
    )
    return [replace(piece, text=text) for text in texts] or [piece]


def _head_length(pieces: list[Piece], is_reply: bool) -> int:
    """How many of them give the sender, date and subject of an earlier message, as Outlook writes them."""
    end = start = int(len(pieces) > 1 and bool(_DIVIDER.fullmatch(pieces[0].text)))
    if not _HEADER_START.match(pieces[start].text):
        if is_reply and "@" in pieces[start].text and _ANY_HEAD.match(" ".join(p.text[:300] for p in pieces[start:])):
            return start + 1
        return int(bool(_ORIGINAL.fullmatch(pieces[0].text)))
    senders = others = telling = 0
    for at, piece in enumerate(pieces[start : start + 8], start):
        counts = [len(label.findall(piece.text[:3000])) for label in _LABELS]
        if (senders and counts[0]) or at > end + 2:  # a long list of recipients may take several lines
            break
        if any(counts):
            senders, others, telling, end = senders + counts[0], others + counts[1], telling + counts[2], at + 1
    return end if senders and telling and others + telling > 1 else 0
