"""Another package's reader, found as pip would install it."""

import sys

import pytest

import siftwell
from siftwell.errors import ReadError
from siftwell.extraction.documents import extract
from siftwell.extraction.registry import registered

PLUG_IN = """
def pages(data):
    return ["# Tides", "| port | high water |\\n|---|---|\\n| Leith | 06:10 |"]

def whole(data):
    return data[4:].decode()[::-1]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(*entries):
        site = tmp_path / "site"
        (site / "tides-1.dist-info").mkdir(parents=True)
        (site / "tides_reader.py").write_text(PLUG_IN)
        (site / "tides-1.dist-info/METADATA").write_text("Name: tides\nVersion: 1\n")
        (site / "tides-1.dist-info/entry_points.txt").write_text("\n".join(["[siftwell.readers]", *entries]))
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site))
        registered.cache_clear()

    yield install
    sys.modules.pop("tides_reader", None)
    registered.cache_clear()


@pytest.mark.parametrize("url", ["tides.PDF", "https://example.org/download/7"])
def test_another_package_replaces_the_pdf_reader(install, url):
    install("pdf = tides_reader:pages")
    document = extract(b"%PDF-1.7\n", url=url)
    assert (document.title, document.text) == ("Tides", "Tides\n\nport | high water\nLeith | 06:10")
    assert [(block.kind, block.page) for block in document.blocks] == [("heading", 1), ("header", 2), ("row", 2)]


def test_another_package_adds_a_format_to_folders(install, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "ferry.txt").write_text("The ferry leaves at noon.")
    (folder / "port.tide").write_bytes(b"PK\x03\x04" + b"High water at Leith is at six."[::-1])
    install("tide = tides_reader:whole")
    assert "High water at Leith" in siftwell.search("Leith", within=[folder])["results"][0]["snippet"]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["pdf = tides_reader:gone"], "tides_reader:gone cannot be loaded"),
        (["pdf = tides_reader:pages", "PDF = tides_reader:whole"], "several installed readers"),
        (["pdf = tides_reader:whole"], "UnicodeDecodeError"),
    ],
)
def test_a_reader_that_fails_is_named_with_the_cause(install, entries, cause):
    install(*entries)
    with pytest.raises(ReadError, match=cause):
        extract(b"%PDF-1.7\n\xff", url="tides.pdf")
