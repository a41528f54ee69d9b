import pytest

from siftwell.extraction.confidence import LOW_CONFIDENCE, needs_scripts
from tests.support.extracted import read

LEAD = "<p>The council voted on Tuesday to rebuild the old sea wall, after a winter in which it was breached twice.</p>"
ARTICLE = "<meta property=og:type content=article>"
FORM = "<form><label>E-mail</label><input name=u><label>Password</label><input type=password></form>"


def cards(template):
    topics = ("ferries", "dredging", "lighthouses", "fish prices", "storms", "moorings")
    return "".join(template.format(topic=topic) for topic in topics)


OBSTACLES = [
    ("cookie", "<h1>Before you continue</h1><p>We use cookies and data to deliver and maintain our services.</p>"),
    ("cookie", "<p>Wir verwenden Cookies, um Inhalte und Anzeigen zu personalisieren.</p><button>OK</button>"),
    ("cookie", "<p>本网站使用Cookie来改善您的浏览体验。</p>"),
    (
        "cookie",
        "<h1>We value your privacy</h1><p>We and our partners use cookies to store information on your device.</p>"
        "<p>You can withdraw your consent at any time, or click Accept all to agree to these purposes.</p>",
    ),
    ("login", f"<h1>Sign in</h1><p>Welcome back to the best place for harbour news.</p>{FORM}"),
    ("login", "<p>You must be logged in to view this page.</p>"),
    ("login", f"<article><h1>Sea wall</h1>{LEAD}</article><div class=paywall>Subscribe to continue reading.</div>"),
    ("login", f"<h1>Diga</h1>{LEAD}<p>Questo articolo è riservato agli abbonati.</p>"),
    ("login", "<p>이 글을 보려면 로그인이 필요합니다.</p>"),
    ("challenge", "<h1>Just a moment...</h1><p>Enable JavaScript and cookies to continue.</p>"),
    ("challenge", "<p>Please verify you are a human by completing the action below.</p>"),
    ("challenge", "<p>Veuillez confirmer que vous n’êtes pas un robot.</p>"),
    ("not found", "<h1>404</h1><p>Try the search box, or go back to our home page.</p>"),
    ("not found", "<h1>Oops!</h1><p>Sorry, the page you are looking for could not be found.</p>"),
    ("not found", "<h1>Pagina non trovata</h1><p>Torna alla pagina iniziale del nostro sito.</p>"),
    ("not found", "<p>抱歉，您访问的页面不存在。</p>"),
    (
        "teasers",
        cards(
            "<article><h2><a href=/x>News of {topic}</a></h2><span>3 May</span>"
            "<p>What the harbour board decided about {topic} this week, and why it matters to you.</p></article>"
        ),
    ),
    ("teasers", cards("<h3>On {topic}</h3><p>The harbour board met to talk about {topic} and decided that…</p>")),
    ("scripts", "<div id=root></div><script src=app.js></script>"),
    ("scripts", "<div id=app></div><p>Copyright 2024 Harbour Media. All rights reserved.</p><script>go()</script>"),
    ("scripts", "<h1>Tides</h1><div>Loading the tide tables, please wait...</div><script>go()</script>"),
    ("scripts", "<p>Bitte aktivieren Sie JavaScript, um diese Seite zu nutzen.</p>"),
    ("no text", "<img src=a.png>"),
]

CONTENT = [
    "<p>The kiln key is under the mat.</p>",
    "<p>Gate code: 4417</p>",
    f"<h1>Sea wall</h1>{LEAD}",
    f"<h1>Sea wall</h1>{LEAD}<noscript>Please enable JavaScript to see the comments.</noscript>{LEAD}",
    f"<h1>Sea wall</h1>{LEAD}<aside>{FORM}</aside>",
    f"<h1>What status 404 means</h1><p>A server sends it when the page was not found.</p>{LEAD * 9}",
    "<h1>Deploying</h1><p>If the build says that a file was not found, run the generator again first.</p>",
    cards("<h2 id=a><a href=#a>About {topic}</a></h2><p>The board sets the rules on {topic} once every year.</p>"),
]


def page(body, head):
    return read(f"<html><head><title>Harbour</title>{head}</head><body>{body}</body></html>")


@pytest.fixture(params=["", "<meta property=og:type content=website>", ARTICLE], ids=["plain", "site", "article"])
def head(request):
    return request.param


@pytest.mark.parametrize(("reason", "body"), OBSTACLES)
def test_what_stands_in_the_way_is_low_with_its_reason(reason, body, head):
    document = page(body, head)
    assert document.confidence < LOW_CONFIDENCE
    assert reason in document.notes[0]
    assert needs_scripts(document) == (reason == "scripts")


@pytest.mark.parametrize("body", CONTENT)
def test_real_text_is_not_low_however_short(body, head):
    document = page(body, head)
    assert document.notes == ()
    assert document.confidence >= LOW_CONFIDENCE


@pytest.mark.parametrize("name", ["note.md", "note.txt", "note.rst"])
def test_notes_are_never_taken_for_walls(name):
    assert read("Page not found. Log in to continue.", name).confidence == 1


def test_a_redirecting_stub_is_low():
    document = page("Redirecting you to the new address.", '<meta http-equiv=refresh content="0; URL=/new">')
    assert document.notes == ("the page only redirects to another",)


TRIMMINGS = (
    "<h1>Sea wall to be rebuilt</h1><p class=byline>By Ann Marsh, our correspondent for the coast and its towns.</p>"
    "<p class=photo-caption>Waves break over the old sea wall during the storm of last January, seen from the pier.</p>"
    "<p class=author-bio>Ann Marsh has written about harbours, ferries and fishing for more than twenty years.</p>"
)


@pytest.mark.parametrize("script", ["", "<script src=body.js></script>"])
def test_an_article_of_which_only_the_trimmings_came_is_low(script):
    document = page(f"<article>{TRIMMINGS}<div id=story></div></article>{script}", ARTICLE)
    assert document.confidence < LOW_CONFIDENCE and "trimmings" in document.notes[0]
    assert needs_scripts(document) == bool(script)


@pytest.mark.parametrize(
    "body",
    [
        LEAD,
        "".join(f"<p>and the grey sea climbs over stone number {number}</p>" for number in range(8)),
        "<table>" + "".join(f"<tr><td>Day {day}<td>high water at {day}:15</tr>" for day in range(1, 6)) + "</table>",
    ],
    ids=["a sentence", "verse", "a table"],
)
def test_a_little_text_among_the_trimmings_is_enough(body):
    assert page(f"<article>{TRIMMINGS}{body}</article>", ARTICLE).confidence >= LOW_CONFIDENCE


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("404 Not Found", "not found"),
        ('{"error": "Not found"}', "not found"),
        ("Access denied", "refusal"),
        ("Please log in to continue.", "login"),
        ("The kiln key is under the mat.", None),
        ('{"tide": 4.2}', None),
    ],
)
def test_an_error_in_plain_text_or_json_is_low_too(reply, reason):
    document = read(reply, "https://a.example/page", content_type="text/plain")
    assert (document.confidence < LOW_CONFIDENCE) == bool(reason)
    assert reason in document.notes[0] if reason else not document.notes
