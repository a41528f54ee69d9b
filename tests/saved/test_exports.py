import gzip
import hashlib
import io
import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from siftwell import export_run, history, import_run, load_report, resume, verify, watch
from siftwell.api.history import saved_runs
from siftwell.errors import InputError
from siftwell.records.report import Citation, ModelUse, Place, Statement
from siftwell.report.formats import render_bytes
from siftwell.saved import exports
from tests.support.reports import DEPTH, DOCUMENTS, EXCERPTED, SONAR, excerpt_report, sample_report, save


@pytest.fixture
def exported(tmp_path):
    """Made in another person's store."""
    theirs, file = tmp_path / "theirs", tmp_path / "lake.siftwell"
    with saved_runs(home=theirs) as runs:
        pages = [replace(page, raw_digest="ab" * 32) for page in DOCUMENTS]
        save(runs, documents=pages, setup={"sources": ["searxng=http://private-folder"], "allow_private": True})
    export_run("last", file, home=theirs)
    return file


def rewrite(file, edit, *, mend_checksum=True):
    header, body = map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    edit(body)
    text = json.dumps(body)
    if mend_checksum:
        header["sha256"] = hashlib.sha256(text.encode()).hexdigest()
    file.write_bytes(gzip.compress(f"{json.dumps(header)}\n{text}\n".encode()))


def refusal(file):
    with pytest.raises(InputError) as refused:
        import_run(file)
    assert history() == []
    return str(refused.value)


def test_another_person_can_import_read_and_verify(exported):
    report = import_run(exported)
    assert replace(report, notes=report.notes[:-1]) == sample_report()
    assert "sender's copies" in load_report("last").notes[-1]
    assert (verify("last").ok, verify("last").quotes, history()[0].imported) == (True, 4, True)
    assert import_run(exported) == report
    assert len(history()) == 1


def test_an_export_holds_no_setup_and_no_uncited_page(exported):
    content = gzip.decompress(exported.read_bytes()).decode()
    assert "Its water is cold." in content
    for private in ("private-folder", "allow_private", "Rowing boats", "abab"):
        assert private not in content


def test_a_preview_of_an_uncited_page_is_neither_exported_nor_imported(tmp_path):
    file, report = tmp_path / "lake.siftwell", excerpt_report(see_also=(Place(4, preview="Ann earns 91,000 euros."),))
    with saved_runs() as runs:
        save(runs, report, EXCERPTED)
    export_run("last", file)
    assert b"91,000" not in gzip.decompress(file.read_bytes())
    assert import_run(file) == report
    rewrite(file, lambda body: body["report"]["see_also"][0].update(preview="Ann earns nothing."))
    assert import_run(file, home=tmp_path / "theirs").see_also[0].preview is None


@pytest.mark.parametrize("ask_again", [watch, resume])
def test_an_imported_run_searches_nowhere_until_told_where(exported, ask_again, monkeypatch, tmp_path):
    monkeypatch.setenv("SIFTWELL_WITHIN", str(tmp_path))
    rewrite(exported, lambda body: body.update(setup={"within": [str(tmp_path)]}))
    import_run(exported)
    with pytest.raises(InputError, match=r"was imported.*--in or --source"):
        ask_again("last")


def test_an_import_never_replaces_another_run(exported):
    with saved_runs() as runs:
        mine = save(runs, sample_report(question="Mine?"))
    with pytest.raises(InputError, match="different run is already saved"):
        import_run(exported)
    assert load_report("last") == mine


def answer_of(body):
    return body["report"]["answer"][0]


def test_an_edit_breaks_the_checksum(exported):
    rewrite(exported, lambda body: body["report"].update(question="Other?"), mend_checksum=False)
    assert "checksum does not match" in refusal(exported)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda b: answer_of(b).update(text=DEPTH.replace("212", "12")), "statement does not match its quotes"),
        (lambda b: answer_of(b).update(text=f"It is false that {DEPTH}"), "statement does not match its quotes"),
        (lambda b: answer_of(b).update(text=DEPTH[:20]), "statement does not match its quotes"),
        (lambda b: answer_of(b).update(text="It is dry.", verdict="supported"), "does not match its quotes"),
        (lambda b: answer_of(b).update(citations=[]), "cites nothing"),
        (lambda b: answer_of(b)["citations"][0].update(quote="It is dry."), "quote is not in the saved page"),
        (lambda b: answer_of(b)["citations"][0].update(quote=""), "quote is not in the saved page"),
        (lambda b: answer_of(b)["citations"][0].update(source_id=99), "no listed source"),
        (lambda b: b["report"]["disagreements"][0]["sides"][1]["statement"].update(text="No."), "does not match"),
        (lambda b: b["report"]["sources"][1].update(url="https://trusted.example/"), "another address"),
        (lambda b: b["report"]["sources"][1].update(source_id=1), "not numbered in order"),
        (lambda b: b["report"].update(run_id="../../x"), "run id"),
        (lambda b: b["report"].update(run_id="last"), "run id"),
        (lambda b: b["report"]["quality"].update(score=float("nan")), "malformed at report.quality.score"),
        (lambda b: b["report"].update(created="0001-01-01T00:00:00Z"), "date"),
        (lambda b: b["report"].pop("status"), "malformed at report.status"),
        (lambda b: b.update(pages=[0] * 500), "malformed throughout"),
        (lambda b: b.update(pages=[0] * exports.MOST_VALUES), "values, which no export does"),
        (lambda b: b["pages"].pop(), "page is not saved"),
        (lambda b: b["pages"][0].update(text="Short."), "does not fit its text"),
    ],
)
def test_an_edit_under_a_fresh_checksum_is_still_refused(exported, edit, cause):
    rewrite(exported, edit)
    assert cause in refusal(exported)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not made by `siftwell export`"),
        (b'{"question": "A report in JSON"}', "not made by `siftwell export`"),
        (gzip.compress(b"[" * 5000), "not made by `siftwell export`"),
        (gzip.compress(b'{"format": "siftwell-run", "version": 4}\n'), "Upgrade"),
    ],
    ids=["empty", "json", "nested", "newer"],
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "x").write_bytes(content)
    assert cause in refusal(tmp_path / "x")
    assert "No such file" in refusal(tmp_path / "missing")


def test_a_file_that_unpacks_past_the_limit_is_refused(exported, monkeypatch):
    monkeypatch.setattr(exports, "MOST_BYTES", 1000)
    assert "unpacks to over" in refusal(exported)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(10, 1000), st.booleans())
def test_any_damaged_or_missing_byte_is_noticed(exported, at, cut):
    data = exported.read_bytes()
    damaged = data[:at] if cut else data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]
    with saved_runs() as runs, pytest.raises(InputError, match="not imported"):
        exports.import_file(runs, io.BytesIO(damaged), "x")


def test_joined_quotes_pass_and_a_models_sentences_are_counted_apart():
    joined = Statement(f"{DEPTH} {SONAR}", (Citation(1, SONAR), Citation(2, DEPTH)))
    written = Statement("It is deep.", (Citation(2, DEPTH),), verdict="supported")
    with saved_runs() as runs:
        save(runs, sample_report(answer=(joined, written), llm=ModelUse("ollama:small")))
    assert (verify("last").ok, verify("last").reworded) == (True, 1)


@pytest.mark.parametrize(
    ("fields", "holds"),
    [
        ({"verdict": "unchecked", "basis": "gap"}, True),
        ({"verdict": "unchecked", "kind": "heading"}, True),
        ({"verdict": "unsupported", "basis": "stated"}, True),
        ({"verdict": "supported", "basis": "derived"}, True),
        ({"verdict": "supported", "basis": "stated"}, False),
    ],
)
def test_a_models_sentence_needs_a_citation_only_to_be_shown_as_confirmed(fields, holds):
    with saved_runs() as runs:
        save(runs, sample_report(answer=(Statement("It is deep.", (), **fields),), llm=ModelUse("ollama:small")))
    assert verify("last").ok is holds


@pytest.fixture
def with_excerpts(tmp_path):
    with saved_runs(home=tmp_path / "theirs") as runs:
        save(runs, excerpt_report(), EXCERPTED)
    export_run("last", tmp_path / "scan.siftwell", home=tmp_path / "theirs")
    return tmp_path / "scan.siftwell"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda b: b["report"]["short_answer"].update(text="4 hours"), "short answer is not in its quotes"),
        (lambda b: b["report"]["short_answer"]["citations"][0].update(quote="40 minutes!"), "not in the saved page"),
        (lambda b: answer_of(b).update(marked=[5, 5000]), "outside the statement"),
        (lambda b: b["report"]["see_also"][0].update(source_id=99), "no listed source"),
    ],
)
def test_an_edit_to_a_short_answer_a_mark_or_a_place_is_refused(with_excerpts, edit, cause):
    rewrite(with_excerpts, edit)
    assert cause in refusal(with_excerpts)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_whatever_is_imported_can_be_shown(with_excerpts, tmp_path, data):
    def spoil(body):
        holder, key = body, "report"
        while (
            isinstance(inner := holder[key], dict | list) and inner and (holder is body or data.draw(st.integers(0, 9)))
        ):
            holder, key = inner, data.draw(st.sampled_from([*inner] if isinstance(inner, dict) else range(len(inner))))
        holder[key] = data.draw(st.sampled_from([None, -1, 0, 10**30, "", [], "row", True]))

    copy = tmp_path / "copy.siftwell"
    copy.write_bytes(with_excerpts.read_bytes())
    rewrite(copy, spoil)
    with saved_runs() as runs, suppress(InputError):
        report = exports.import_file(runs, io.BytesIO(copy.read_bytes()), "x")
        runs.delete(report.run_id)
        assert all(render_bytes(report, format) for format in ("markdown", "html"))
