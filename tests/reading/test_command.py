"""`siftwell read` and `read`, on pages of the kinds that have broken other readers."""

import json

import pytest

from siftwell.api.reading import read
from siftwell.errors import InputError, ReadError
from siftwell.extraction.confidence import LOW_CONFIDENCE
from tests.support.cli import siftwell
from tests.support.server import Response, Server
from tests.support.web import article, story

QUICK = {"SIFTWELL_REQUESTS_PER_SECOND": "500"}
HTML = {"Content-Type": "text/html"}


def pdf(*pages):
    """Each page is a line of text, or None for a page that cannot be loaded."""
    font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for text in pages:
        page = f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {font} /Contents {len(objects) + 2} 0 R >>"
        stream = f"BT /F 12 Tf 72 700 Td ({text}) Tj ET"
        objects += [page if text else "null", f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream"]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()


def declared(charset, text):
    return f'<html><head><meta charset="{charset}"></head><body><p>{text}</p></body></html>'.encode(charset)


def lines_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_one_line_for_each_target_in_order_and_in_utf8_under_any_code_page(tmp_path):
    note = tmp_path / "σημείωση.md"
    note.write_text("# 등대\n\nΟ φάρος ανάβει κάθε βράδυ. 등대는 매일 저녁 켜집니다.", encoding="utf-8")
    with Server({"/slow": Response(article("Skerry"), delay=0.3)}) as site:
        targets = [
            site.url("/slow"),
            site.url("/gone"),
            note,
            note.as_uri(),
            tmp_path,
            "absent.md",
            "ftp://a.test/",
            "",
        ]
        result = siftwell("read", *targets, "--allow-private", env=QUICK | {"PYTHONIOENCODING": "cp1252"})
    page, gone, file, uri, folder, absent, ftp, empty = lines = lines_of(result)
    assert (result.returncode, result.stderr) == (0, "")
    assert [line["url"] for line in lines] == list(map(str, targets))
    assert page.keys() >= {"url", "title", "author", "date", "text", "confidence", "via"}
    assert (page["via"], page["title"], file["via"], file["title"]) == ("http", "About Skerry", "file", "등대")
    assert "Ο φάρος" in file["text"] and "Ο φάρος" in result.stdout and uri["text"] == file["text"]
    assert gone == {"url": targets[1], "error": "HTTP 404 Not Found"}
    for line, cause in ((folder, "folder"), (absent, "no such file"), (ftp, "only http"), (empty, "Nothing to read")):
        assert cause in line["error"]


def test_a_file_that_is_empty_or_too_large_is_refused(tmp_path):
    for size, cause in ((0, "empty"), (1_000_001, "limit of 1 MB")):
        (tmp_path / "notes.txt").write_bytes(b"a" * size)
        with pytest.raises(ReadError, match=cause):
            read(tmp_path / "notes.txt", max_file_megabytes=1)


def test_a_private_address_needs_the_flag_and_reading_nothing_is_a_failure():
    with Server({"/": article("Skerry")}) as site:
        result = siftwell("read", site.url("/"))
    assert (result.returncode, site.requests) == (1, [])
    assert "--allow-private" in lines_of(result)[0]["error"] and "--allow-private" in result.stderr


def test_pages_as_the_web_serves_them():
    french, chinese = (
        "Le gardien a déjà allumé le phare près de la côte.",
        "灯塔管理员每天傍晚点亮灯火，照亮远方的海面。",
    )
    filler = "".join(story(f"rock {number}") for number in range(7000))
    routes = {
        "/paper": Response(
            pdf("The first page holds the question.", None, "The third holds the answer."), headers=HTML
        ),
        "/latin": Response(declared("iso-8859-1", french), headers=HTML),
        "/chinese": Response(declared("gb2312", chinese), headers=HTML),
        "/header": Response(
            f"<p>{chinese}</p>".encode("gb2312"), headers={"Content-Type": "text/html; charset=GB2312"}
        ),
        "/huge": f"<html><body><main>{filler}<p>The spare key is under the third step.</p></main>",
    }
    assert len(routes["/huge"]) > 2_500_000
    with Server(routes) as site:
        result = siftwell("read", *map(site.url, routes), "--allow-private", env=QUICK)
    paper, latin, by_meta, by_header, huge = lines_of(result)
    assert "the question" in paper["text"] and "the answer" in paper["text"] and paper["notes"]
    assert (latin["text"], by_meta["text"], by_header["text"]) == (french, chinese, chinese)
    assert "The spare key is under the third step" in huge["text"]


def test_the_function_shows_a_doubtful_page_and_raises_for_a_lost_one():
    with Server({"/wall": "<html><body><p>Please sign in to continue reading this story.</p></body></html>"}) as site:
        wall = read(site.url("/wall"), allow_private=True, requests_per_second=500)
        with pytest.raises(ReadError, match="404"):
            read(site.url("/gone"), allow_private=True)
    assert wall.confidence < LOW_CONFIDENCE and "login" in wall.notes[0]
    with pytest.raises(InputError, match="did you mean `allow_private`"):
        read("notes.md", allow_privat=True)
