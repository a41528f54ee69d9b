"""The formats that are read: their endings, their readers, and how a file's format is told."""

import re
from typing import NamedTuple

from siftwell.errors import ReadError
from siftwell.extraction.registry import registered


class Format(NamedTuple):
    name: str
    reader: str  # a module of this package and its function. Each is loaded on first use, as most folders need few
    endings: str
    is_text: bool = True  # whether the reader takes decoded text

    @property
    def target(self) -> str:
        """The reader as an entry point names it."""
        return "siftwell.extraction.{}:{}".format(*self.reader.rsplit(".", 1))


HTML = Format("HTML", "html.read_html", "html htm xhtml shtml")
MARKDOWN = Format("Markdown", "markdown.read_markdown", "md markdown mdown mkd rmd qmd")
MDX = Format("MDX", "markdown.read_mdx", "mdx")
RST = Format("reStructuredText", "rst.read_rst", "rst rest rst.txt")
TEXT = Format("text", "plain.read_plain", "txt text")
LOG = Format("a log", "logs.read_log", "log")
CSV = Format("CSV", "delimited.read_delimited", "csv tsv tab psv")
MAIL = Format("mail", "mail.read_mail", "eml mbox mbx msg", is_text=False)
WEB_ARCHIVE = Format("a web archive", "mail.read_web_archive", "mht mhtml", is_text=False)
ARCHIVE = Format("a ZIP file", "archive.read_archive", "zip", is_text=False)
SLACK = Format("a Slack export", "slack.read_slack", "")
PDF = Format("PDF", "pdf.read_pdf", "pdf", is_text=False)
IMAGE = Format("an image", "ocr.read_image", "png jpg jpeg tif tiff webp bmp gif", is_text=False)
EPUB = Format("EPUB", "epub.read_epub", "epub", is_text=False)
OFFICE = Format(
    "an office document",
    "office.reading.read_office",
    "docx docm dotx doc odt rtf xlsx xlsm xlsb xls ods pptx pptm ppsx ppt pps odp",
    is_text=False,
)
CODE = Format(
    "source code",
    "code.read_code",
    """py pyi pyx js mjs cjs jsx ts tsx vue svelte java kt kts scala groovy gradle go rs c h cc cpp cxx hpp hh m mm cs
    fs vb swift dart rb php pl pm lua r jl ex exs erl hs ml clj lisp el scm zig nim f90 sh bash zsh fish ps1 bat cmd sql
    proto graphql thrift css scss less cmake mk nix tf hcl bzl sol json jsonc json5 yaml yml toml ini cfg conf
    properties xml service diff patch bib""",
)
FORMATS = (
    *(HTML, MARKDOWN, MDX, RST, TEXT, LOG, CSV, MAIL, WEB_ARCHIVE, ARCHIVE, PDF, IMAGE, EPUB, OFFICE, CODE),
    Format("AsciiDoc", "asciidoc.read_asciidoc", "adoc asciidoc"),
    Format("Org", "org.read_org", "org"),
    Format("LaTeX", "latex.read_latex", "tex ltx"),
    Format("a notebook", "notebooks.read_notebook", "ipynb"),
    Format("subtitles", "subtitles.read_subtitles", "vtt srt"),
)
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how older office files and Outlook's messages begin

_BY_ENDING = {ending: kind for kind in FORMATS for ending in kind.endings.split()}
_BY_MEDIA_TYPE = {
    "text/html": HTML,
    "application/xhtml+xml": HTML,
    "text/markdown": MARKDOWN,
    "text/x-markdown": MARKDOWN,
    "text/x-rst": RST,
    "text/csv": CSV,
    "text/tab-separated-values": CSV,
    "message/rfc822": MAIL,
    "text/vtt": _BY_ENDING["vtt"],
}
_CODE_NAME = re.compile(
    r"(?:gnu)?makefile|(?:docker|container|jenkins|vagrant|rake|gem|proc|just|caddy)file|cmakelists\.txt|go\.mod"
)
_TEXT_NAME = re.compile(r"readme|install|news|todo|change(?:s|log)|copying|licen[cs]e|notice|authors|faq")
_ROTATED_LOG = re.compile(r".*\.log[.-][\d._-]+|(?:sys|mail)log(?:\.\d+)?")
_PDF_START = re.compile(rb"%PDF-\d\.\d[ \t]*[\r\n%]")
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S
)
_HTML_TAG = re.compile(rb"<(?:p|div|h[1-6]|title|table|br)[\s>]", re.IGNORECASE)
_MAIL_START = re.compile(rb"From .+ \w{3} \w{3} +\d+ \d\d:.*\r?\n[\w-]+: |(?:Return-Path|Received|Delivered-To): ")
_HEADER = re.compile(rb"From |[A-Z][\w-]+: ")
_MIME_START = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*(?=[\w-]+:).*?\bContent-Type:\s*multipart/related")
_SLACK_SIGNS = [re.compile(sign) for sign in (rb"\A\W*\[\s*\{", rb'"type": ?"message"', rb'"ts": ?"\d{9,}\.\d{6}"')]
_IMAGE_START = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_NOT_TEXT = ("image/", "audio/", "video/", "font/")


def format_named(name: str) -> Format | None:
    """By a file's name alone. One with no ending may be text, which only its content can tell."""
    name = name.lower().removesuffix(".gz")
    stem, dot, ending = name.rpartition(".")
    if name.endswith(".rst.txt"):
        return RST
    if _CODE_NAME.fullmatch(name):
        return CODE
    if dot and ending in _BY_ENDING:
        return _BY_ENDING[ending]
    if dot and ending in registered():
        return Format(f"a .{ending} file", "", ending, is_text=False)
    if _ROTATED_LOG.fullmatch(name):
        return LOG
    return TEXT if not dot or _TEXT_NAME.fullmatch(stem) else None  # as README.Debian


def ending_of(kind: Format, name: str) -> str:
    """The ending that chooses the reader: the name's own, unless the content is of another format."""
    ending = name.lower().removesuffix(".gz").rpartition(".")[2]
    endings = kind.endings.split()
    return ending if ending in endings else endings[0] if kind in (PDF, HTML, EPUB) else ""


def without_ending(path: str) -> str:
    """Source code keeps its ending, which is part of what it is called."""
    if path.lower().endswith(".gz"):
        path = path[:-3]
    for _ in range(2):
        stem, dot, ending = path.rpartition(".")
        if dot and _BY_ENDING.get(ending.lower(), CODE) is not CODE:
            path = stem
    return path


def is_slack_export(data: bytes) -> bool:
    return all(sign.search(data, 0, 50_000) for sign in _SLACK_SIGNS)


def format_of(data: bytes, name: str, media_type: str) -> Format:
    """The content decides where it can, since servers and names often lie."""
    head = data[:2048]
    named = format_named(name) if "." in name or _CODE_NAME.fullmatch(name.lower()) else None
    if named and not named.reader and media_type != "text/html":  # only the package that added it knows its content
        return named
    if head.lstrip().startswith(b"%PDF-") or (named in (PDF, None) and _PDF_START.search(head)):
        return PDF
    if (named is ARCHIVE and head.startswith(b"PK")) or (named is MAIL and head.startswith(COMPOUND_FILE)):
        return named
    if name.lower().endswith(".msg") and not _HEADER.match(head):  # programs keep their own messages under this ending
        named = TEXT
    if named is OFFICE and _MIME_START.match(head):
        return WEB_ARCHIVE
    if named is CODE and is_slack_export(data):
        return SLACK
    if head.startswith((b"PK\x03\x04", COMPOUND_FILE, b"{\\rtf")):
        return EPUB if named is EPUB or b"META-INF/container.xml" in data[-500_000:] else OFFICE
    if _HTML_START.match(head) and (named is not CODE or media_type):
        return HTML
    if not media_type and _IMAGE_START.match(head):  # a picture on the web is not worth the time of OCR
        return IMAGE
    if media_type.startswith(_NOT_TEXT):
        raise ReadError(f"its format ({media_type}) is not one that is read")
    if media_type in _BY_MEDIA_TYPE:
        return _BY_MEDIA_TYPE[media_type]
    if named is OFFICE and b"\0" not in head[:200]:  # many programs export a web page or CSV under such a name
        return HTML if _HTML_TAG.search(head) else CSV if ".xls" in name.lower() else OFFICE
    if named and not (named is CODE and media_type == "application/json"):
        return named
    if _MAIL_START.match(head):
        return MAIL
    if head.startswith(b"#!"):
        return CODE
    return HTML if media_type != "text/plain" and _HTML_TAG.search(head) else TEXT
