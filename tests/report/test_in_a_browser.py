import shutil
from dataclasses import replace

import pypdfium2
import pytest

from siftwell.records.report import Section
from siftwell.report.formats import render
from tests.support.reports import DEPTH, QUESTION, SONAR, quoted, sample_report
from tests.support.server import Server

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.mark.parametrize(
    ("markup", "quote"),
    [
        (f"<p>{DEPTH}</p>", DEPTH),
        ("<p>Set <code>max_wal-size</code>, then\n A &amp; B (100%).</p>", "Set max_wal-size, then A & B (100%)."),
        ("<table><tr><td>Lake Orrin</td><td>212 m</td></tr></table>", "Lake Orrin | 212 m"),
        ("<pre>scan --beams 64\n  --out orrin.csv</pre>", "scan --beams 64\n  --out orrin.csv"),
        ("<p>这个湖最深处有二百一十二米。</p>", "这个湖最深处有二百一十二米。"),
    ],
    ids=["sentence", "punctuation", "row", "code", "chinese"],
)
def test_a_citation_scrolls_to_the_quoted_words(browser, markup, quote):
    padding = '<div style="height: 5000px"></div>'
    with Server({"/page": f'<meta charset="utf-8"><h2 id="top">Top</h2>{padding}{markup}{padding}'}) as site:
        report = sample_report(answer=(quoted(quote, 1, anchor="top"),), sections=(), disagreements=())
        site.routes["/"] = render(replace(report, sources=(replace(report.sources[0], url=site.url("/page")),)), "html")
        with browser.new_page() as page:
            page.goto(site.url("/"))
            page.click(".answer .mark")
            page.wait_for_function("4000 < scrollY && scrollY < 5500", timeout=15_000)


def test_the_page_loads_nothing_fits_a_phone_and_prints(browser):
    long = Section("Long lines", (quoted("x" * 300, 1), quoted("y" * 300, 1, "code")))
    report = sample_report(sections=(*sample_report().sections, long))
    with browser.new_page(viewport={"width": 360, "height": 640}) as page:
        requests = []
        page.on("request", requests.append)
        page.set_content(render(report, "html"))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        printed = "".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf()))
    assert requests == []
    for text in (QUESTION, SONAR, "https://lakes.example/orrin#depth", "y" * 300):
        assert "".join(text.split()) in "".join(printed.split())
