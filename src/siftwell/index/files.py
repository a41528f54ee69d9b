"""Which files of a folder are indexed."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from siftwell.errors import InputError
from siftwell.extraction.formats import IMAGE, format_named
from siftwell.extraction.unwanted import SECRET, unwanted_name
from siftwell.index.corpus import is_corpus

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

HIDDEN, IGNORED = "it is hidden", "Git ignores it"
BY_CHOICE = (HIDDEN, IGNORED)
_OTHER_TYPE = "its type is not read"
_IMAGE = "it is an image; --include has it read by OCR"
_SITE_PART = "it belongs to the machinery of web pages"
_INSTALLED = "it holds installed or generated code"
_LEADS_OUT = "it is a link that leads out of the folder; add its target as a place too, or to `link_targets`"
_LEADS_TO_LEFT_OUT = "it is a link to something that is hidden, secret or left out"
_LEADS_NOWHERE = "it is a link that leads nowhere; if its drive is unplugged, plug it in"
WITHHELD = (IGNORED, _LEADS_OUT, _LEADS_TO_LEFT_OUT)  # no choice of globs brings these in
_JUNCTION = 0xA0000003  # the tag of Windows' other kind of link to a folder
_OLD_COPIES = "it holds Logseq's copies of earlier pages"

_OPEN_IN_WORD = "~$"  # Word keeps such a file beside each open document
_INSTALLED_FOLDERS = {"node_modules", "bower_components", "__pycache__", "site-packages", "__MACOSX"}
_PAGES, _SCRIPTS = (".html", ".htm"), (".js", ".mjs", ".css", ".js.gz", ".css.gz", "sitemap.xml", "search_index.json")
_LEAST_PAGES_OF_A_SITE = 20


@dataclass
class Listing:
    """Paths are relative to the folder, with forward slashes."""

    stamps: dict[str, str] = field(default_factory=dict)  # a stamp changes whenever its file may have
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason; a folder stands for all within it
    unreadable: dict[str, str] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)  # of a site: the pages that are known, and not yet fetched
    # These two have no slash at their end.
    drives: set[str] = field(default_factory=set)  # links and mount points, which can be unplugged
    vacant: set[str] = field(default_factory=set)  # what looks so then: dead links, and empty or unreadable folders


def _spec_of(lines: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # slow to import, and most folders have no patterns

    return GitIgnoreSpec.from_lines(lines)


class _Patterns:
    """Those of one ignore file. Most paths hold none of their words, which one search can tell."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._spec = _spec_of(lines)
        certain = (re.split(r"[\[\\]", line)[0] for line in lines if line.strip() and not line.startswith("#"))
        self._words = re.compile("|".join(re.escape(max(re.split(r"[*?/!\s]", glob), key=len)) for glob in certain))

    def verdict(self, path: str) -> bool | None:
        """Whether the path is ignored, or None if no pattern speaks of it."""
        return self._spec.check_file(path).include if self._words.search(path) else None


@dataclass(frozen=True)
class _Ignore:
    """One ignore file, and how to turn a listed path into the path that its patterns see."""

    patterns: _Patterns
    prefix: str = ""
    cut: int = 0


def list_file(path: Path) -> Listing:
    return Listing({path.name: stamp_of(path.stat())})


def list_folder(
    root: Path, include: Sequence[str] = (), exclude: Sequence[str] = (), link_targets: Sequence[Path] = ()
) -> Listing:
    """A link is followed only within the folder or the `link_targets`, and only to what would be read there."""
    walk = _Walk(root, tuple(include), tuple(exclude), link_targets)
    walk.through("", _rules_above(root), root.parent.stat().st_dev)
    while walk.links:  # last, so that a folder goes by its real name, and it is known which folders are left out
        walk.follow(*walk.links.pop())
    if not include:
        _skip_scripts_of_a_site(walk.listing)
    return walk.listing


class _Walk:
    def __init__(
        self, root: Path, include: tuple[str, ...], exclude: tuple[str, ...], link_targets: Sequence[Path]
    ) -> None:
        self.listing = Listing()
        self.links: list[tuple[os.DirEntry[str], str, list[_Ignore]]] = []
        self._root = root.resolve()
        self._targets = [target.expanduser().resolve() for target in link_targets]
        self._include, self._exclude = include, exclude
        self._wanted, self._unwanted = _globs(include), _globs(exclude)
        self._seen: set[tuple[int, int]] = set()
        self._rules: dict[str, list[_Ignore]] = {}  # of each folder that was gone through

    def through(self, top: str, rules: list[_Ignore], device: int | None = None) -> None:
        """`device` is that of the folder above."""
        listing, pending = self.listing, [(top, rules, device)]
        while pending:
            folder, rules, device = pending.pop()
            path = self._root / folder
            try:
                status = path.stat()
                if (status.st_dev, status.st_ino) in self._seen:
                    continue
                self._seen.add((status.st_dev, status.st_ino))
                entries = {entry.name: entry for entry in os.scandir(path)}
                if ".gitignore" in entries and entries[".gitignore"].is_file():
                    rules = [*rules, _Ignore(_ignore_file(path / ".gitignore"), cut=len(folder))]
            except OSError as error:
                listing.unreadable[folder] = str(error.strerror)
                listing.vacant.add(folder[:-1])
                continue
            if device not in (None, status.st_dev):
                listing.drives.add(folder[:-1])
            elif not entries:
                listing.vacant.add(folder[:-1])
            if folder and "pyvenv.cfg" in entries and not self._include:
                listing.skipped[folder] = _INSTALLED
                continue
            self._rules[folder] = rules
            pending += [(below, rules, status.st_dev) for below in self._take(folder, entries, rules)]

    def follow(self, link: os.DirEntry[str], path: str, rules: list[_Ignore]) -> None:
        if reason := self._link_reason(Path(os.path.realpath(link)), path.endswith("/")):
            self.listing.skipped[path] = reason
            return
        self.listing.drives.add(path.rstrip("/"))
        if path.endswith("/"):
            self.through(path, rules)
        elif path in self.listing.vacant:
            self.listing.unreadable[path] = _LEADS_NOWHERE
        else:
            _add_file(self.listing, link, path)

    def _take(self, folder: str, entries: dict[str, os.DirEntry[str]], rules: list[_Ignore]) -> Iterator[str]:
        """List a folder's files, and give its subfolders."""
        listing, include = self.listing, self._include
        for name, entry in sorted(entries.items()):
            is_folder = _is_folder(entry)
            is_link = entry.is_symlink() or (is_folder and _is_junction(entry))
            path = folder + name + ("/" if is_folder else "")
            if is_link and not os.access(entry, os.F_OK):
                listing.vacant.add(path)
            if self._exclude and self._unwanted(path.lower()):
                continue
            if include and not is_folder and not self._wanted(path.lower()):
                continue
            if name.startswith((".", _OPEN_IN_WORD)):
                listing.skipped[path] = HIDDEN
            elif rules and _ignored(path, rules):
                listing.skipped[path] = IGNORED
            elif reason := _folder_reason(name, entries, include) if is_folder else _file_reason(path, include):
                listing.skipped[path] = reason
            elif is_link:
                self.links.append((entry, path, rules))
            elif is_folder:
                yield path
            else:
                _add_file(listing, entry, path)

    def _link_reason(self, target: Path, is_folder: bool) -> str | None:
        places = [place for place in (self._root, *self._targets) if target.is_relative_to(place)]
        if not places:
            return _LEADS_OUT
        place = self._root if self._root in places else max(places, key=lambda place: len(place.parts))
        parts = target.relative_to(place).parts
        is_left_out = any(part.startswith(".") for part in parts)
        if parts and not is_folder:
            is_left_out |= _file_reason(parts[-1], self._include) == SECRET
        if place == self._root and parts:
            folder = "".join(f"{part}/" for part in parts[:-1])
            path, rules = folder + parts[-1] + "/" * is_folder, self._rules.get(folder)
            is_left_out |= rules is None or _ignored(path, rules) or self._unwanted(path.lower())
        return _LEADS_TO_LEFT_OUT if is_left_out else None


def _folder_reason(name: str, beside: Collection[str], include: Sequence[str]) -> str | None:
    if any(name.lower() in glob.lower() for glob in include):
        return None
    if name in _INSTALLED_FOLDERS:
        return _INSTALLED
    # Sphinx puts each page's source beside the pages that it builds, and a browser the parts of a page that it saves.
    is_sphinx = name in ("_sources", "_static") and "searchindex.js" in beside
    is_saved = name.endswith("_files") and any(name.removesuffix("_files") + page in beside for page in _PAGES)
    if name in ("bak", "version-files") and "config.edn" in beside:
        return _OLD_COPIES
    return _SITE_PART if is_sphinx or is_saved else None


def _file_reason(path: str, include: Sequence[str]) -> str | None:
    """A glob brings in an unwanted file only by naming its kind: `*.min.js` does, and `*.js` does not."""
    name = path.rpartition("/")[2]
    reason = _SITE_PART if name == "searchindex.js" else _left_out(name)
    if not reason or not include:
        return reason
    if reason == _OTHER_TYPE:
        return None if any(glob.lower().endswith(name[name.rfind(".") :].lower()) for glob in include) else reason
    naming = tuple(glob for glob in include if unwanted_name(glob.rpartition("/")[2].replace("*", "x")) == reason)
    return None if reason == _IMAGE or _globs(naming)(path.lower()) else reason


@lru_cache(maxsize=100_000)
def _left_out(name: str) -> str | None:
    kind = format_named(name)
    return unwanted_name(name) or (_IMAGE if kind is IMAGE else None if kind or is_corpus(name) else _OTHER_TYPE)


def _skip_scripts_of_a_site(listing: Listing) -> None:
    scripts = [path for path in listing.stamps if path.endswith(_SCRIPTS)]
    if scripts and sum(path.endswith(_PAGES) for path in listing.stamps) >= max(_LEAST_PAGES_OF_A_SITE, len(scripts)):
        for path in scripts:
            del listing.stamps[path]
            listing.skipped[path] = _SITE_PART


def _add_file(listing: Listing, entry: os.DirEntry[str], path: str) -> None:
    try:
        status = entry.stat()
    except OSError as error:
        listing.unreadable[path] = str(error.strerror)
        return
    if stat.S_ISREG(status.st_mode):
        listing.stamps[path] = stamp_of(status)
    else:
        listing.unreadable[path] = "Not a regular file"


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _is_junction(entry: os.DirEntry[str]) -> bool:
    return os.name == "nt" and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def stamp_of(status: os.stat_result) -> str:
    # The change time also moves when permissions are mended, or a copy keeps the old modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def matches_glob(globs: tuple[str, ...], path: str) -> bool:
    return _globs(globs)(path.lower())


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0])


def _ignored(path: str, rules: Sequence[_Ignore]) -> bool:
    for rule in reversed(rules):
        verdict = rule.patterns.verdict(rule.prefix + path[rule.cut :])
        if verdict is not None:
            return verdict
    return False


def _rules_above(root: Path) -> list[_Ignore]:
    """What the repository around the folder ignores. Naming an ignored folder overrules that."""
    top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), None)
    if top is None:
        return []
    files = [(top, top / ".git" / "info" / "exclude")]
    files += [(folder, folder / ".gitignore") for folder in reversed(root.parents) if folder.is_relative_to(top)]
    rules = [
        _Ignore(_ignore_file(file), prefix="".join(f"{part}/" for part in root.relative_to(folder).parts))
        for folder, file in files
        if os.access(file, os.R_OK) and file.is_file()
    ]
    return [] if root != top and _ignored("", [rule for rule in rules if rule.prefix]) else rules


def _ignore_file(path: Path) -> _Patterns:
    return _ignore_patterns(path.read_text("utf-8-sig", "surrogateescape"))


@lru_cache(maxsize=256)
def _ignore_patterns(text: str) -> _Patterns:
    return _Patterns([line for line in text.splitlines() if _is_pattern(line)])  # as Git does


@lru_cache(maxsize=16)
def _globs(globs: tuple[str, ...]) -> Callable[[str], bool]:
    for glob in globs:
        if not _is_pattern(glob):
            raise InputError(f"{glob!r} is not a glob. Write it like '*.md' or 'drafts/'.")
    return _spec_of([glob.lower().removeprefix("./") for glob in globs]).match_file if globs else lambda _: False


def _is_pattern(line: str) -> bool:
    try:
        _spec_of([line])
    except ValueError:
        return False
    return True
