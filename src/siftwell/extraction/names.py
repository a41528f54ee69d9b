"""What a document is known by besides its text: its title, its folders and its file's name."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress

from siftwell.extraction.draft import tidy
from siftwell.records.documents import Document

_MOST_FOLDERS = 3
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905

_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./ ]?)(0[1-9]|1[0-2])\2([0-3]\d)(?!\d)")
_SEPARATOR = re.compile(r"[_+]|(?<!\d)[-.]|[-.](?!\d)|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_EXPORT_ID = re.compile(r"(?<=\S) [\da-f]{32}(?:_all)?(?=[./]|$)")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_EDITION = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|^v?\d+(?:\.[\dx]+)*$")
_WEB_PAGE = re.compile(r"(?i)\.x?html?(?:\.gz)?$")
_SLUG = re.compile(r"(?:^|/)([\w.-]+)\.(?:mdx?|rst|adoc)$")
_SAYS_NOTHING = frozenset(
    """and the for doc docs document documents documentation html htm index readme main src source sources content
    contents page pages file files data misc new final copy untitled default pdf txt text""".split()  # noqa: SIM905
)
_JUNK_TITLE = re.compile(
    r"""(?ix) about:blank | \(?(?:untitled(?:[ -]\w+)?|unknown|unspecified|anonymous|no\ title|none|null|title)\)?
    | (?:new\ |word\ |microsoft\ word\ )?(?:document|presentation|slide|book|sheet|page)\ ?\d*
    | powerpoint\ presentation | microsoft\ (?:word|powerpoint|excel)\ -\ .* | (?:[a-z]:\\|file:|https?://).*
    | \S+\.(?:docx?|pdf|dvi|tex|indd|qxd|rtf|odt|pptx?|xlsx?)
    | [\W_]*"""
)


def is_junk_title(title: str) -> bool:
    """Whether a program put it there for want of a title."""
    return bool(_JUNK_TITLE.fullmatch(title))


def date_in(path: str) -> dt.date | None:
    """The day that a name such as 2025-03-11.md or 2025/03/11/notes.md gives."""
    for found in reversed(list(_DAY.finditer(path))):
        with suppress(ValueError):
            return dt.date(int(found[1]), int(found[3]), int(found[4]))
    return None


def without_export_ids(path: str) -> str:
    """Notion puts an id after the name of each page and folder."""
    return _EXPORT_ID.sub("", path)


def _plain(name: str) -> str:
    return tidy(_SEPARATOR.sub(" ", name))


def names_of(path: str, aliases: Iterable[str]) -> tuple[str, ...]:
    """In plain words. `path` leads from the folder that is searched to the file, without its ending."""
    names = [_plain(part) for part in path.split("/")[-_MOST_FOLDERS - 1 :]]
    if day := date_in(path):
        names.append(f"{day.day} {MONTHS[day.month - 1]} {day.year}")
    return tuple(dict.fromkeys(filter(None, [*names, *aliases])))


def telling_names(document: Document) -> tuple[str, ...]:
    """Those of its names that say something which its title does not.

    A web page's path is made for addresses, of abbreviations, so it counts only where it tells an edition. A name
    such as `gs-studio.md` that shares a word with a full title is taken for the title's short form.
    """
    known = "".join(_WORD.findall(document.title.casefold()))
    is_page = bool(_WEB_PAGE.search(document.url))
    slug = _SLUG.search(document.url) if document.title.count(" ") > 1 else None
    telling = []
    for name in document.names:
        words = [word for word in _WORD.findall(name.casefold()) if word not in _SAYS_NOTHING]
        new = [word for word in words if word[:5] not in known]
        is_edition = any(word.isdigit() or word.title() in MONTHS for word in new) and bool(_EDITION.search(name))
        needed = len(words) if slug and _WORD.findall(name) == _WORD.findall(_plain(slug[1])) else len(words) / 2
        if is_edition or (not is_page and len(new) >= needed and len("".join(new).encode()) > 1):
            telling.append(name)
            known += "".join(words)
    return tuple(telling)
