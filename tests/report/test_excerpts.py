import io
from dataclasses import replace

import docx
import lxml.html
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from rich.console import Console

from siftwell.records.report import Citation, Disagreement, Place, Section, ShortAnswer, Side, Statement, Styled
from siftwell.records.results import Problem
from siftwell.report.formats import render, render_bytes
from siftwell.report.layout import layout_of
from siftwell.report.markdown import brief_markdown
from siftwell.report.terminal import print_report
from siftwell.report.wording import headline
from tests.report.test_formats import READABLE, words_of
from tests.support.reports import COMMAND, DEPTH, OLD_DEPTH, PROCEDURE, excerpt, excerpt_report, quoted, sample_report


def page_of(report, format):
    text = render(report, format)
    if format == "markdown":
        text = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin).render(text)
    return lxml.html.fromstring(text)


def texts(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


@pytest.mark.parametrize("format", READABLE)
def test_confidence_leads_then_the_short_answer_and_quality_comes_last(format):
    text = words_of(excerpt_report(), format)
    origin = "Survey manual › Scanning, pp. 4–5 (2025-03-01, read by OCR)"
    parts = ["High confidence", "40 minutes", origin, "Lower the", "Basins, line 31", "See also", "Prices", "71.5 of"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert text.count("[…]") == 5


def test_an_excerpt_has_one_citation_though_it_runs_over_a_page():
    layout = layout_of(excerpt_report(short_answer=ShortAnswer("yes", "yes", PROCEDURE[-1].citations)))
    (mark,) = layout.answer[0].origin.marks
    assert (mark.number, len(mark.citations)) == (1, len(PROCEDURE))
    assert [span.text for span in layout.short_answer] == ["Yes", "[1]"]
    assert len(layout.references) == 2


def test_a_terminal_shows_steps_and_tables_as_their_author_laid_them_out():
    text = render(excerpt_report())
    assert (
        "  ▌ […] Calibrate first. A scan takes 40 minutes.\n\n"
        "    1. Lower the sonar head.\n"
        "       • Keep it clear of the propeller.\n"
        "    2. Start the scan:\n"
        "         sonar scan --beams 64 \\\n"
        "             --out orrin.csv\n"
        "       Do not turn while it runs.\n"
        "    […]\n"
        "    4. Raise the head.\n"
    ) in text
    assert "    Basin   Surveyed   Depth (m)\n    ─────   ────────   ─────────\n    […]\n" in text
    assert "  ▌ North              212\n" in text


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_lists_nest_and_rows_are_a_table(format):
    page = page_of(excerpt_report(), format)
    assert texts(page, "//blockquote/ol/li/ul/li") == ["Keep it clear of the propeller."]
    assert page.xpath("//blockquote/ol/li[2]//pre/code")[0].text.strip() == COMMAND
    assert texts(page, "//blockquote/ol[2]/li") == ["4. Raise the head."] or page.xpath("//ol/@start") == ["4"]
    assert texts(page, "//th") == ["Basin", "Surveyed", "Depth (m)"]
    assert texts(page, "//tr[td='North']/td") == ["North", "", "212"]
    assert texts(page, "//blockquote//mark | //blockquote//strong") == ["40 minutes", "212"]


def test_word_gets_a_real_table_and_highlights():
    document = docx.Document(io.BytesIO(render_bytes(excerpt_report(), "docx")))
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert (rows[0], rows[2]) == (["Basin", "Surveyed", "Depth (m)"], ["North", "", "212"])
    assert [run.text for p in document.paragraphs for run in p.runs if run.font.highlight_color] == ["40 minutes"]
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert (styles["4.\tRaise the head."], styles["Keep it clear of the propeller."]) == ("List", "List Bullet 2")


def test_a_table_too_wide_for_the_screen_keeps_each_value_with_its_column():
    names = [f"Measurement{number}" for number in range(9)]
    table = excerpt(1, 2, ("header", " | ".join(names)), ("row", " | ".join("abcdefghi")))
    console = Console(file=io.StringIO(), width=60)
    print_report(excerpt_report(answer=table), console)
    assert "    Measurement7: h\n    Measurement8: i\n" in console.file.getvalue()


def test_the_brief_form_has_numbers_and_addresses_but_no_details():
    text = brief_markdown(layout_of(excerpt_report()))
    assert text.startswith("*High confidence.*\n\n**40 minutes** [1]\n")
    assert "\n| North |  | **212** |\n" in text
    assert "- [2] Lake Orrin › Basins, line 31, `https://lakes.example/orrin#basins`" in text
    assert "71.5" not in text


def test_a_printed_page_label_is_given_with_the_page():
    answer = excerpt(1, 1, ("paragraph", "Text."), page=12, page_label="iv")
    assert "Survey manual, p. iv (PDF page 12)" in render(excerpt_report(answer=answer))


@pytest.mark.parametrize(
    ("changes", "tone", "words"),
    [
        ({"confidence": "low"}, "low", "these are the closest passages"),
        ({"confidence": "low"}, "low", "A language model would search further"),
        ({"confidence": "medium", "not_found": ("Azure",)}, "medium", "Nothing was found on “Azure”."),
        ({"status": "partial", "missing_aspects": ("x",)}, "high", "Part of the question is not answered."),
        ({"stop_reason": "interrupted"}, "high", "before the run was interrupted"),
        ({"status": "not_found", "not_found": ("parental leave",)}, "none", "Nothing was found on “parental leave”."),
        ({"status": "not_found", "stop_reason": "time_budget"}, "stopped", "before the time budget ran out"),
        ({"status": "not_found", "stop_reason": "failed", "problems": (Problem("x", "no key"),)}, "failed", "no key."),
        ({"confidence": None}, "plain", "Answered"),
    ],
)
def test_headlines(changes, tone, words):
    report = excerpt_report(**changes)
    assert (headline(report).tone, words in words_of(report, "text")) == (tone, True)


@pytest.mark.parametrize("format", READABLE)
def test_a_declined_question_gets_the_nearest_places_and_no_answer(format):
    nearest = (Place(4, "Prices", "prices", preview="A skiff costs nine pounds."),)
    text = words_of(excerpt_report(status="not_found", see_also=nearest), format)
    assert text.index("The nearest places") < text.index("Boats for hire › Prices") < text.index("A skiff costs nine")
    assert "40 minutes" not in text


@pytest.mark.parametrize("format", READABLE)
def test_each_side_of_a_disagreement_stands_once(format):
    newer, older = sample_report().disagreements[0].sides
    sides = (newer, older, Side(older.statement, None, 0.5))
    more = (Section("More", (quoted(OLD_DEPTH, 3),)),)
    text = words_of(sample_report(sections=more, disagreements=(Disagreement("depth", sides),)), format)
    assert (text.count(DEPTH), text.count(OLD_DEPTH)) == (1, 1)


def test_a_models_sentences_run_on_and_show_their_standing():
    def written(text, verdict, basis="stated", **fields):
        cited = () if basis == "gap" else (Citation(2, DEPTH),)
        return Statement(text, cited, verdict=verdict, basis=basis, **{"runs_on": True} | fields)

    answer = (
        written("Run sonar scan.", "supported", runs_on=False, styled=(Styled("code", 4, 14),)),
        written("So it is deep.", "partial", "derived"),
        written("It is cold.", "unsupported", doubt="no passage has `cold`"),
        written("It is 21 m deep.", "contradicted"),
        written("No source gives its age.", "unchecked", "gap"),
    )
    report = replace(excerpt_report(answer=answer), short_answer=None, confidence="low")
    for format in ("markdown", "html"):
        page = page_of(report, format)
        (paragraph,) = page.xpath("//p[code='sonar scan']")
        assert texts(paragraph, "s | del") == ["It is 21 m deep."]
    assert (
        "Run `sonar scan`. [1] So it is deep. [1] (inference) It is cold. [1] (not confirmed: no passage has `cold`) "
        "(The sources contradict this:) It is 21 m deep. [1] No source gives its age. (not in the sources)"
    ) in words_of(report, "text")
    assert "closest passages" not in render(report)
