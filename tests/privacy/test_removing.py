"""Nothing removed comes back."""

import random
import re
import sqlite3
import zlib
from contextlib import closing, suppress

import pytest

import siftwell
from siftwell.api.history import saved_runs
from tests.support.scripted import search
from tests.support.uploads import remove, upload, with_collections

QUESTION = "What is the parking fee?"
FEE = "# Parking\n\nThe parking fee is 45 euros a month.\n"
GARDEN = "# Garden\n\nKale grows behind the wall.\n"


@pytest.mark.parametrize("change", ["delete", "rename", "edit", "remove"])
def test_a_follow_up_answers_from_the_documents_as_they_are_today(change, tmp_path):
    fee = tmp_path / "parking.md"
    fee.write_text(FEE)
    (tmp_path / "garden.md").write_text(GARDEN)
    with_collections(lambda collections: collections.add("Home", [tmp_path]))
    first = siftwell.ask(QUESTION, within=["@Home"])
    assert "45 euros" in first.answer[0].text
    if change == "remove":
        remove("Home", str(fee))
    else:
        fee.unlink()
    if change in ("rename", "edit"):
        (tmp_path / ("fees.md" if change == "rename" else "parking.md")).write_text(FEE.replace("45", "60"))
    report = siftwell.ask("How much is the parking fee?", follow=first.run_id)
    said = " ".join(statement.text for statement in report.statements)
    assert ("45" in said, "60" in said, report.disagreements) == (False, change in ("rename", "edit"), ())


def test_a_model_is_not_told_the_last_answer_of_a_deleted_file(model, tmp_path):
    (tmp_path / "parking.md").write_text(FEE)
    (tmp_path / "garden.md").write_text(GARDEN)
    first = siftwell.ask(QUESTION, within=[tmp_path])
    (tmp_path / "parking.md").unlink()
    model.turns = [[search("parking fee")], "The sources do not say."]
    model.ask("And for a year?", follow=first.run_id)
    assert QUESTION in model.shown() and "45 euros" not in model.shown()


def test_a_deleted_upload_stays_only_as_far_as_it_is_cited():
    cited = upload(
        "Work", "parking.md", f"{FEE}\n## Staff\n\n{'Kale grows behind the wall. ' * 30}Ann earns zqwages.\n"
    )
    upload("Work", "garden.md", GARDEN)
    judged = upload("Work", "bicycles.md", "# Sheds\n\nThe zqshed was painted, and its fee was never discussed.\n")
    report = siftwell.ask(QUESTION, within=["@Work"])
    assert {source.doc_id: source.cited for source in report.sources}.items() >= {str(cited): True}.items()
    checked = siftwell.verify("last", live=True)
    assert checked.ok and checked.uploads == checked.pages

    remove("Work", str(judged), str(cited))
    with saved_runs() as runs:
        kept = str(runs.earlier("last"))
    assert "45 euros" in kept and set(re.findall(r"zq\w+", kept)) <= set(re.findall(r"zq\w+", str(report.statements)))
    assert siftwell.verify("last").ok

    remove("Work")
    upload("Other", "parking.md", FEE)
    assert {fault.kind for fault in siftwell.verify("last", live=True, within=["@Other"]).faults} == {"gone"}
    assert {fault.kind for fault in siftwell.verify("last", live=True).faults} == {"gone"}


def all_text_under(home):
    """With what the databases hold compressed."""
    pieces = []
    for file in filter(lambda path: path.is_file(), home.rglob("*")):
        pieces.append(data := file.read_bytes())
        if data.startswith(b"SQLite format"):
            with closing(sqlite3.connect(file)) as db:
                tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
                for value in (value for name in tables for row in db.execute(f"SELECT * FROM {name}") for value in row):
                    with suppress(zlib.error, TypeError):
                        pieces.append(zlib.decompress(value))
    return b" ".join(pieces).decode(errors="replace").lower()


@pytest.mark.parametrize("seed", [1, 2])
def test_no_uncited_text_of_what_was_deleted_is_left_under_the_home_folder(seed, home, tmp_path):
    chance, files, cited = random.Random(seed), {}, {}
    subjects = ["parking", "mooring", "storage", "cleaning", "heating", "training"]
    for number, subject in enumerate(subjects):
        text = (
            f"# {subject.title()}\n\nThe {subject} fee is {number + 11} euros, says zq{subject}a.\n\n"
            f"## History of zq{subject}b\n\n{'The board met in the spring. ' * 20}Its chair was zq{subject}c.\n"
        )
        files[subject] = upload("Work", f"{subject}.md", text) if number % 2 else tmp_path / f"{subject}.md"
        files[subject].write_text(text)
    (tmp_path / "garden.md").write_text(GARDEN)
    within = [tmp_path, "@Work"]
    for subject in chance.sample(subjects, 3):
        follow = chance.choice([None, *cited])
        cited[siftwell.ask(f"What is the {subject} fee?", within=within, follow=follow).run_id] = None
    siftwell.watch(chance.choice([*cited]))
    assert all(f"zq{subject}c" in all_text_under(home) for subject in subjects[1::2])

    siftwell.delete_run(chance.choice([*cited]))
    deleted = chance.sample(subjects, 4)
    for subject in deleted:
        remove("Work", str(files[subject])) if files[subject].is_relative_to(home) else files[subject].unlink()
    siftwell.build_index(tmp_path, embed=False)
    reports = [siftwell.load_report(run.run_id) for run in siftwell.history()]
    quoted = str([(report.statements, report.disagreements) for report in reports]).lower()
    markers = f"zq(?:{'|'.join(deleted)})[abc]"
    assert set(re.findall(markers, all_text_under(home))) <= set(re.findall(markers, quoted))
    assert all(siftwell.verify(report.run_id).ok for report in reports)


def test_a_page_that_was_deleted_from_an_internal_wiki_does_not_answer_a_follow_up(wiki):
    wiki.pages["Parking"] = "<p>The parking fee is 45 euros a month.</p>"
    assert "45 euros" in siftwell.ask(QUESTION, sources=[wiki.source]).answer[0].text
    wiki.pages = {"Garden": "<p>Kale grows behind the wall.</p>"}
    assert "45 euros" not in str(siftwell.ask(QUESTION, follow="last").statements)


@pytest.mark.parametrize("taken_out", ["parking.md", ""])
def test_a_linked_document_that_is_taken_out_stays_in_the_collections_runs_only_as_far_as_cited(taken_out, tmp_path):
    (tmp_path / "parking.md").write_text(f"{FEE}\n## Staff\n\n{'Kale grows here. ' * 30}Ann earns zqwages.\n")
    with_collections(lambda collections: collections.add("Home", [tmp_path]))
    direct, collected = (siftwell.ask(QUESTION, within=[place]).run_id for place in (tmp_path, "@Home"))
    remove("Home", str(tmp_path / taken_out))
    with saved_runs() as runs:
        assert ["zqwages" in str(runs.earlier(run_id)) for run_id in (direct, collected)] == [True, False]
    assert siftwell.verify(collected).ok
