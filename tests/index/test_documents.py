"""What the index makes of a folder of several formats."""

import gzip
import io
import json
from dataclasses import replace

import docx

import siftwell
from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages

POLICY = [
    "Staff who travel for work may spend up to 45 euros a day on meals, and must keep every receipt.",
    "Hotels are booked by the office. A journey of under 4 hours is made by train, in second class.",
]


def as_docx(paragraphs):
    word = docx.Document()
    word.add_heading("Travel", 1)
    for paragraph in paragraphs:
        word.add_paragraph(paragraph)
    word.save(file := io.BytesIO())
    return file.getvalue()


def test_a_document_and_its_passages_come_back_as_they_were_read(opened, write, tmp_path):
    rows = "".join(f"| kiln{n} | {n} degrees above the floor of the old shed |\n" for n in range(40))
    note = f"---\naliases: [Bertha]\n---\n# Kilns\n\n1. See [[Clay]]\n   - soon\n\n| Name | Heat |\n|---|---|\n{rows}"
    write({"n/pottery/2025-03-11.md": note, "n/tool.py": "x = 1\n\n\ndef fire():\n    pass\n"})
    notes = opened("n", embed_at_once=0, embed_seconds=0)
    for path in ("pottery/2025-03-11.md", "tool.py"):
        file = tmp_path / "n" / path
        read = replace(extract(file.read_bytes(), url=file.as_uri(), doc_id=path), doc_id=f"n/{path}")
        assert notes.document(f"n/{path}") == read
        found = [match.passage for match in notes.search(read.title, limit=1).hits[0].matches]
        assert sorted(found, key=lambda passage: passage.start) == split_passages(read)
    for word in ("pottery", "Bertha", "March"):
        assert notes.ids(word) == ["n/pottery/2025-03-11.md"]
    assert all(match.keyword_score for match in notes.search("heat").hits[0].matches)  # each row has its header


def test_copies_in_two_formats_count_once_and_editions_do_not(opened, write):
    edition = [POLICY[0], POLICY[1].replace("4 hours", "5 hours")]
    write({"n/travel.md": "# Travel\n\n" + "\n\n".join(POLICY), "n/export/Policy.docx": as_docx(POLICY)})
    write(
        {"n/travel.txt": "Page 1\n\n" + "\n\n".join(POLICY), "n/older.html": "<h1>Travel</h1><p>" + "<p>".join(edition)}
    )
    assert sorted(opened("n", embed_at_once=0, embed_seconds=0).ids("meals")) == ["n/older.html", "n/travel.md"]


def test_a_page_s_source_is_found_only_for_what_the_page_lacks(opened, write):
    included = " ".join(f"Option {name} sets how the {name} is stored." for name in "abcdefghijklmnopqrstuvwxyz")
    page = "<h1>Travel</h1><p>" + "<p>".join(POLICY) + f"<h2>Options</h2><p>{included}"
    write({"n/travel.html": page, "n/travel.txt": "\n\n".join(POLICY)})
    write({"m/travel.html": page, "m/travel.txt": "\n\n".join(POLICY).replace("45", "30")})
    assert opened("n", embed_at_once=0, embed_seconds=0).ids("meals") == ["n/travel.html"]
    assert len(opened("m", embed_at_once=0, embed_seconds=0).ids("meals")) == 2


def test_what_is_left_out_for_its_content_is_listed_and_read_when_named(opened, write):
    write({"n/lib.js": "var a=1;" * 2000, "n/program": b"\x7fELF" + bytes(range(256)) * 4})
    write({"n/a.tex": "Kilns.\\input{more}", "n/.env": "A=1"})
    for _ in range(2):
        readiness = opened("n", embed_at_once=0, embed_seconds=0).complete(embed=False)
        assert [(file.path, file.reason) for file in readiness.skipped] == [
            ("n/.env", "it is hidden"),
            ("n/lib.js", "it is minified or generated"),
            ("n/program", "it is not text"),
        ]
        assert readiness.problems == ()
        assert "program (it is not text)" in readiness.notes[0] and ".env" not in readiness.notes[0]
        assert readiness.notes[1] == "n: in a.tex, the files that it includes are not read with it (more)."
    assert opened("n/lib.js", embed_at_once=0, embed_seconds=0).ids("var") == ["n/lib.js"]


def test_a_report_lists_the_skipped_files(write, tmp_path):
    write({"n/travel.md": POLICY[0], "n/film.mkv": "x"})
    report = siftwell.ask("How much may staff spend on meals?", within=[tmp_path / "n"], archive="off")
    assert report.to_dict()["skipped"] == [{"path": str(tmp_path / "n/film.mkv"), "reason": "its type is not read"}]


def test_a_corpus_may_be_packed(opened, write):
    packed = gzip.compress(json.dumps({"id": "a", "text": "Zebras."}).encode())
    write({"n/good.jsonl.gz": packed, "n/cut.jsonl.gz": packed[:20]})
    notes = opened("n", embed_at_once=0, embed_seconds=0)
    assert [problem.where for problem in notes.prepare().problems] == ["n/cut.jsonl.gz"]
    assert notes.ids("zebra") == ["a"]
