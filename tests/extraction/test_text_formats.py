import datetime as dt

import pytest

from siftwell.errors import ReadError
from siftwell.extraction.documents import from_text
from siftwell.text.dates import stated_date
from tests.support.extracted import blocks, places, read

NOTES = """---
title: Firing notes
author: [Ada Marsh, Bo Reed]
date: 2024-03-05
---
- [Set-up](#set-up)
- [Again](#set-up-1)

## Set-up & `use`!

Load the **kiln** as the
[guide](https://example.org) says, with a List<Pot> from [[shelves|the shelf]].

```sh
fire  --slow
  # gently
```

## Set-up & `use`!

> [!NOTE]
> It gets hot.

| Clay | Cone |
|---|---|
| Stone | 6 |
"""


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_markdown(save):
    document = read(save(NOTES), "NOTES.MD")
    assert (document.title, document.author, document.date) == (
        "Firing notes",
        "Ada Marsh; Bo Reed",
        dt.date(2024, 3, 5),
    )
    assert places(document) == [
        ((), None, "author: Ada Marsh, Bo Reed\ndate: 2024-03-05"),
        (
            ("Set-up & use!",),
            "set-up--use",
            "Load the kiln as the guide says, with a List<Pot> from the shelf.\n\nfire  --slow\n  # gently",
        ),
        (("Set-up & use!",), "set-up--use-1", "Note: It gets hot.\n\nClay | Cone\nStone | 6"),
    ]


@pytest.mark.parametrize("matter", ['+++\ntitle = "Part 1: Clay"\n+++', "---\nTitle: Part 1: Clay\n---"])
def test_other_front_matter(matter):
    document = read(f"{matter}\nWedge it.", "a.md")
    assert (document.title, document.text) == ("Part 1: Clay", "Wedge it.")


def test_text_between_rules_is_not_front_matter():
    assert "Wedge it" in read("---\nWedge it well.\n\n---\nThen throw.", "a.md").text


@pytest.mark.parametrize(
    ("text", "day"),
    [("5 March 2024", 5), ("2024/03/05", 5), ("25.03.2024", 25), ("03/05/2024", None), ("March 2024", None)],
)
def test_a_date_counts_only_if_it_is_unambiguous(text, day):
    assert stated_date(text) == (day and dt.date(2024, 3, day))


def test_plain_text():
    text = """Firing
======

The kiln takes eight hours to reach its peak, and must then be left shut until
Tuesday, so that it can cool slowly.

- wear gloves
- open the vent

Ada 555 0101
Bo 555 0102

    $ fire --slow
"""
    document = read(text, "firing.txt")
    assert document.title == "Firing"
    assert blocks(document)[1:] == [
        ("paragraph", " ".join(text.splitlines()[3:5])),
        ("item", "wear gloves"),
        ("item", "open the vent"),
        ("paragraph", "Ada 555 0101"),
        ("paragraph", "Bo 555 0102"),
        ("code", "$ fire --slow"),
    ]


def test_wrapped_chinese_is_joined_without_a_space():
    line = "软件包管理系统是这个操作系统里面最重要的一个组成部分之一它负责"
    assert read(f"{line}\n安装软件。", "a.txt").text == f"{line}安装软件。"


def test_sphinx_markup_keeps_its_text():
    source = """:mod:`kiln` module
==================

.. toctree::

   other

.. class:: Kiln(size)
   :noindex:

   Holds |many| pots; see :meth:`~kiln.Kiln.fire` and :ref:`the guide <guide>`.

   .. method:: fire(cone=6)

      Heats it::

         kiln.fire()

      .. versionchanged:: 2.1
         The *cone* is optional.

.. homemade::

   It is ``heavy``.

.. |many| replace:: forty
"""
    document = read(source, "kiln.rst.txt")
    assert document.title == "kiln module"
    assert [(headings, text) for headings, _, text in places(document)] == [
        (("Kiln(size)",), "Holds forty pots; see fire() and the guide."),
        (
            ("Kiln(size)", "fire(cone=6)"),
            "Heats it:\n\nkiln.fire()\n\nChanged in version 2.1: The cone is optional.",
        ),
        ((), "It is heavy."),
    ]


def test_restructured_text_reads_no_other_file(tmp_path, capsys):
    secret = tmp_path / "secret.txt"
    secret.write_text("swordfish")
    source = f"Hello *there.\n\n.. include:: {secret}\n\n.. raw:: html\n   :file: {secret}\n\n"
    document = read(f"{source}.. csv-table::\n   :file: {secret}\n", "a.rst")
    assert document.text == "Hello *there."
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.rst", "a.html"])
def test_an_empty_file_is_an_empty_document(name):
    assert places(read(b"", name)) == []


@pytest.mark.parametrize("name", ["picture", "picture.txt", "picture.html"])
def test_binary_data_is_refused(name):
    with pytest.raises(ReadError, match="not"):
        read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 8, name)


def test_given_text_stays_as_it_is():
    text = " A  *wrapped*\nline.\nNext <b>one</b>.\n\n\nLast\u200b. "
    document = from_text(text, doc_id="7", url="corpus:7")
    assert document.text == text
    assert [text for _, text in blocks(document)] == ["A  *wrapped*\nline.", "Next <b>one</b>.", "Last\u200b."]
    assert from_text("a\ud800b", doc_id="8", url="corpus:8").text == "a\ufffdb"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("5 €", "utf-8"),
        ("°C ± 2", "utf-8"),
        ("Il caffè è pronto in cucina, perché la città si sveglia presto.", "cp1252"),
        ("软件包很重要。", "gbk"),
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.rst", "a.html"])
def test_an_undeclared_encoding_is_detected(text, codec, name):
    assert read(text.encode(codec), name).text == text


def test_terminal_colours_and_padding_are_not_text():
    assert read("\x1b[1;32mCafé\x1b[0m opens.\0", "log.txt").text == "Café opens."


def test_a_heading_with_nothing_beneath_it_can_be_found():
    assert places(read("# Office\n\n## The gate code is 4417", "a.md")) == [((), "office", "The gate code is 4417")]


@pytest.mark.parametrize(
    ("url", "title"),
    [
        ("notes/Kiln v1.2.rst.txt", "Kiln v1.2"),
        ("http://[odd/my%20notes.txt?a=b", "my notes"),
        ("http://a.org/", "a.org"),
    ],
)
def test_the_name_stands_in_for_a_title(url, title):
    assert read("Some words.", url).title == title


@pytest.mark.parametrize(
    ("source", "day"),
    [
        ("---\ndate: 2019-01-10\nlastmod: 2024-05-02\n---\nText.", "2024-05-02"),
        ("---\ndate: 2019-01-10\n---\n**Last updated:** May 2, 2024", "2024-05-02"),
        ("Text.\n\n" * 20 + "This policy was last revised on 2 May 2024.", "2024-05-02"),
        ("Stand: 25.05.2024", "2024-05-25"),
        ("The kiln was updated on 2 May 2024.", "None"),
        ("Text.\n\n" * 20 + "Updated 2 May 2024\n\n" + "Text.\n\n" * 20, "None"),
    ],
)
def test_a_note_is_dated_by_its_last_revision(source, day):
    assert str(read(source, "a.md").date) == day


@pytest.mark.parametrize(
    "revision",
    [
        '<meta property="article:modified_time" content="2024-05-02T09:00:00Z">',
        '<script type="application/ld+json">{"dateModified": "2024-05-02"}</script>',
    ],
)
def test_a_page_is_dated_by_its_last_revision(revision):
    page = f'<head><meta property="article:published_time" content="2019-01-10">{revision}</head><p>Fire the kiln.'
    assert str(read(page).date) == "2024-05-02"
