import datetime as dt
import io
import json
import struct
import zipfile

import pytest

from siftwell.errors import ReadError
from siftwell.extraction.unwanted import is_generated
from siftwell.index.files import list_folder
from tests.support.extracted import blocks, places, read
from tests.support.samples import zipped

KEY = "6650a1b2-3c4d-4e5f-8a9b-0c1d2e3f4a5b"
NOTION_ID = "5d1f0c9ab37e4c28a6f4e0b19d7c3a52"
DAY = [
    {"type": "message", "user": "U1", "ts": "1741684300.000100", "text": "<@U2>: *20* ~10~ pots &amp; lids? <#C1>"},
    {"type": "message", "user": "U2", "ts": "1741684301.000100", "subtype": "channel_join", "text": "joined"},
    {"type": "message", "username": "Kiln", "ts": "1741684302.000100", "attachments": [{"text": "<http://k|Hot>"}]},
    {"type": "message", "user": "U2", "ts": "1741684303.000100", "thread_ts": "1741684300.000100", "text": "Sí."},
]
EXPORTS = {
    "slack/users.json": json.dumps([{"id": "U1", "real_name": "Ann"}, {"id": "U2", "profile": {"real_name": "Bo"}}]),
    "slack/channels.json": json.dumps([{"id": "C1", "name": "shop"}]),
    "slack/shop/2025-03-11.json": json.dumps(DAY),
    "graph/pages/Kiln.md": f"alias:: [[Oven]]\n\n- Fire at 900.\n  id:: {KEY}\n  owner:: [[Ann]]\n\t- Slowly.\n",
    "graph/journals/2025_03_04.md": f"- DONE Load\n  :LOGBOOK:\n  CLOCK: [2025]\n  :END:\n- {{{{embed (({KEY}))}}}}\n",
}
SAID = "Ann: @Bo: 20 pots & lids? #shop\n\nBo (in a thread): Sí.\n\nKiln: Hot"


@pytest.fixture
def exported(tmp_path):
    for name, text in EXPORTS.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return lambda name: read(EXPORTS[name], (tmp_path / name).as_uri())


def test_a_day_of_slack_has_names_and_threads(exported):
    document = exported("slack/shop/2025-03-11.json")
    assert (document.title, document.date, document.text) == ("#shop 2025-03-11", dt.date(2025, 3, 11), SAID)
    assert not is_generated(json.dumps(DAY * 100).encode())


def test_logseq_shows_its_properties_and_references_but_not_its_machinery(exported):
    page, journal = exported("graph/pages/Kiln.md"), exported("graph/journals/2025_03_04.md")
    assert page.text == "alias: Oven\n\nFire at 900.\n\n(owner: Ann)\n\nSlowly." and "Oven" in page.names
    assert (journal.text, journal.blocks[-1].line) == ("DONE Load\nFire at 900.", 5)
    assert "not in its graph" in read(EXPORTS["graph/journals/2025_03_04.md"], "alone.md").notes[0]


def test_logseqs_copies_of_earlier_pages_are_not_listed(tmp_path):
    (tmp_path / "logseq/bak").mkdir(parents=True)
    for name in ("logseq/config.edn", "logseq/bak/Kiln.md", "Kiln.md", "all.zip"):
        (tmp_path / name).write_text("- Fire.")
    assert sorted(list_folder(tmp_path).stamps) == ["Kiln.md", "all.zip"]


def test_confluence_exported_to_word_with_its_ticks_and_tasks():
    page = """<h1>Plans</h1><table><tr><th>Feature<th>Basic<tr><td>Caf=C3=A9<td><img class=3D"emoticon emoticon-cross"
    alt=3D"(error)"></table><ul class=3D"inline-task-list"><li class=3D"checked">Si=\ngn<li><p>Pay</ul>"""
    head = 'MIME-Version: 1.0\nContent-Type: multipart/related;\n boundary="b"\n\n--b\n'
    source = (
        f"{head}Content-Type: text/html; charset=UTF-8\nContent-Transfer-Encoding: quoted-printable\n\n{page}\n--b--"
    )
    for name in ("a.doc", "a.mhtml"):
        assert read(source, name).text == "Plans\n\nFeature | Basic\nCafé | ✗\n\n[x] Sign\n[ ] Pay"


def test_notions_tasks_are_kept_though_it_strikes_out_those_that_are_done():
    task = '<ul class="to-do-list"><li><div class="checkbox checkbox-{}"></div> <span class="to-do-children-{}">{}</ul>'
    tasks = task.format("on", "checked", "Sign") + task.format("off", "unchecked", "Pay")
    style = "<style>.to-do-children-checked { text-decoration: line-through }</style>"
    document = read(f'{style}<article class="page"><div class="page-body">{tasks}', f"Move {NOTION_ID}.html")
    assert (document.title, document.text) == ("Move", "[x] Sign\n[ ] Pay")


def test_linked_rows_of_a_database_are_records_and_no_list_of_links():
    tags = '<span class="selected-value">red</span><span class="selected-value">big</span>'
    cells = ['<div class="checkbox checkbox-off"></div>', '<img class="emoticon emoticon-tick" alt="(Haken)">', tags]
    rows = "".join(f"<tr><td><a href=a>Paint the shed</a><td>{cell}" for cell in cells)
    lines = read(f"<table><tr><th>Name<th>State{rows}</table>", "a.html").text.split("\n")
    assert [line.partition(" | ")[2] for line in lines] == ["State", "[ ]", "✓", "red, big"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"text": "~5 or ~9 pots, ~not~ due"}, "~5 or ~9 pots, due"),
        ({"blocks": [{"type": "context", "elements": [{"text": "Hot"}]}]}, "Hot"),
        ({"blocks": [{"elements": [{"type": "rich_text_section", "elements": [{"text": "H"}, {"text": "i"}]}]}]}, "Hi"),
        ({"attachments": [{"fallback": "Gist", "blocks": [{"text": {"text": "Hot"}}]}]}, "Hot"),
        ({"attachments": [{"fallback": "Gist", "fields": None}]}, "Gist"),
        ({"attachments": [{"author_name": "Cy", "text": "Hot"}]}, "Cy: Hot"),
    ],
)
def test_no_word_of_a_slack_message_is_lost(message, expected):
    day = [{"type": "message", "user": "U1", "ts": "1741684300.000100", **message}]
    assert read(json.dumps(day), "2025-03-11.json").text == f"U1: {expected}"


def test_a_zip_file_has_a_section_for_each_document():
    inner = zipped({f"Wiki {NOTION_ID}/Shed {NOTION_ID}.md": "# Shed\n\n## Hours\n\nLocked at 8."})
    others = {"part-1.zip": inner, "a.png": "x", "b.exe": "x", "__MACOSX/c.md": "x", "prod.env": "A=1", "d.pdf": "x"}
    document = read(zipped(EXPORTS | others), "all.zip")
    sections = {headings: text for headings, _, text in places(document)}
    assert sections["Wiki/Shed.md", "Hours"] == "Locked at 8."
    assert sections["slack/shop/2025-03-11.json",] == SAID
    assert sections["graph/journals/2025_03_04.md",].endswith("Fire at 900.")
    assert [note.split()[0] for note in document.notes] == ["prod.env", "d.pdf", "1"] and "A=1" not in document.text


def test_a_zip_file_is_refused_past_its_limits(monkeypatch):
    small = bytearray(zipped({"a.md": "x"}))
    struct.pack_into("<I", small, small.rindex(b"PK\x01\x02") + 24, 201_000_000)  # its stated size
    with pytest.raises(ReadError, match="200 MB"):
        read(zipped({"a.zip": bytes(small)}), "a.zip")
    deep = zipped({"a.md": "x"})
    for _ in range(3):
        deep = zipped({"a.zip": deep})
    with zipfile.ZipFile(unbounded := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.md", "x")
    for data, name, cause in [
        (unbounded.getvalue(), "a.zip", "Deflate"),
        (deep, "a.zip", "nothing in this archive"),
        (deep[:50], "a.zip", "damaged"),
        (zipped({"a.md": "x"}), "https://example.org/a.zip", "download it"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read(data, name)
    monkeypatch.setattr("siftwell.extraction.archive.MOST_FILES", 2)
    with pytest.raises(ReadError, match="limit of 2 documents"):
        read(zipped(EXPORTS), "a.zip")


def test_a_zip_file_keeps_what_was_read_when_time_runs_out(monkeypatch):
    answers = iter([True, False])
    monkeypatch.setattr("siftwell.extraction.archive.has_time", lambda seconds: next(answers))
    document = read(zipped({"a.md": "First.", "b.md": "Second."}), "a.zip")
    assert blocks(document)[-1] == ("paragraph", "First.") and "1 of its files unread" in document.notes[0]
