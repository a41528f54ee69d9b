"""A small saved run, written out in full, for tests of what comes after the loop."""

import datetime as dt
from dataclasses import replace

from siftwell.extraction.documents import from_text
from siftwell.records.documents import Block, Document
from siftwell.records.events import Finished, PageRead
from siftwell.records.report import (
    Citation,
    Criteria,
    Disagreement,
    JudgedSource,
    Place,
    Quality,
    Report,
    Round,
    Section,
    ShortAnswer,
    Side,
    Statement,
    Strategy,
)
from siftwell.records.results import Problem

QUESTION = "How deep is Lake Orrin, and how is it measured?"
DEPTH = "Lake Orrin is 212 metres deep at its deepest point, north-east of the old ferry landing."
OLD_DEPTH = "The lake reaches a depth of 180 metres."
SONAR = "The survey boat measures depth with multi-beam sonar."
COMMAND = "sonar scan --beams 64 \\\n    --out orrin.csv"

DOCUMENTS = tuple(
    Document(url, url, title, text, (Block("paragraph", 0, len(text)),), private=False)
    for url, title, text in [
        ("https://survey.example/manual.pdf", "Survey manual", f"{SONAR}\n\n{COMMAND}"),
        ("https://lakes.example/orrin", "Lake Orrin", f"Depth\n\n{DEPTH}\n\nIts water is cold."),
        ("https://almanac.example/1998", "Almanac", OLD_DEPTH),
        ("https://boats.example/", "Boats for hire", "Rowing boats may be hired by the hour."),
    ]
)


def quoted(text, source_id, kind="paragraph", confirmed_by=1, **place):
    return Statement(text, (Citation(source_id, text, **place),), kind, confirmed_by=confirmed_by)


def sample_report(**changes):
    extras = [
        {"via": "http", "author": "Ada Marsh; Office of Lakes", "date": dt.date(2025, 3, 1)},
        {"via": "browser", "date": dt.date(2026, 5, 4)},
        {"via": "archive", "archived_on": dt.date(2019, 7, 2), "date": dt.date(1998, 1, 1)},
        {"via": "snippet"},
    ]
    sources = tuple(
        JudgedSource(number, page.doc_id, page.url, page.title, 95 - 10 * number, 0.7, number < 4, **extra)
        for number, (page, extra) in enumerate(zip(DOCUMENTS, extras, strict=True), 1)
    )
    depth = quoted(DEPTH, 2, confirmed_by=2, section="Depth", anchor="depth")
    sides = (Side(depth, sources[1].date, 0.81), Side(quoted(OLD_DEPTH, 3), sources[2].date, 0.52))
    report = Report(
        run_id="3f9a1c07b2de",
        question=QUESTION,
        status="partial",
        answer=(depth,),
        sections=(Section("How it is measured", (quoted(SONAR, 1, page=4), quoted(COMMAND, 1, "code", page=4))),),
        missing_aspects=("When it was last surveyed",),
        disagreements=(Disagreement("the depth", sides),),
        sources=sources,
        strategy=Strategy(aspects=("How deep it is", "How it is measured", "When it was last surveyed")),
        rounds=(Round(1, ("Lake Orrin depth",), 72.3, Criteria(False, True, False, True, False), seconds=2.5),),
        stop_reason="exhausted",
        quality=Quality(71.5, "good", {"coverage": 72.3, "relevance": 80.0, "authority": 50.0}),
        problems=(Problem("https://slow.example/", "no answer within 30 seconds"),),
        created=dt.datetime(2026, 6, 1, 9, 30, tzinfo=dt.UTC),
        notes=("Skipped 2 .png files.",),
    )
    return replace(report, **changes)


def save(runs, report=None, documents=DOCUMENTS, setup=None):
    report = report or sample_report()
    runs.start(report.run_id, report.question, setup or {})
    for event in (*map(PageRead, documents), Finished(report)):
        runs.record(report.run_id, event)
    return report


def excerpt(number, source_id, *blocks, **place):
    """Each block is (kind, text) or (kind, text, fields). `marked` may be the deciding words themselves."""
    statements = []
    for kind, text, *more in blocks:
        fields = dict(*more)
        if isinstance(words := fields.get("marked"), str):
            fields["marked"] = (text.index(words), text.index(words) + len(words))
        citation = Citation(source_id, text, **place | fields.pop("place", {}))
        statements.append(Statement(text, (citation,), kind, excerpt=number, **fields))
    return tuple(statements)


PROCEDURE = excerpt(
    1,
    1,
    ("paragraph", "Calibrate first. A scan takes 40 minutes.", {"cut_before": True, "marked": "40 minutes"}),
    ("item", "1. Lower the sonar head.", {"depth": 1}),
    ("item", "Keep it clear of the propeller.", {"depth": 2}),
    ("item", "2. Start the scan:", {"depth": 1}),
    ("code", COMMAND, {"depth": 1}),
    ("paragraph", "Do not turn while it runs.", {"depth": 1}),
    ("item", "4. Raise the head.", {"depth": 1, "cut_before": True, "cut_after": True, "place": {"page": 5}}),
    section="Scanning",
    page=4,
    ocr=True,
)
TABLE = excerpt(
    2,
    2,
    ("caption", "Table 2. Basins"),
    ("header", "Basin | Surveyed | Depth (m)"),
    ("row", "North | | 212", {"cut_before": True, "marked": "212"}),
    ("row", "South | 2019 | 96", {"cut_after": True}),
    section="Basins",
    anchor="basins",
    line=31,
)


EXCERPTED = tuple(
    replace(
        from_text("\n\n".join(one.text for one in part), doc_id=page.url, url=page.url, title=page.title), private=False
    )
    for page, part in zip(DOCUMENTS, (PROCEDURE, TABLE), strict=False)
)


def excerpt_report(**changes):
    fields = {
        "question": "How long does a scan take?",
        "status": "answered",
        "confidence": "high",
        "short_answer": ShortAnswer("value", "40 minutes", PROCEDURE[0].citations),
        "answer": PROCEDURE,
        "sections": (Section("Depths", TABLE),),
        "see_also": (Place(4, "Prices", "prices"),),
        "missing_aspects": (),
        "disagreements": (),
    }
    return sample_report(**fields | changes)
