import gzip
import hashlib
import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.errors import InputError
from siftwell.fusion import evaluate, fuse_runs, read_run
from siftwell.fusion.arrays import strictly_falling
from siftwell.fusion.files import reading
from siftwell.fusion.files.cells import Cells
from siftwell.fusion.files.layout import RUN, Layout, fields
from siftwell.fusion.files.reading import read_judgments, read_lengths, read_runs
from siftwell.fusion.files.rows import Table

TREC = "1 Q0 a#1 1 2.5 t\n1 Q0 b 2 -1 t\n2 Q0 007 1 3 t\n"
SCORES = {"1": {"a#1": 2.5, "b": -1}, "2": {"007": 3}}
GRADES = {"1": {"a#1": 2, "b": 0}, "2": {"007": 1}}


@pytest.mark.parametrize(
    "content",
    [
        TREC,
        TREC.replace(" ", "\t").replace("\n", "\r\n"),
        TREC.replace(" ", ","),
        TREC.encode("utf-16"),
        TREC.encode("utf-8-sig"),
        gzip.compress(TREC.encode(), mtime=0),
        "# my run of 6 fields\n\n 1  Q0 b 9 -1 t more words\n2 Q0 007 1 3e0 t\n\n1 Q0 a#1 0 2.5 t",
        gzip.compress(TREC[:9].encode(), mtime=0) + gzip.compress(TREC[9:].encode(), mtime=0) + b"\0\0",
        json.dumps(SCORES, indent=1),
        "query_id,doc_id,score\n1,a#1,2.5\n1,b,-1\n2,007,3\n",
        'My run, exported\n\n"Score";"Doc ID";"QID";Note\n2,5;a#1;1;\n;;;\n-1;b;1;"x;y"\n3;007;2\n',
        "qid\tdocno\tscore\n1\ta#1\t2.5\n1\tb\t-1\nqid\tdocno\tscore\n2\t007\t3\n",
        ",qid,docno,score,query\n0,1,a#1,2.5,red cats\n1,1,b,-1,red cats\n2,2,007,3,dogs\n",
        "1,a#1,2.5\n1,b,-1\n2,007,3\n",
    ],
)
def test_runs_as_people_save_them(write, content):
    assert dict(read_run(write("run", content))) == SCORES


@pytest.mark.parametrize(
    "content",
    [
        "1 0 a#1 2\n1 0 b 0\n2 Q0 007 1\n",
        "query-id\tcorpus-id\tscore\n1\ta#1\t2\n1\tb\t0\n2\t007\t1\n",
        "1\ta#1\t2\n1\tb\t0\n2\t007\t1\n",
        "Topic,Document,Relevant\n1,a#1,2.0\n1,b,no\n2,007,TRUE\n",
        json.dumps(GRADES),
    ],
)
def test_judgments_as_people_save_them(write, content):
    assert read_judgments(write("qrels", content)).rows.as_mapping() == GRADES


@pytest.mark.parametrize("content", ["a 5\nb 70\n", "id,tokens\na,5\nb,70\n", '{"a": 5, "b": 70}'])
def test_lengths(write, content):
    assert read_lengths(write("lengths", content)).tokens == {"a": 5, "b": 70}


@pytest.mark.parametrize(
    "content", ["z\n10\nx,y\n", "doc_id\nz\n\n10\nx,y", '["z", 10, "x,y"]', 'rank,id\n2,10\n1,z\n3,"x,y"\n']
)
def test_plain_lists_take_the_only_query(write, content):
    assert list(fuse_runs([write("list", content), {"q7": ["z"]}])["q7"]) == ["z", "10", "x,y"]


def test_a_plain_list_cannot_stand_for_several_queries():
    with pytest.raises(InputError, match="plain list"):
        evaluate(GRADES, [["b"]])


def test_ids_with_spaces_between_tabs(write):
    assert dict(read_run(write("run", "q 1\tQ0\tmy doc 2\t1\t0.5\tt\n"))) == {"q 1": {"my doc 2": 0.5}}


@pytest.mark.parametrize("document", ["café", "Sië Görî-Biçfîvö", "Buto 👩‍🔧 ✅"])
def test_utf8_ids_stay_as_they_are(write, document):
    assert document in read_lengths(write("lengths", f"doc_id,tokens\nd1,100\nd#2,1500\nd3,20\n{document},7\n")).tokens


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TREC + "1 Q0 b 3 -2 t\n", "line 4: the document b stands twice for query 1, first on line 2"),
        (TREC + "2 Q0 c 2 NaN t\n", "line 4: the score must be a finite number"),
        (TREC + "2 Q0 c 2 high t\n", "line 4: the score 'high' is not a number"),
        (TREC + "\n2 Q0 c 2\n", "line 5: expected 6 field"),
        (TREC + "2 Q0 c 2 1\n2 2 Q0 d 3 1 t\n", "line 4: expected 6 field"),
        ("1 Q0 c\n" + TREC, "line 1: expected 6 field"),
        ("1 Q0 c\n", "line 1: expected `query Q0"),
        ("1 Q0 a 1 2.5 t\n1 Q0 b\n", "line 2: expected 6 field"),
        (TREC + "2 Q0 my doc 2 1 t\n", "line 4: the rank 'doc' is not a number"),
        ("1 0 a 1\n", "line 1: .* Give the judgments first"),
        ("1\ta\t1\n1\tb\t2\n", "line 1: the third field may be a rank or a score"),
        ("qid,docid,bm25\n1,a,2\n", "line 1: no column holds the score"),
        ("qid,rank,score\n1,1,2\n", "line 1: no column holds the document"),
        ("qid,docid,score\n1,a,2,5\n", "line 2: expected 3 field"),
        ("1,b,3\nqid,docid,score\n1,a,2\n", "line 1: a row above the header"),
        (TREC + "2 Q0 a\0b 2 1 t\n", "is not text"),
        ("a\nb\na\n", "line 3: the document a stands twice"),
        ('{"1": {\n"a": 1,\n"a": 2}}', "line 3: the document a stands twice"),
        ('{"1": {"b": 1},\n"2": {\n"b": NaN}}', "line 3: the score of b for query 2"),
        ('{"1": {"a": 1},\n"1": {"b": 1}}', "line 2: the query 1 stands twice"),
        ('{"1": {"a": 1,\n}}', "line [12]: not valid JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(gzip.compress(TREC.encode())[:-9], "damaged gzip", id="cut"),
    ],
)
def test_faults_name_the_file_and_line(write, content, message):
    with pytest.raises(InputError, match=rf"bad\.run.* {message}"):
        read_run(write("bad.run", content))


@pytest.mark.parametrize(
    ("content", "message"),
    [("1 0 a 1\n1 0 a 0\n", "line 2: .* twice"), ("1 0 a 0.5\n", "whole"), (TREC, "judgments first"), ("", "no judg")],
)
def test_faulty_judgments(write, content, message):
    with pytest.raises(InputError, match=message):
        read_judgments(write("qrels", content))


def test_lines_are_counted_across_blocks(write):
    lines = "".join(f"{number % 3} Q0 doc{number} 1 {number} t\n" for number in range(30_000))
    assert [len(ranking) for ranking in read_run(write("run", lines)).values()] == [10_000] * 3
    with pytest.raises(InputError, match=r"line 30001: .* first on line 5\."):
        read_run(write("run", lines + "1 Q0 doc4 1 1 t\n"))


def test_a_file_that_unpacks_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than 1 MiB"):
        read_run(write("run.gz", gzip.compress(b"\n" * (3 << 20))))


@given(st.text("a1#,;\t \"'é\x1b\f\n", max_size=30), st.sampled_from([None, ",", "\t", ";"]))
def test_a_block_is_split_as_its_lines_are(text, delimiter):
    cells = Cells.of(f"{text}\n".encode(), Layout(delimiter, 0, None, 0, None), 0)
    spans = list(zip(cells.starts, cells.ends, strict=True))
    found = {
        line: [cells.text[start:end].decode() for start, end in spans[first : first + count]]
        for line, first, count in zip(cells.lines, cells.first, cells.counts, strict=True)
    }
    assert found == {at: row for at, line in enumerate(text.split("\n")) if (row := fields(line, delimiter))}


NUMBERS = st.floats(allow_nan=False, allow_infinity=False).map(repr) | st.from_regex(
    r'[-+]?[0-9]{0,22}[.,]?[0-9]{0,22}(e-?[0-9]{1,2})?|true|null|"1"|1,\[2|3\]', fullmatch=True
)


@given(st.lists(NUMBERS.filter(bool), min_size=1, max_size=3))
def test_scores_are_read_to_the_last_bit_as_float_reads_them(numbers):
    text = TREC + "".join(f"q Q0 d{place} 1 {number} t\n" for place, number in enumerate(numbers))
    try:
        expected = [float(number) for number in numbers]
    except ValueError:
        with pytest.raises(InputError, match="is not a number"):
            Table(text.encode(), RUN, "run").rows()
    else:
        assert Table(text.encode(), RUN, "run").rows().values[3:].tolist() == expected


IDS = st.builds(str.__mul__, st.text("ab1é#", min_size=1, max_size=3), st.sampled_from([1, 1, 4, 8, 30]))


@given(st.dictionaries(st.tuples(IDS, IDS), st.sampled_from([0.5, 1.0, -2.0]), min_size=1))
def test_lines_in_any_order_give_trec_evals_ranking(scores):
    text = "".join(f"q{query} Q0 {document} 1 {score} t\n" for (query, document), score in scores.items())
    expected = {f"q{query}": [] for query, _ in scores}
    for query, document in sorted(scores, key=lambda pair: (scores[pair], pair[1]), reverse=True):
        expected[f"q{query}"].append(document)
    assert {
        query: ranking.ids() for query, ranking in Table(text.encode(), RUN, "").rows().ranked().items()
    } == expected


@given(st.text('12a#,;"{}[]:. \t\n', max_size=40))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "anything"
    path.write_text(text)
    try:
        assert all(all(ranking) for ranking in read_run(path).values())
    except InputError as error:
        assert "anything" in str(error)


def test_names_are_stems_until_they_clash(write):
    paths = [write(name, TREC) for name in ("a.txt", "b.txt", "b.csv", "x/c.run", "y/c.run", "d.txt", "d.txt")]
    assert [run.name for run in read_runs(paths)] == ["a", "b.txt", "b.csv", *map(str, paths[3:5]), "d#6", "d#7"]


@given(st.lists(st.sampled_from([0.0, 1e-300, -1e-300, 1 / 61, 1 / 61 + 1e-17, 1.0, -3.5, 1e30]), min_size=1))
def test_written_scores_fall_strictly_even_in_single_precision(scores):
    scores = np.array(sorted(scores, reverse=True))
    written = strictly_falling(scores)
    assert all(one > other for one, other in pairwise(written.astype(np.float32)))
    assert written == pytest.approx(scores, rel=1e-5, abs=1e-40)


@pytest.mark.parametrize(
    ("name", "format"), [("out.run", None), ("out.gz", None), ("out.csv", None), ("out.json", None), ("out", "ranx")]
)
@pytest.mark.parametrize("method", ["rrf", "log_isr"])
def test_a_fused_run_with_ties_keeps_its_order(tmp_path, name, format, method):
    fused = fuse_runs([{"q": ["c#", "=1+1", "'-z"]}, {"q": ["a,b", "y", "'x"]}, {"q": ["b"], "p": ["b"]}], method)
    assert len(set(fused["q"].values())) <= 3
    fused.write(tmp_path / name, format)
    assert {q: list(ranking) for q, ranking in read_run(tmp_path / name).items()} == {q: list(fused[q]) for q in fused}


def test_csv_holds_no_formula_and_the_record_stands_beside_it(write, tmp_path):
    source = write("in.txt", "=cmd\nb\n")
    fuse_runs([source], k=7).write(tmp_path / "out.csv")
    assert "1,'=cmd,1,0.125\n" in (tmp_path / "out.csv").read_text()
    record = json.loads((tmp_path / "out.csv.record.json").read_text())
    assert record["parameters"]["k"] == 7
    assert record["inputs"]["runs"]["in"]["sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()


def test_a_failed_write_keeps_the_earlier_file(write):
    path = write("out.run", TREC)
    with pytest.raises(InputError, match="holds a space"):
        fuse_runs([["my doc"]]).write(path)
    assert path.read_text() == TREC
    assert list(path.parent.iterdir()) == [path]
