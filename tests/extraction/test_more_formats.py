import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siftwell.errors import ReadError
from siftwell.extraction.passages import split_passages
from siftwell.text.safe import printable
from tests.support.extracted import blocks, places, read
from tests.support.samples import epub

VENDORS = 'vendor,renewal,cost\nMüller Café,2027-02-01,"18,000"\nMailco,2026-11-01,2400\n'


@pytest.mark.parametrize(
    "data",
    [
        VENDORS,
        "vendor;renewal;cost\r\nMüller Café;2027-02-01;18,000\r\nMailco;2026-11-01;2400".encode("cp1252"),
        "vendor\trenewal\tcost\nMüller Café\t2027-02-01\t18,000\nMailco\t2026-11-01\t2400".encode("utf-16"),
        "\ufeffsep=,\n" + VENDORS,
        "\n,,\n" + VENDORS.replace("\nMail", "\n,,\n\nMail"),
        "".join(f",{line},,\n" for line in VENDORS.splitlines()),
        gzip.compress(VENDORS.encode()),
    ],
    ids=["plain", "windows", "tabs", "stated", "empty rows", "empty columns", "packed"],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert blocks(read(data, "a.CSV")) == [
        ("header", "vendor | renewal | cost"),
        ("row", "Müller Café | 2027-02-01 | 18,000"),
        ("row", "Mailco | 2026-11-01 | 2400"),
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Costs\nFrom:,Ann\nitem,kind,cost\nclay,raw,4", ["Costs; From: Ann", "item | kind | cost"]),
        ("item,cost\n,(EUR)\nclay,4", ["item | cost (EUR)"]),
        ("item,least,most\n,pay a,pay a\n,day,week\nclay,4,5", ["item | least pay a day | most pay a week"]),
        (",plan,cost\nash,open,unknown\nclay,4,5", ["| plan | cost"]),
        ("item,2024,2025\nclay,4,5", ["item | 2024 | 2025"]),
        ("item,2024-01,2024-02,2024-03\nclay,4,5,6", ["item | 2024-01 | 2024-02 | 2024-03"]),
        ("item,2024,change\nclay,4,5%", ["item | 2024 | change"]),
        (f"when,{'why ' * 40}so\n9:30,no", [f"when | {'why ' * 40}so"]),
        ("clay,2024\nsand,2025", []),
        ("clay,4,5\nsand,6,7", []),
        ("a,b,,\n1,2,,x,y\n3,4,,5,6", ["a | b", "x | y"]),
    ],
)
def test_the_header_is_found(source, expected):
    assert [text for kind, text in blocks(read(source, "a.csv")) if kind != "row"] == expected


def test_a_quote_that_is_never_closed_swallows_no_row():
    document = read('part\tnote\nnail\t"2 inch\nscrew\t"flat" head', "a.tsv")
    assert document.text == 'part | note\nnail | "2 inch\nscrew | "flat" head'
    assert [block.line for block in document.blocks] == [1, 2, 3]


def test_a_book_is_read_in_the_order_of_its_spine():
    document = read(epub("<h1>Clay</h1><p>10<sup>6</sup> pots<script/> wait.</p>", "<h1>Fire</h1><p>Slowly.</p>"), "a")
    assert (document.title, document.author) == ("Kilns", "Ada Marsh")
    assert places(document) == [(("Clay",), None, "10^6 pots wait."), (("Fire",), None, "Slowly.")]
    with pytest.raises(ReadError, match="DRM"):
        read(epub("x", extra={"META-INF/encryption.xml": '<e><CipherReference URI="b/c 0.xhtml"/></e>'}), "a.epub")


def test_a_notebook_has_its_prose_code_and_printed_results():
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[1m4.1\x1b[0m\n"]},
        {"data": {"image/png": "AAAA", "text/plain": "<Figure size 640x480>"}},
        {"data": {"text/html": "<table><tr><th><th>rate<tr><th>Q2<td>4.1</table>", "text/plain": "rate"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": "# Churn"},
        {"cell_type": "code", "source": ["a()"], "outputs": outputs},
    ]
    assert blocks(read(json.dumps({"cells": cells}), "a.ipynb")) == [
        ("heading", "Churn"),
        ("code", "a()"),
        ("code", "100%\n4.1"),
        ("header", "| rate"),
        ("row", "Q2 | 4.1"),
    ]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        (
            "a.py",
            'N = 7\n\n\n# Why.\n@cache\ndef a():\n    """\n    class b is\n    """\nclass C:\n    pass',
            {1: None, 4: "a", 10: "C"},
        ),
        ("a.go", "package a\n\n/*\nfunc no()\n*/\nfunc (k *Kiln) Fire() {\n\tif x {\n\t}\n}", {1: None, 3: "Fire"}),
        ("a.c", "static int fire(int n)\n{\n  return heat(n);\n}\n\nint n = 1;", {1: "fire", 6: None}),
        ("a.ts", "export const fire = async (n) => {\n  for (;;) {\n  }\n}", {1: "fire"}),
        (
            "a.java",
            "class K {\n  void a() {\n" + "    x();\n" * 40 + "  }\n  int b(int n) {\n  }\n}",
            {1: "K", 2: "K.a", 44: "K.b"},
        ),
        ("a.toml", "a = 1\n[tool.kiln]\nheat = 9", {1: None, 2: "tool.kiln"}),
        ("a.yaml", "kiln:\n  door:\n    open: no\nshed:\n  size: 2", {1: "kiln", 4: "shed"}),
        ("run", "#!/bin/sh\nfire() {\n  :\n}", {1: "fire"}),
    ],
)
def test_code_keeps_its_lines_and_is_cut_at_definitions(name, source, expected):
    document = read(source, name)
    assert document.text == source
    assert {block.line: block.anchor for block in document.blocks} == expected


def test_the_parts_of_a_long_definition_have_its_name_and_their_lines():
    document = read("def fire():\n" + "    heat = heat + 1\n" * 200, "kiln.py")
    passages = split_passages(document)
    assert len(passages) > 3 and {passage.label for passage in passages} == {"kiln.py > fire"}
    assert all(one.blocks[0].line == document.text.count("\n", 0, one.start) + 1 for one in passages)


def test_asciidoc():
    source = """= Kilns
:peak: 1,200

// A comment.
It reaches *{peak}* degrees in 10^2^ [.line-through]#days# minutes; see link:b.html[`a_b_c`].

WARNING: Hot.

--slow::
  Halves the rate.

----
fire *now*
----
include::more.adoc[]
"""
    document = read(source, "a.adoc")
    assert blocks(document)[1:] == [
        ("paragraph", "It reaches 1,200 degrees in 10^2 minutes; see a_b_c."),
        ("paragraph", "Warning: Hot."),
        ("heading", "--slow"),
        ("paragraph", "Halves the rate."),
        ("code", "fire *now*"),
    ]
    assert document.title == "Kilns" and "more.adoc" in document.notes[0]


def test_org():
    source = """#+TITLE: Kilns
* TODO Fire
DEADLINE: <2026-03-01 Sun>
:PROPERTIES:
:Owner: Ann
:END:
# A comment.
It costs +20+ *35* euros, in /etc/kiln or [[file:b.org][the shed]].
#+begin_src sh
fire /now/
#+end_src
* COMMENT Old
** Older
Gone.
"""
    document = read(source, "a.org")
    assert document.title == "Kilns"
    assert [text for _, text in blocks(document)] == [
        "TODO Fire",
        "DEADLINE: 2026-03-01 Sun",
        "Owner: Ann",
        "It costs 35 euros, in /etc/kiln or the shed.",
        "fire /now/",
    ]


def test_latex():
    source = r"""\documentclass{article}\newcommand{\size}{412}\newcommand{\both}[2]{#1 and #2}
\title{On \emph{kilns}}\author{Ada \and Bo}
\begin{document}\maketitle
\section{Method}\label{m}
We fired \size{} pots (5\%) % not 500
at \SI{50}{\micro\gram}, \both{caf\'e}{\verb|a_%|} \sout{20}35, with $10^{-6} + \frac{a+b}{2} x^{n+1}$~\cite{ada}.
\begin{enumerate}\item Load. \item Fire \url{a.org/~b%20c} at $\le 9$ \textless{} \S 2.\end{enumerate}
\iffalse Never. \fi
\begin{verbatim}
100% \raw
\end{verbatim}
\end{document} After."""
    document = read(source, "a.tex")
    assert (document.title, document.author) == ("On kilns", "Ada; Bo")
    assert [text for _, text in blocks(document)] == [
        "Method",
        "We fired 412 pots (5%) at 50 µg, café and a_% 35, with 10^-6 + (a+b)/2 x^(n+1) [ada].",
        "1. Load.",
        "2. Fire a.org/~b%20c at ≤ 9 < § 2.",
        "100% \\raw",
    ]


def test_subtitles_are_a_transcript_with_speakers_and_times():
    vtt = """WEBVTT

NOTE not said

id-1
00:00.000 --> 00:02.000 align:start
<v Ann>We agreed to

00:02.000 --> 00:04.000
<v Ann>drop <i>IE11</i>.

03:05.000 --> 03:06.000
Bo Reed: Good &amp; done.
"""
    assert places(read(vtt, "a.vtt")) == [
        (("0:00:00",), None, "Ann: We agreed to drop IE11."),
        (("0:03:05",), None, "Bo Reed: Good & done."),
    ]
    assert (
        read("1\n00:00:01,000 --> 00:00:02,000\nIt costs\n\n2\n00:00:03,000 --> 00:00:04,000\n40\n", "a.srt").text
        == "It costs 40"
    )


def test_each_entry_of_a_log_stands_alone():
    log = "\x1b[31mERROR\x1b[0m disk full\n  at write()\n  at main()\nretrying now\n"
    assert blocks(read(gzip.compress(log.encode()), "app.log.2.gz")) == [
        ("item", "ERROR disk full"),
        ("code", "  at write()\n  at main()"),
        ("item", "retrying now"),
    ]


def test_a_gzip_file_is_refused_if_it_is_cut_or_too_large(monkeypatch):
    packed = gzip.compress(b"word " * 300_000)
    with pytest.raises(ReadError, match="cut short"):
        read(packed[:-30], "a.txt.gz")
    monkeypatch.setattr("siftwell.extraction.reading.MOST_UNPACKED_MEGABYTES", 1)
    with pytest.raises(ReadError, match="limit of 1 MB"):
        read(packed, "a.txt.gz")


SYNTAX = {
    "md": "[[ ]] %% == $ <script> <!-- <b> ``` -_ 1._ >_[!note] :::tip | |---| #_ ^abc <ol> ---",
    "mdx": '<Tab_ { } " {/* */} import_a_from_"b" ``` > label="a"',
    "txt": "| +--+ --- __ \t 1._ -_ 5 $_a │ 1.2._",
    "csv": ', ; \t " 1 2020 sep=; (a)',
    "adoc": "=_ *_ .._ |=== | 2+| .3+| 0+| ---- a::_ + [cols=3] [ * ` ^ {a} :a:_{a}{a} link: NOTE:_ .T ,===",
    "org": "*_ **_COMMENT -_ __ | |- #+begin_src #+end_src #+title: :a:_b :_ [[ ]] _* _+ ^{ } DEADLINE:_<a>",
    "tex": r"\begin{enumerate} \end{itemize} \item \begin{tabular}{l} \end{tabular} & \\ \multirow{2}{*}{ { } $ \frac ^"
    r" % \section \newcommand{\a}[1]{#1\a{#1}} \a \caption \verb| \sqrt \begin{document} \href",
    "py": 'def_a(): class_B: ____ @x #_c int_a(b)_{ } [s] k: \t { """ /* */',
    "vtt": "00:01.000_-->_00:02.000 9:59:01.000_--> <v_A> Ann:_ 1 < {\\",
    "eml": 'From:_"a To:_<@ Date:_99_Jan Subject:_=?x?b?a?= Content-Type:_multipart/mixed;boundary=b --b >_'
    " Content-Type:_message/rfc822 Content-Type:_text/html;charset=zz Content-Disposition:_attachment;filename=a.csv",
}


@pytest.mark.parametrize("ending", SYNTAX)
@settings(max_examples=40)
@given(st.data())
def test_any_source_gives_clean_text_and_ordered_blocks(ending, data):
    tokens = [*(token.replace("_", " ") for token in SYNTAX[ending].split(" ")), "a ", "\n", "\n", "\n\n"]
    document = read("".join(data.draw(st.lists(st.sampled_from(tokens), max_size=40))), f"a.{ending}")
    assert document.text == printable(document.text)
    assert all(text.strip() for _, text in blocks(document))
    assert all(a.end < b.start for a, b in zip(document.blocks, document.blocks[1:], strict=False))
    assert all(document.text[link.start : link.end].strip() for link in document.links)
    assert all(document.text[one.start :].startswith(one.text) for one in split_passages(document))
