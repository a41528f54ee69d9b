"""A question opens and saves only stretches of a very long document."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import siftwell
from siftwell.api.history import saved_runs
from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages
from siftwell.index import snapshot, stretches
from siftwell.index.entries import pack_passages, pack_rest, unpack_passage, unpack_rest
from siftwell.saved.anchoring import frame_of
from siftwell.saved.forgetting import forget_deleted

PIECES = [
    "# Top",
    "## Under 서울",
    "### Deeper",
    "Do these:",
    "A long sentence here. " * 70,
    "- item\n  - inner\n  - inner again\n- next",
    "| Kiln | Heat |\n|---|---|\n" + "| a kiln in the old shed | very hot indeed |\n" * 30,
    "    code",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1), st.lists(st.floats(0, 1), max_size=3))
def test_a_kept_block_has_its_text_offset_and_frame(pieces, shares):
    whole = extract("\n\n".join(["Start.", *pieces]).encode(), url="a.md")
    passages = split_passages(whole)
    entries = [unpack_passage(packed, "a.md", "a.md") for packed in pack_passages(whole, passages)]
    wanted = [whole.blocks[round(share * (len(whole.blocks) - 1))] for share in shares]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "_OPENING", 1)
        rest = unpack_rest(pack_rest(whole, passages))
        part = stretches.document_around([(block.start, block.end) for block in wanted], rest, entries.__getitem__)
    assert all(part.text[block.start : block.end] == whole.text[block.start : block.end] for block in part.blocks)
    for block in wanted:
        ours, theirs = ([page.blocks[at] for at in frame_of(page, page.blocks.index(block))] for page in (part, whole))
        assert ours == theirs
    assert all(" " * 2000 not in passage.text for passage in split_passages(part))


def test_a_run_on_a_long_log_verifies_goes_on_exports_and_forgets(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "LONG_DOCUMENT", 50)
    lines = [f"10:{n % 60:02} INFO worker {n % 7} served order {n} in {n % 90} ms" for n in range(6000)]
    lines[2000] = "10:20 ERROR the payment gateway refused the connection because its certificate has expired"
    lines[5000] = "10:20 ERROR the mail relay stopped because its disk is full"
    log = tmp_path / "logs" / "app.log"
    log.parent.mkdir()
    log.write_text("\n".join(lines))
    quick = {"embed_at_once": 0, "embed_seconds": 0}

    def saved(report):
        with saved_runs() as runs:
            return runs.documents(report.run_id)[str(log)]

    first = siftwell.ask("Why did the payment gateway refuse the connection?", within=[log.parent], **quick)
    (citation,) = (cited for part in first.answer for cited in part.citations if cited.quote == lines[2000])
    page = saved(first)
    assert citation.line == 2001
    assert citation.offset == log.read_text().index(lines[2000]) == page.text.index(lines[2000])
    assert len(page.blocks) < 3000
    assert siftwell.verify(first.run_id, live=True, **quick).ok

    second = siftwell.ask("Why did the mail relay stop?", follow=first.run_id, **quick)
    assert any(lines[5000] == part.text for part in second.answer)
    assert saved(second).has_blanks
    assert siftwell.verify(second.run_id).ok

    siftwell.export_run(first.run_id, tmp_path / "run.siftwell")
    assert siftwell.import_run(tmp_path / "run.siftwell", home=tmp_path / "other").run_id == first.run_id

    log.write_text("\n".join(lines).replace("has expired", "was revoked"))
    assert [fault.kind for fault in siftwell.verify(first.run_id, live=True, **quick).faults] == ["changed"]

    log.unlink()
    with saved_runs() as runs:
        forget_deleted(runs.store, [Path(log.parent)])
    assert lines[2000] in saved(first).text
    assert len(saved(first).text) < 5000
    assert siftwell.verify(first.run_id).ok
