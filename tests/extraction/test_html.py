import datetime as dt
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.errors import ReadError
from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.passages import split_passages
from siftwell.text.safe import printable
from tests.support.extracted import blocks, places, read

MANUAL = """<html><head><title>Kiln settings — Kiln 2 documentation</title><meta name=generator content=Docutils></head>
<body><div class=navheader><a href=a.html>Prev</a> Chapter 3</div>
<section id=settings><h1>Kiln settings<a class=headerlink href=#settings>¶</a></h1>
<div class=toc><dl><dt><a href=#heat>Heat</a></dt></dl></div>
<section id=heat><h2>Heat</h2>
<dl><dt id=PEAK><code>peak</code> (<code>integer</code>)<a id=x1 class=indexterm></a></dt>
<dd><p>The highest temperature,
   at most 2<sup>11</sup> degrees.<sup>[1]</sup></p>
<div class=note><h3 class=title>Note</h3><p>Glaze runs above it.</p></div></dd>
<dt id=s>-s</dt><dt>--slow</dt><dd>Halves the rate.</dd></dl>
<p>All of them apply at once.</p></section></section></body></html>"""

STORY = [
    f"In year {year} the harbour board dredged the northern channel again, and the ferries that had waited for the "
    f"tide since {year - 9} began to run on a fixed timetable, which the islanders had asked for at every meeting."
    for year in range(1950, 1956)
]


def article(inside=""):
    return f"""<html><head><title>Dredging | The Gull</title><meta property="og:title" content="Dredging">
    <meta name=author content="Ada Marsh"><meta property="article:published_time" content="2024-03-05T10:00:00Z">
    <script src=site.js></script></head><body><nav><a href=/>Home</a><a href=/sport>Sport</a></nav>
    <article><h1>Dredging</h1><p>{STORY[0]}</p>{inside}<h2 id=later><a href=#later>Later years</a></h2>
    <p>{"</p><p>".join(STORY[1:])}</p></article><footer>Copyright The Gull</footer></body></html>"""


def test_a_manual_keeps_terms_and_anchors_and_loses_its_furniture():
    document = read(MANUAL)
    assert document.title == "Kiln settings"
    assert places(document) == [
        (
            ("Heat", "peak (integer)"),
            "PEAK",
            "The highest temperature, at most 2^11 degrees.\n\nNote: Glaze runs above it.",
        ),
        (("Heat", "-s, --slow"), "s", "Halves the rate."),
        (("Heat",), "heat", "All of them apply at once."),
    ]


def test_an_article_has_its_byline_and_sections_and_no_menus():
    document = read(article(), "https://gull.example/dredging")
    assert (document.title, document.author, document.date) == ("Dredging", "Ada Marsh", dt.date(2024, 3, 5))
    assert all(paragraph in document.text for paragraph in STORY)
    assert "Sport" not in document.text and "Copyright" not in document.text
    assert places(document)[-1][:2] == (("Later years",), "later")


def test_no_date_is_guessed_from_the_text():
    page = f"<html><script src=a.js></script><body><article><p>On 3 May 2019 it rained. {STORY[0]}</p></article>"
    assert read(page).date is None


@pytest.mark.parametrize(
    "banner",
    [
        "<div class=cookie-bar><p>Your choices about biscuits and cookies matter.</p><button>OK</button></div>",
        "<p>We use cookies to improve your experience on our site and to show you relevant advertising.</p>",
        "<div><p>Questo sito utilizza cookie tecnici e di terze parti per migliorare la tua esperienza.</p></div>",
    ],
)
def test_a_cookie_banner_inside_an_article_is_left_out(banner):
    document = read(article(banner))
    assert "cookie" not in document.text
    assert STORY[0] in document.text and document.confidence >= LOW_CONFIDENCE


def test_a_section_about_cookies_is_kept():
    text = "A cookie with the Secure attribute is sent only over HTTPS."
    assert text in read(f"<html><body><h1>HTTP</h1><section id=cookies><h2>Cookies</h2><p>{text}</p></section>").text


def test_code_lists_and_tables_keep_their_shape():
    page = """<html><body><p>Run it:</p><pre>if hot:\n    <b>cool</b>()\n</pre><ul><li>one <i>thing</i><li><p>two</ul>
    <table><tr><th>Clay<th>Cone<th>Use<tr><td>Stone<td><td><p>Pots<p>Tiles</table>"""
    assert blocks(read(page))[1:] == [
        ("code", "if hot:\n    cool()"),
        ("item", "one thing"),
        ("item", "two"),
        ("header", "Clay | Cone | Use"),
        ("row", "Stone | | Pots; Tiles"),
    ]


def test_a_table_that_lays_out_the_page_is_not_one_row():
    page = "<html><body><table><tr><td><h1>Kilns</h1><p>They are hot.</p><td><p>They are heavy.</p></table>"
    assert [kind for kind, _ in blocks(read(page))] == ["heading", "paragraph", "paragraph"]


def test_an_anchor_left_in_the_paragraph_before_names_the_heading():
    page = "<title>T</title><p>One.<a name=next></a><h3>Next</h3><p>Two.<a name=b></a><p><b>Bold</b><p>Three."
    assert [place[:2] for place in places(read(page))] == [((), None), (("Next",), "next"), (("Next", "Bold"), "b")]


def test_an_index_page_has_no_passages():
    links = "".join(f"<li>term {n}, <a href=p{n}.html>The section about term {n}</a>" for n in range(40))
    document = read(f"<html><body><h1>Index</h1><ul>{links}</ul>")
    assert split_passages(document) == []
    assert document.notes == ("the page is only a list of links",)


@pytest.mark.parametrize(
    ("text", "declared", "codec"),
    [
        ("Il caffè costa 5 £, perché è così.", "iso-8859-1", "latin-1"),
        ("“Quoted” prices are in €.", "iso-8859-1", "cp1252"),
        ("软件包管理系统很重要。", "gb2312", "gb2312"),
        ("데비안은 자유 운영체제입니다.", "euc-kr", "euc-kr"),
    ],
)
def test_a_declared_encoding_gives_the_right_characters(text, declared, codec):
    assert read(f"<html><head><meta charset={declared}></head><body><p>{text}".encode(codec)).text == text
    assert read(f"<html><body><p>{text}".encode(codec), content_type=f"text/html; charset={declared}").text == text
    assert read(text.encode(codec), "note", content_type=f"text/plain; charset={declared}").text == text


@pytest.mark.parametrize("filler", ["<p>{}</p>", "<div><font>{}", "{} "])
def test_the_end_of_a_page_of_several_megabytes_is_found(filler):
    body = filler.format(STORY[0]) * 10_000
    passages = split_passages(read(f"<html><body><article>{body}<p>The last ferry was called Petrel.</p></article>"))
    assert passages[-1].text.endswith("The last ferry was called Petrel.")
    assert max(len(passage.text) for passage in passages) < 2000


def test_text_after_a_stray_end_tag_is_read():
    assert read("<html><body><p>Before it.</p></body></html><p>After it.</p>").text == "Before it.\n\nAfter it."


def test_nesting_without_end_is_refused():
    with pytest.raises(ReadError, match="nest"):
        read("<html><body>" + "<ul><li>deep" * 3000)


TAGS = "p div h1 h2 dl dt dd table tr td th caption pre ul li b sup br nav a".split()  # noqa: SIM905
SOUP = st.lists(
    st.sampled_from([f"<{close}{tag}>" for tag in TAGS for close in ("", "/")] + ["<a href=#x id=y>", "&#27;", "¶"])
    | st.text(max_size=12),
    max_size=60,
)


@given(SOUP, st.sampled_from(["page.html", "page.md", "page.rst", "page.txt"]))
def test_any_markup_gives_clean_text_and_ordered_blocks(parts, name):
    document = read("\ufeff" + "".join(parts), name)
    assert document.text == printable(document.text)
    assert all(text.strip() for _, text in blocks(document))
    assert all(a.end < b.start for a, b in zip(document.blocks, document.blocks[1:], strict=False))
    assert all(document.text[p.start :].startswith(p.text) for p in split_passages(document))


def test_real_articles_are_read_whole_and_trusted(shared_data):
    folder = shared_data / "article-extraction"
    for name, truth in sorted(json.loads((folder / "ground-truth.json").read_text("utf-8")).items())[::9]:
        document = read(gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()), truth["url"])
        wanted = set(truth["articleBody"].split())
        assert len(wanted & set(document.text.split())) > 0.85 * len(wanted), truth["url"]
        assert document.confidence >= LOW_CONFIDENCE


@pytest.mark.parametrize(
    "box",
    [
        "<div class=figure><a id=f1></a><img src=a.png><p class=title><strong>Figure 1. A dredger</strong></p></div>",
        "<div class=example><a id=e1></a><p class=title><b>Example 1. A dredger</b></p><pre>dredge -n</pre></div>",
        "<figure id=f2><img src=a.png><figcaption><b>A dredger</b></figcaption></figure>",
    ],
)
def test_a_bold_caption_does_not_head_the_text_after_it(box):
    document = read(f"<h1>Harbour</h1><h2>Channel</h2><p>{STORY[0]}</p>{box}<p>{STORY[1]}</p>")
    assert "A dredger" in document.text
    assert {passage.headings[-1] for passage in split_passages(document)} == {"Channel"}


@pytest.mark.parametrize("name", ["has-sidebar", "no-toc", "index", "note"])
def test_text_is_not_lost_to_a_name_that_only_resembles_furniture(name):
    assert f"Clay\n\n{STORY[0]}" in read(f"<p>{STORY[1]}<p>{STORY[2]}<div class={name}><h2>Clay</h2><p>{STORY[0]}").text


@pytest.mark.parametrize(
    "head", ["", "<title>Boats</title>", "<title>Boats - Club</title>", "<script src=a.js></script>"]
)
def test_each_top_level_section_is_cited_under_its_own_heading(head):
    names = ["Boats", "Kitchen", "Parking"]
    body = "".join(
        f"<h1>{name}</h1><h2>Rules</h2><p>The rules on {name} are set out here at some length, so that members "
        f"know what they may do and when. Ask the warden of {name} about anything else that is unclear.</p>"
        for name in names
    )
    document = read(f"<html><head>{head}</head><body>{body}</body></html>", "handbook.html")
    assert document.title == "handbook"
    assert [headings for headings, _, _ in places(document)] == [(name, "Rules") for name in names]


@pytest.mark.parametrize(("opening", "chapter"), [("", "Boats"), ("<p>Agreed at the meeting in May.</p>", "1. Boats")])
def test_a_title_page_above_top_level_chapters_stays_the_title(opening, chapter):
    assert read(f"<h1>Club rules</h1>{opening}<h1>{chapter}</h1><p>Rinse them after use.</p>").title == "Club rules"


def test_a_manual_on_a_site_keeps_the_boxes_between_its_examples():
    warning = "Do not open the relay to the world before you have set a password on it."
    steps = [
        f"<p>Step {name} of setting up the relay is explained here at some length, with all that it needs.</p>"
        f"<pre>relay --step {name}</pre>"
        for name in ("one", "two", "three", "four", "five", "six")
    ]
    steps.insert(3, f"<div class='warning'><pre>relay --open</pre>{warning}</div>")
    assert warning in read(f"<script src=a.js></script><h1>Relay</h1>{''.join(steps)}").text
