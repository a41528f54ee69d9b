"""The day on which a document says that it was last revised."""

import datetime as dt
import re
from typing import TYPE_CHECKING

from siftwell.extraction.draft import Piece
from siftwell.text.dates import stated_date

if TYPE_CHECKING:
    from siftwell.extraction.tree import Element

_MODIFIED = {"article:modified_time", "og:updated_time", "dateModified", "dcterms.modified", "ms.date"}
_MODIFIED_IN_JSON = re.compile(r'"dateModified"\s*:\s*"([^"]*)"')
_HEAD, _FOOT = 8, 4  # pieces
_LONGEST_LINE = 200
_STAMP = re.compile(
    r"""(?ix) (?: ^\W* | [,.;|·•(–—-]\ * | \bthis\ (?:\w+\ ){1,3}?(?=last) )
    (?: last[ -](?:updated?|modified|revised|edited|changed|reviewed) | updated | revised | revision\ date
      | date\ of\ (?:last\ )?revision | stand(?=:) | zuletzt\ (?:aktualisiert|geändert) | letzte\ änderung
      | (?:dernière\ )?mise?\ à\ jour | última\ (?:actualización|atualização) | ultimo\ aggiornamento
      | laatst\ bijgewerkt | 最終更新日? | 更新日期? | 最后更新 | 최종\ 수정일? )
    (?:\ by\ [^\d:]{1,40}?)? [:：|\s]* (?:(?:on|am|le|el|il|op)[:\s]+)? (?:\w+day,?\ )?
    ( \d{4}\ ?[-/.年년]\ ?\d\d?\ ?[-/.月월]\ ?\d\d?[日일]? | \d\d?[-/.]\d\d?[-/.]\d{4}
    | \d\d?(?:st|nd|rd|th|er|\.)?[ -](?:de\ |of\ )?[^\W\d]{3,10}[.,]?[ -](?:de\ )?\d{4}
    | [^\W\d]{3,10}\.?\ \d\d?(?:st|nd|rd|th)?,?\ \d{4} )"""
)


def revision_date(pieces: list[Piece]) -> dt.date | None:
    """By a line such as "Last updated: 3 March 2021" near its top or its end."""
    for piece in (*pieces[:_HEAD], *pieces[_HEAD:][-_FOOT:]):
        is_line = piece.kind in ("paragraph", "field", "caption", "heading") and len(piece.text) < _LONGEST_LINE
        found = _STAMP.search(piece.text) if is_line else _STAMP.fullmatch(piece.text) if piece.kind == "row" else None
        if found and (day := stated_date(found[1])):
            return day
    return None


def declared_revision(page: "Element") -> dt.date | None:
    """By a web page's metadata."""
    stamps = [tag.get("content", "") for tag in page.iter("meta") if not _MODIFIED.isdisjoint(tag.values())]
    scripts = (script.text or "" for script in page.iterfind(".//script[@type='application/ld+json']"))
    stamps += [found[1] for text in scripts if (found := _MODIFIED_IN_JSON.search(text))]
    return stated_date(stamps[0]) if stamps and stamps[0][:4].isdecimal() else None
