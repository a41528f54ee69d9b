"""Web pages and HTML files."""

import re
from itertools import pairwise
from statistics import median

from lxml import etree

from siftwell.extraction import boilerplate, clutter
from siftwell.extraction.confidence import PageSignals, judge
from siftwell.extraction.dom import read_pieces
from siftwell.extraction.draft import Draft, Piece, first_heading, tidy
from siftwell.extraction.names import is_junk_title
from siftwell.extraction.outline import settle_terms, without_empty_sections
from siftwell.extraction.revision import declared_revision
from siftwell.extraction.styles import retag_styled
from siftwell.extraction.tree import Element, letters, parse, text_of
from siftwell.text.dates import stated_date

# trafilatura's work grows faster than the page, so larger pages are read by their structure alone.
_MOST_ELEMENTS = 15_000
_MOST_CHARACTERS = 400_000

_TITLE_PAGE = 0.3  # of a usual section's length
_NUMBERED = re.compile(r"(?:\w+ )?(?:\d+|[IVX]+)\b")
_UNNAMED = re.compile(r"(?:^|/)(?:index|default|\d+)(?:\.\w+)?/?(?:[?#]|$)")
_SEPARATOR = re.compile(r" [-|–—·:»]+ ")
_MANUAL_MAKERS = re.compile(
    "docbook|docutils|sphinx|mkdocs|docusaurus|asciidoc|antora|texinfo|makeinfo|pandoc|doxygen|rustdoc|javadoc"
    "|vitepress|vuepress|starlight|latex2html|microsoft word|libreoffice",
    re.IGNORECASE,
)
_SITE_MARKS = (
    "//script[@src] | //meta[starts-with(@property, 'og:')] | //iframe | //aside"
    " | //article[not(div[@class='page-body'])]"  # Notion's export is no site
)
_BYLINE_MARKS = (
    "//meta[@property or @itemprop or contains(@name, 'uthor') or contains(@name, 'ate') or contains(@name, 'DC.')]"
    " | //time | //script[@type='application/ld+json'] | //*[@rel='author' or @class='byline']"
)
_EMPTY_MOUNT = (
    "(//div[@id='root' or @id='app' or @id='__next' or @id='__nuxt' or @id='___gatsby'] | //app-root)"
    "[string-length(normalize-space()) < 30]"
)
_LAST_MODIFIED = re.compile(
    r"(?:this page (?:was )?)?last (?:modified|updated|edited):?(?: on)? (.{8,30})", re.IGNORECASE
)


def read_html(markup: str, url: str) -> Draft:
    root = parse(markup)
    page = PageSignals(
        title=tidy(root.findtext(".//title") or ""),
        is_manual=_is_manual(root),
        has_scripts=root.find(".//script") is not None,
        has_empty_mount=bool(root.xpath(_EMPTY_MOUNT)),
        has_password=bool(root.xpath("//input[@type='password']")),
        redirects=any("url=" in meta.get("content", "").lower() for meta in root.iterfind("head/meta[@http-equiv]")),
        noscript=" ".join(text_of(element) for element in root.iter("noscript")),
    )
    is_site = not page.is_manual and bool(root.xpath(_SITE_MARKS))
    is_article = is_site and boilerplate.is_article(root)
    draft = Draft([])
    if page.is_manual:
        draft.author = tidy("; ".join(_meta(root, "author"))) or None
        draft.date = stated_date("".join(_meta(root, "date", "dcterms.date")[:1]))
    elif is_site or root.xpath(_BYLINE_MARKS):
        from siftwell.extraction.article import read_byline  # trafilatura is slow to load

        draft.title, draft.author, draft.date = read_byline(root, url)

    draft.date = declared_revision(root) or draft.date
    retag_styled(root)
    had_boxes = clutter.remove_consent_boxes(root)
    pieces = _main_text(root, url, page, is_site)
    if pieces and (stamp := _LAST_MODIFIED.fullmatch(pieces[-1].text)):
        draft.date = stated_date(stamp[1]) or draft.date
        pieces = pieces[:-1]
    page.main = [piece for piece in pieces if page.is_manual or not clutter.is_consent_notice(piece)]
    page.had_consent_notice = had_boxes or len(page.main) < len(pieces)

    draft.pieces = without_empty_sections(settle_terms(clutter.without_link_lists(page.main)))
    if not is_site or is_junk_title(draft.title):
        heading = first_heading([piece for piece in pieces[:10] if piece.linked < 1]) or first_heading(pieces)
        draft.title = _title("" if is_junk_title(page.title) else page.title, heading)
    titles = f"{page.title} {draft.title}"
    if not is_article and draft.title == _first_of_equals(draft.pieces):
        # Or each section would be cited under the first. Without a title, a page goes by the name of its file.
        draft.title = _SEPARATOR.split(page.title)[-1] if _UNNAMED.search(url) else ""
    page.lacks_article = is_article and boilerplate.is_only_boilerplate(draft.pieces, page.everything, root, titles)
    draft.confidence, draft.notes = judge(page, draft.pieces)
    return draft


def whole_page(markup: str) -> list[Piece]:
    """Of a book's chapter, where no article needs to be looked for."""
    root = parse(markup)
    retag_styled(root)
    clutter.remove_furniture(root)
    return without_empty_sections(settle_terms(clutter.without_link_lists(read_pieces(root))))


def _main_text(root: Element, url: str, page: PageSignals, is_site: bool) -> list[Piece]:
    """A site's article as trafilatura finds it; else all of the page's main region but its furniture."""
    if is_site and not _is_huge(root):
        from siftwell.extraction.article import article_pieces

        page.everything = read_pieces(root)
        if article := article_pieces(root, url, page.everything):
            return article
    etree.strip_elements(root, "script", "style", with_tail=False)
    for path in (".//*[@role='main']", ".//main"):
        if len(regions := root.findall(path)) == 1:
            root = regions[0]
    clutter.remove_furniture(root)
    page.everything = read_pieces(root)
    return page.everything


def _is_huge(root: Element) -> bool:
    scripts = sum(len(element.text or "") for element in root.iter("script", "style"))
    return sum(1 for _ in root.iter()) > _MOST_ELEMENTS or len(text_of(root)) - scripts > _MOST_CHARACTERS


def _meta(root: Element, *names: str) -> list[str]:
    return [meta.get("content", "") for meta in root.iter("meta") if meta.get("name", "").lower() in names]


def _is_manual(root: Element) -> bool:
    return any(_MANUAL_MAKERS.search(maker) for maker in _meta(root, "generator")) or bool(
        root.xpath("//script[contains(@src, 'documentation_options.js')] | //dt/a[@class='headerlink']")
    )


def _first_of_equals(pieces: list[Piece]) -> str | None:
    """The first of several top-level headings, if it heads a section like theirs and not a title page."""
    tops = [at for at, piece in enumerate(pieces) if piece.kind == "heading" and piece.level == 1]
    is_numbered = [bool(_NUMBERED.match(pieces[at].text)) for at in tops]
    if len(tops) < 2 or is_numbered[0] < any(is_numbered):
        return None
    first, *others = (sum(len(p.text) for p in pieces[a + 1 : b]) for a, b in pairwise([*tops, len(pieces)]))
    return pieces[tops[0]].text if first > _TITLE_PAGE * median(others) else None


def _title(declared: str, heading: str) -> str:
    """The opening heading where the page's title only adds the site's name to it."""
    is_part = bool(heading) and letters(declared).startswith(letters(heading))
    adds_site = bool(_SEPARATOR.search(declared, max(0, len(heading) - 3)))
    return heading if not declared or (is_part and adds_site) else declared
