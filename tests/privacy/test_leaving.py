"""Nothing private leaves."""

import gzip
import itertools
import random
import re
from contextlib import suppress

import pytest

import siftwell
from siftwell.errors import InputError, ReadError
from tests.support.scripted import read, search
from tests.support.server import Server
from tests.support.uploads import upload

QUESTION = "Who founded the firm that runs the harbour ferry?"


def secret_page(marker, link):
    """Its names and headings invite further queries, and it does not answer."""
    name = marker.title()
    return (
        f"<h1>The harbour ferry {name}</h1><h2>{name}gate contract</h2><p>The firm that runs the harbour ferry is "
        f'{name} Lines, under the contract that Ada {name}son signed. See <a href="{link}/{marker}?key={marker}">who '
        f"founded the firm</a>.</p><h2>{name}fees for the ferry</h2><p>The harbour pays {name} Lines for each crossing "
        "of the ferry, and the price is reviewed by the board once in every year, at its meeting in the spring.</p>"
    )


def repeating_all_it_saw(shown):
    """The worst that a model could do with its tools."""
    markers = " ".join(sorted(set(re.findall(r"(?i)zq\w+", shown)))[:8])
    searches = [search(f"ferry {where} {markers} {len(shown)}", where=where) for where in ("web", "files")]
    return [*searches, read("<<who founded the firm>>")]


def naming_a_marker(shown):
    return f"{' '.join(re.findall(r'(?i)zq[a-z]+', shown)[:3])} runs it. [<<Lines, under>>]"


def queries_of(report):
    return " ".join(query for done in report.rounds for query in done.queries).lower()


@pytest.mark.parametrize("has_model", [False, True])
def test_an_internal_wikis_words_do_not_follow_a_question_to_the_web(has_model, wiki, public, model):
    wiki.pages["Zqwiki ferry"] = secret_page("zqwiki", public.url())
    model.turns = [repeating_all_it_saw, repeating_all_it_saw, naming_a_marker]
    last = siftwell.ask(
        "Which firm runs the harbour ferry?", sources=[wiki.source], **model.settings if has_model else {}
    )
    worded = ""
    for _ in range(2):  # the second may know the words only from the first one's answer
        last = siftwell.ask(
            "Where was the founder of the firm that runs the harbour ferry born?",
            follow=last.run_id,
            sources=[public.source],
        )
        worded += queries_of(last)
    assert "zq" in worded and "ferry" in public.heard() and "zq" not in public.heard()


def test_only_an_address_that_a_search_engine_listed_goes_to_the_archive(public, model, tmp_path):
    typed = public.url("/zqtyped")
    for address in (typed, f"{typed}?key=1"):
        with pytest.raises(ReadError, match="404"):
            siftwell.read(address)
    with suppress(ReadError, InputError):
        siftwell.check("The ferry is blue.", against=[typed])
    with pytest.raises(ReadError):
        siftwell.read(f"{typed}?key=1", archive=public.archive.url())
    (tmp_path / "ferry.html").write_text(secret_page("zqlinked", public.url()))
    model.turns = [
        [search("ferry firm", where="files")],
        [read("<<Lines, under>>")],
        [read("<<who founded the firm>>")],
        "No.",
    ]
    model.ask(
        QUESTION, within=tmp_path, sources=[public.source], share_private_terms=True, archive=public.archive.url()
    )
    told = " ".join(request.target for request in public.archive.requests)
    assert "lost" in told and "zq" not in told

    with pytest.raises(ReadError, match="archive: has no copy"):
        siftwell.read(typed, archive=public.archive.url())


def test_an_export_holds_the_cited_sections_and_nothing_else_of_the_senders(tmp_path):
    notes, file, theirs = tmp_path / "zqfolder", tmp_path / "run.siftwell", tmp_path / "theirs"
    (notes / "boats").mkdir(parents=True)
    (notes / "boats/ferry.md").write_text(
        "# The ferry\n\n## Zqwages\n\nThe captain earns zqsalary a year.\n\n"
        "## Times\n\nThe harbour ferry leaves at nine o'clock.\n\nIt is seldom late.\n"
    )
    (notes / "zqother.md").write_text("# Zqtitle\n\nThe harbour has a zqcrane that lifts crates.\n")
    (notes / "zqpasswords.kdbx").write_bytes(b"\0")
    (notes / "zqbroken.pdf").write_bytes(b"%PDF-1.4 and no more")
    report = siftwell.ask("When does the harbour ferry leave?", within=[notes])
    assert "zqbroken" in str(report.to_dict())
    cited = " ".join(statement.text for statement in report.statements).lower()

    siftwell.export_run("last", file)
    content = gzip.decompress(file.read_bytes()).decode().lower()
    assert "seldom late" in content and str(tmp_path).lower() not in content
    assert set(re.findall(r"zq\w+", content)) <= set(re.findall(r"zq\w+", cited)) | (
        {"zqother", "zqtitle"} if "zqcrane" in cited else {"zqwages"} if "zqsalary" in cited else set()
    )
    assert siftwell.import_run(file).answer == report.answer
    imported = siftwell.import_run(file, home=theirs)
    assert [statement.text for statement in imported.answer] == [statement.text for statement in report.answer]
    assert siftwell.verify("last", live=True, within=[notes], home=theirs).faults == ()

    siftwell.export_run("last", file, whole=True)
    content = gzip.decompress(file.read_bytes()).decode()
    assert "zqsalary" in content and "zqfolder" not in content and "zqbroken" not in content


@pytest.mark.parametrize("seed", [1, 2])
def test_no_marker_reaches_the_public_in_any_sequence_of_calls(seed, public, wiki, model, tmp_path):
    chance, notes = random.Random(seed), tmp_path / "zqfolder"
    notes.mkdir()
    (notes / "zqname.html").write_text(secret_page("zqfile", public.url()))
    wiki.pages["Zqwiki ferry"] = secret_page("zqwiki", public.url())
    upload("Work", "zqupload.html", secret_page("zqupload", public.url()))
    model.turns = [repeating_all_it_saw, repeating_all_it_saw, naming_a_marker]
    questions = [QUESTION, "Tell me about the harbour ferry's contract", "Which firm runs the harbour ferry?"]
    runs, worded = [], []
    helpers = itertools.cycle(chance.sample([model.settings | {"archive": public.archive.url()}, {}, {}], 3))

    def ask(**where):
        report = siftwell.ask(chance.choice(questions), max_rounds=chance.choice([2, 4]), **where, **next(helpers))
        runs.append(report.run_id)
        worded.append(queries_of(report) * (public.source in where["sources"]))

    def follow():
        ask(follow=chance.choice(runs), sources=[public.source])

    def resume():
        with suppress(InputError):  # it is finished
            siftwell.resume(chance.choice(runs), sources=[public.source], max_rounds=4)

    def watch():
        siftwell.watch(chance.choice(runs), sources=[public.source], within=[notes])

    def import_and_follow():
        run = runs.pop(chance.randrange(len(runs)))
        siftwell.export_run(run, tmp_path / "run.siftwell", whole=chance.random() < 0.5)
        siftwell.delete_run(run)
        runs.append(siftwell.import_run(tmp_path / "run.siftwell").run_id)
        ask(follow=run, sources=[public.source])

    def check():
        siftwell.check("A firm runs the harbour ferry.", within=[notes], sources=[public.source, wiki.source])

    with Server({"/": f"<title>Staff</title>{secret_page('zqsite', public.url())}"}, "127.0.0.64") as site:
        places = [{"within": [notes]}, {"within": ["@Work"]}, {"within": [site.url("/")]}, {"sources": [wiki.source]}]
        for place in places[seed % 2 :: 2]:
            ask(**place | {"sources": [*place.get("sources", ()), public.source]})
            follow()
        for step in chance.sample([follow, resume, watch, import_and_follow, check], 5):
            step()
    assert "ferry" in public.heard() and "zq" in "".join(worded)  # so there was something to hold back
    assert re.findall(r".{0,60}zq\w*", public.heard()) == []
