"""The whole loop over the user's own files."""

import asyncio
import json

import pytest

import siftwell
from siftwell.research.state import RunState
from tests.support import cli, town
from tests.support.server import Server
from tests.support.town import BRIDGE_QUESTION, said

EASY = "How much does a return ticket on the Esk Valley Railway cost?"


@pytest.fixture
def notes(tmp_path):
    return town.write_notes(tmp_path / "notes")


@pytest.fixture
def server():
    with Server({}) as started:
        yield started


def test_an_easy_question_stops_after_one_round(notes):
    report = siftwell.ask(EASY, within=[notes])
    assert "14 pounds" in report.answer[0].text
    assert (report.status, report.stop_reason, len(report.rounds)) == ("answered", "target_reached", 1)
    assert report.sources[0].doc_id == str(notes / "Esk Valley Railway.md")
    assert set(report.quality.parts) == {"coverage", "relevance", "authority"}
    assert [source.relevance for source in report.sources] == sorted(
        (s.relevance for s in report.sources), reverse=True
    )


def test_nothing_relevant_says_so_and_cites_nothing(notes):
    report = siftwell.ask("What is the boiling point of liquid nitrogen?", within=notes)
    assert (report.status, report.stop_reason, report.statements) == ("not_found", "exhausted", ())
    assert report.sources and not any(source.cited or source.relevance >= 40 for source in report.sources)
    assert report.rounds[-1].coverage == 0


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the viaduct made of?", "sandstone"),
        ("When did Brandvold die?", "1940"),
        ("How long is the Harlow Viaduct?", "412 metres"),
    ],
)
def test_a_short_question_in_the_asker_s_own_words_is_answered_at_once(notes, question, answer):
    report = siftwell.ask(question, within=[notes], max_rounds=1)
    assert report.status == "answered" and answer in report.answer[0].text


def test_a_long_question_is_not_taken_to_be_answered_for_its_length(notes):
    question = "Which company supplied the steel cables that were used during the repair of the mill after the war?"
    assert siftwell.ask(question, within=[notes]).status == "not_found"


def test_max_rounds_leaves_the_open_step_missing(notes):
    report = siftwell.ask(BRIDGE_QUESTION, within=[notes], max_rounds=1)
    assert (report.status, report.stop_reason) == ("partial", "max_rounds")
    assert report.missing_aspects == ("Where was Ilse Brandvold born?",)


def test_a_sentence_that_begins_with_she_comes_with_the_one_that_names_her(notes):
    answer = siftwell.ask(BRIDGE_QUESTION, within=[notes]).answer[0]
    assert answer.text.startswith("Ilse Brandvold (1868") and "She was born in Tromsø" in answer.text


def test_the_strict_rule_stops_when_all_five_criteria_hold(notes):
    report = siftwell.ask(
        "Tell me about the Harlow Viaduct", within=[notes], stop="strict", early_coverage=100, target_domains=2,
        target_relevance=60,
    )  # fmt: skip
    assert report.stop_reason == "criteria_met"
    assert all(vars(report.rounds[-1].criteria).values())


def test_a_given_aspect_can_be_missing(notes):
    report = siftwell.ask("Esk Valley Railway", within=[notes], aspects=["ticket price", "wheelchair access"])
    assert (report.status, report.missing_aspects) == ("partial", ("wheelchair access",))
    assert "14 pounds" in said(report)


def test_half_of_an_aspect_s_words_do_not_cover_it(notes):
    report = siftwell.ask("Harlow Viaduct", within=[notes], aspects=["designer", "opening hours", "construction cost"])
    assert report.missing_aspects == ("opening hours", "construction cost")


def test_the_answer_is_given_even_if_every_given_aspect_is_missing(notes):
    report = siftwell.ask(EASY, within=[notes], aspects=["wheelchair access"])
    assert (report.status, report.missing_aspects) == ("partial", ("wheelchair access",))
    assert "14 pounds" in report.answer[0].text


def test_aspects_are_left_unjudged_once_the_time_budget_is_spent(notes, monkeypatch):
    monkeypatch.setattr(RunState, "is_overdue", True)
    report = siftwell.ask(EASY, within=[notes], aspects=["bicycles", "the timetable"], max_rounds=1)
    assert report.missing_aspects == ("bicycles", "the timetable")
    assert any("before every aspect was judged" in problem.cause for problem in report.problems)


def test_languages_that_differ_by_a_sign_are_told_apart(tmp_path):
    pages = {
        "C": "C is a small systems language in which the programmer frees memory by hand with the free function.",
        "C++": "C++ is a systems language in which destructors release memory when an object goes out of scope.",
    }
    report = siftwell.ask("C vs C++ vs C# for memory", within=[town.write_notes(tmp_path / "notes", pages)])
    assert report.missing_aspects == ("C#",)
    assert {"C memory", "C++ memory", "C# memory"} <= set(report.rounds[0].queries)


def test_two_corpora_may_use_the_same_ids(tmp_path):
    corpora = [tmp_path / "first.jsonl", tmp_path / "second.jsonl"]
    for corpus, title in zip(corpora, ("Harlow Viaduct", "Ilse Brandvold"), strict=True):
        corpus.write_text(json.dumps({"id": "1", "title": title, "text": town.PAGES[title]}) + "\n")
    report = siftwell.ask(BRIDGE_QUESTION, within=corpora)
    titles = {source.source_id: source.title for source in report.sources}
    assert "Tromsø" in said(report) and len(titles) == 2
    assert all(
        cited.quote in town.PAGES[titles[cited.source_id]] for one in report.statements for cited in one.citations
    )
    assert siftwell.verify("last", live=True).ok
    assert "first.jsonl, id 1" in siftwell.render(report) and "second.jsonl, id 1" in siftwell.render(report)
    both = ("--in", corpora[0], "--in", corpora[1])
    run = cli.siftwell("search", "Brandvold", *both, "--format", "trec", cwd=tmp_path).stdout
    assert len({line.split()[2] for line in run.splitlines()}) == 2


def test_a_resumed_run_repeats_no_query(notes):
    siftwell.ask(BRIDGE_QUESTION, within=[notes], max_rounds=1)
    report = siftwell.resume("last", max_rounds=5)
    queries = [query for done in report.rounds for query in done.queries]
    assert "Tromsø" in said(report) and len(queries) == len(set(queries))


def test_each_clause_of_a_question_is_an_aspect(notes):
    report = siftwell.ask("When was the Harlow Viaduct opened, and how long is sourdough baked?", within=[notes])
    assert len(report.strategy.aspects) == 2
    assert "1911" in said(report) and "forty minutes" in said(report)


@pytest.mark.parametrize(("tree", "lacking"), [("pine", ()), ("birch", ("How long does the birch live?",))])
def test_one_thing_asked_of_two_subjects_is_answered_for_each_alone(tmp_path, tree, lacking):
    pages = {
        "Oak": "The oak is a broadleaved tree. The oak lives for 500 years.",
        "Pine": "The pine lives for 200 years.",
    }
    question = f"How long does the oak live, and how long does the {tree} live?"
    report = siftwell.ask(question, within=[town.write_notes(tmp_path / "notes", pages)])
    assert report.missing_aspects == lacking
    assert "500" in report.answer[0].text and ("200" in said(report)) == (tree == "pine")


def test_the_direct_answer_has_each_part_however_short(tmp_path):
    pages = {
        f"{name} Bridge": f"The {name} Bridge crosses the Tane. It opened in {year}."
        for name, year in (("Alder", 1932), ("Birch", 1968))
    }
    question = "When did the Alder Bridge open, and when did the Birch Bridge open?"
    report = siftwell.ask(question, within=[town.write_notes(tmp_path / "notes", pages)])
    assert [one.text[-5:-1] for one in report.answer] == ["1932", "1968"]


def test_a_comparison_covers_each_side(notes):
    other = "The Corran Bridge is a road bridge over the Sound of Corran. It was opened in 1964 and is made of steel."
    town.write_notes(notes, {"Corran Bridge": other})
    report = siftwell.ask("Which was opened first, the Harlow Viaduct or the Corran Bridge?", within=[notes])
    assert ["1911" in one.text for one in report.answer] == [True, False]
    assert "1964" in report.answer[1].text


def test_a_comparison_by_what_no_page_mentions_is_doubted(notes):
    town.write_notes(notes, {"Corran Bridge": "The Corran Bridge is one of our road bridges, opened 5 May 1964."})
    report = siftwell.ask("Which has more visitors, Harlow Viaduct or Corran Bridge?", within=[notes])
    assert (report.confidence, report.not_found) == ("low", ("visitors",))


def test_a_broad_comparison_opens_by_saying_what_each_side_is(tmp_path):
    pages = {
        "Raku": "Raku is a firing in which the pot leaves the kiln red hot. Raku pots are lifted out with long tongs.",
        "Stoneware": "Stoneware is a dense pottery fired at 1,250 degrees. Stoneware pots cool for two days.",
    }
    report = siftwell.ask("raku vs stoneware for pots", within=[town.write_notes(tmp_path / "notes", pages)])
    assert [one.text.split(" is a ")[0] for one in report.answer] == ["Raku", "Stoneware"]


GLAZES = {
    "reference.md": "# Reference\n\n## dip()\n\nCoats the whole pot evenly by lowering it into the bucket.\n\n"
    "## spray()\n\nLays a thin coat on one side of the pot with compressed air.\n",
    "news.md": "# News\n\n## Version 2\n\nBoth dip() and spray() now write their start time to the log.\n",
}


def folder_of(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_each_sides_own_entry_comes_before_a_passage_that_names_both_in_passing(tmp_path):
    report = siftwell.ask("dip vs spray", within=[folder_of(tmp_path, GLAZES)])
    assert [one.citations[0].section for one in report.answer] == ["dip()", "spray()"]
    assert "start time" in said(report)


def test_a_side_that_differs_by_a_letter_from_what_the_sources_have_is_missing(tmp_path):
    page = "# Hooks\n\n## S-hooks\n\nAn S-hook hangs a glazed bead from the rack, so that it touches nothing.\n"
    report = siftwell.ask("t-hooks vs s-hooks", within=[folder_of(tmp_path, {"hooks.md": page})])
    assert report.status != "answered" and "t-hooks" in report.missing_aspects


def test_a_side_with_only_a_tag_line_gets_its_description_too(tmp_path):
    about = {"dip": "Lowers the pot into the bucket for three seconds.", "spray": "Blows a thin coat onto one side."}
    files = {
        f"{name}.md": f"# {name}\n\n## NAME\n\n{name} - a way to put a coat of glaze on a pot\n\n## USE\n\n{text}\n"
        for name, text in about.items()
    }
    report = siftwell.ask("dip vs spray", within=[folder_of(tmp_path, files)])
    assert [one.text for one in report.answer][1::2] == list(about.values())


def test_a_short_explanation_is_followed_by_the_opening_of_its_section(tmp_path):
    opening = "Each program begins with a header, which gives the number of its steps and must be saved with it."
    others = "Clay dries slowly in winter, and so the shelves by the window are kept free for large pieces. " * 9
    page = f"# Kiln\n\n## Programs\n\n{opening}\n\n{others}\n\nSince version 3, a damaged program gives fault E7.\n"
    report = siftwell.ask("fault E7 damaged program", within=[folder_of(tmp_path, {"kiln.md": page})])
    assert "fault E7" in report.answer[-1].text and opening in said(report)


def test_a_section_on_both_sides_is_read_from_the_top_and_another_sense_stays_out(tmp_path):
    files = {
        "clay.md": "# Clay\n\n## Slip and body\n\nClay is kept in two states in this workshop. Slip is clay thinned "
        "with water until it pours. Body is stiff clay, from which the pot is thrown.\n",
        "safety.md": "# Safety\n\n## Floors\n\nPeople slip on a wet floor, so mop it. A slip must be reported.\n",
    }
    report = siftwell.ask("What is the difference between slip and body?", within=[folder_of(tmp_path, files)])
    assert report.answer[0].text.startswith("Clay is kept in two states") and "stiff clay" in report.answer[0].text
    assert "floor" not in said(report)


def test_a_section_that_many_pages_include_is_shown_once_and_confirms_nothing(tmp_path):
    option = "## --soak\n\nHolds the peak temperature for 40 minutes. The vent stays shut meanwhile.\n"
    about = {
        "fire": "Starts a firing.",
        "anneal": "Cools glass slowly, by a table.",
        "dry": "Warms wet pots overnight.",
    }
    files = {f"{name}.md": f"# {name}\n\n{f'{text} ' * 9}\n\n{option}" for name, text in about.items()}
    report = siftwell.ask("How long does --soak hold the peak temperature?", within=[folder_of(tmp_path, files)])
    assert said(report).count("40 minutes") == 1 and report.answer[0].confirmed_by <= 1
    assert "--soak" not in [place.section for place in report.see_also]


def test_a_bare_name_gets_the_opening_of_its_entry(tmp_path):
    page = (
        "# kiln soak\n\n## Purpose\n\nHolds the peak temperature, so that the glaze melts evenly.\n\n## Notes\n\n"
        "Normally, kiln soak is run without arguments. Older releases called kiln soak by another name.\n"
    )
    report = siftwell.ask("kiln soak", within=[folder_of(tmp_path, {"soak.md": page})])
    assert report.answer[0].text.startswith("Holds the peak") and not any(one.preview for one in report.see_also)


ZEPHYR = (
    "# Zephyr\n\n- Zephyr is a small editor for the firing programs of a kiln.\n- It runs on Linux.\n\n"
    "## Releases\n\nThe latest Zephyr is version 4.2, which came out in the spring.\n\n"
    "## Screenshots\n\nThe main window and the settings of the program look as follows:\n\n![](main.png)\n"
)


@pytest.mark.parametrize(("question", "words"), [("What is Zephyr?", "editor"), ("What is the latest Zephyr?", "4.2")])
def test_only_a_question_for_the_thing_itself_gets_its_definition(tmp_path, question, words):
    assert words in siftwell.ask(question, within=[folder_of(tmp_path, {"zephyr.md": ZEPHYR})]).answer[0].text


def test_the_preview_of_a_row_names_its_columns(tmp_path):
    table = "# Hire\n\n| Room | Weekday price | Weekend price |\n|---|---|---|\n| Garden | 60 | 80 |\n"
    report = siftwell.ask("What is the weekend price of room K-19?", within=[folder_of(tmp_path, {"hire.md": table})])
    assert "Weekend price: 80" in report.see_also[0].preview


def test_code_is_kept_whole_with_the_sentence_that_announces_it(notes):
    code = "kiln start --hot\nkiln wait --until 900"
    (notes / "kiln.md").write_text(
        f"# Kiln\n\n## Firing\n\nTo fire the kiln, run these two commands:\n\n```\n{code}\n```\n"
    )
    report = siftwell.ask("How do I fire the kiln?", within=[notes])
    lead, block = report.answer[:2]
    assert (lead.text, block.text, block.kind) == ("To fire the kiln, run these two commands:", code, "code")
    assert (block.citations[0].section, block.citations[0].anchor) == ("Firing", "firing")


@pytest.mark.parametrize(
    ("pages", "question", "answer"),
    [
        (
            {"Ponte": "Il ponte di Valdora è stato inaugurato nel 1932. Attraversa il fiume Serra con sette archi.",
             "Pane": "Il pane si prepara con la farina, l'acqua e il sale. Va cotto per quaranta minuti."},
            "Quando è stato inaugurato il ponte di Valdora?", "1932",
        ),
        (
            {"다리": "한빛대교는 1987년에 개통되었다. 다리의 길이는 900미터이다.",
             "빵": "빵은 밀가루와 물과 소금으로 만든다."},
            "한빛대교는 언제 개통되었나요?", "1987",
        ),
        (
            {"桥": "青岚大桥于1993年建成通车。大桥全长八百米，连接南北两岸。",
             "面包": "面包用面粉、水和盐制成，需要烘烤四十分钟。"},
            "青岚大桥是哪一年建成的？", "1993",
        ),
    ],
    ids=["it", "ko", "zh"],
)  # fmt: skip
def test_other_languages_are_searched_and_answered_in_their_own_words(tmp_path, pages, question, answer, request):
    notes = town.write_notes(tmp_path / "notes", pages)
    report = siftwell.ask(question, within=[notes], stop="strict", early_coverage=100)
    assert answer in report.answer[0].text
    assert report.strategy.parsed.language == request.node.callspec.id
    known = set(f"{question} {pages}:".lower())
    queries = [query for done in report.rounds for query in done.queries]
    assert all(set(query.lower()) <= known for query in queries)


@pytest.mark.parametrize(
    ("page", "near", "far"),
    [
        ("Per accendere il forno, apri la valvola del gas e premi il pulsante rosso per dieci secondi.",
         "Come si accende il forno?", "Come si cambia una gomma della bici?"),
        ("가마에 불을 붙이려면 가스 밸브를 열고 빨간 단추를 10초 동안 누릅니다.",
         "가마에 불은 어떻게 붙이나요?", "주식 투자는 어떻게 시작하나요?"),
        ("要点燃窑炉，先打开燃气阀门，再按住红色按钮十秒钟。", "如何点燃窑炉？", "怎么申请护照？"),
    ],
    ids=["it", "ko", "zh"],
)  # fmt: skip
def test_advice_in_other_languages_is_declined_when_the_files_are_about_something_else(tmp_path, page, near, far):
    notes = town.write_notes(tmp_path / "notes", {"1": page})
    assert [siftwell.ask(question, within=[notes]).status for question in (near, far)] == ["answered", "not_found"]


def test_without_the_reranker_the_fused_order_stands_with_a_warning(notes, tmp_path):
    report = siftwell.ask(EASY, within=[notes], reranker=str(tmp_path / "absent"))
    assert "14 pounds" in said(report)
    assert [problem.where for problem in report.problems] == ["reranker"]


def test_a_bad_file_is_listed_and_the_run_goes_on(notes):
    (notes / "broken.pdf").write_bytes(b"%PDF-1.7 and nothing more")
    report = siftwell.ask(EASY, within=[notes])
    assert report.status == "answered"
    assert any("broken.pdf" in problem.where for problem in report.problems)


def test_a_follow_up_knows_what_it_refers_to_and_where_to_search(notes, server, monkeypatch):
    monkeypatch.setenv("SIFTWELL_SOURCES", f"searxng={server.url()}")
    first = siftwell.ask("When was the Harlow Viaduct opened?", within=[notes])
    second = siftwell.ask("How long is it?", follow=first.run_id)
    assert "412 metres" in second.answer[0].text
    assert (second.follows, second.question) == (first.run_id, "How long is it?")
    assert not server.requests


def test_the_plain_form_works_inside_a_running_loop(notes):
    async def as_in_a_notebook():
        return siftwell.ask(EASY, within=[notes]), await siftwell.ask_async(EASY, within=[notes])

    plain, awaited = asyncio.run(as_in_a_notebook())
    assert plain.answer == awaited.answer != ()


def test_a_batch_gives_one_result_a_line_with_its_id(notes, tmp_path):
    questions = tmp_path / "questions.jsonl"
    questions.write_text(f'{{"id": "a", "text": "{EASY}"}}\n{{"id": 2, "text": "Who invented the telephone?"}}\n')
    process = cli.siftwell("ask", "--questions", questions, "--in", notes, "--format", "json")
    first, second = map(json.loads, process.stdout.splitlines())
    assert [(one["id"], one["status"]) for one in (first, second)] == [("a", "answered"), (2, "not_found")]
    assert process.returncode == 0
    assert first["sources"][0].keys() >= {"source_id", "doc_id", "url", "title", "relevance", "trust_score", "cited"}
    assert first["rounds"][0].keys() >= {"queries", "coverage", "criteria"}


def test_progress_goes_to_standard_error_and_the_report_is_utf8_under_any_code_page(notes):
    process = cli.siftwell("ask", BRIDGE_QUESTION, "--in", notes, env={"PYTHONIOENCODING": "cp437"})
    assert "Tromsø" in process.stdout and "Round 1" not in process.stdout
    assert "Round 2\n  search  Where was Ilse Brandvold born?" in process.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["  ?", "--in", "."], "The question is empty"),
        (["Why?", "--in", "no/such/folder"], "no/such/folder"),
        (["Why?", "--in", ".", "--max-rounds", "0"], "max_rounds"),
        (["why " * 6000, "--in", "."], "the limit is 20,000"),
        (["--questions", "absent.txt", "--in", "."], "Cannot read absent.txt"),
    ],
    ids=["empty", "path", "setting", "long", "batch"],
)
def test_bad_input_gets_a_plain_message(tmp_path, arguments, message):
    process = cli.siftwell("ask", *arguments, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (2, "")
    assert message in process.stderr and "Traceback" not in process.stderr


def test_a_command_comes_with_the_sentence_that_runs_on_into_it(notes):
    (notes / "kiln.md").write_text(
        "# Kiln\n\nTo list the pots that are in the kiln, run the command\n\n    kiln list\n"
    )
    assert "kiln list" in [
        one.text for one in siftwell.ask("How do I list the pots in the kiln?", within=[notes]).answer
    ]


def test_a_settings_own_entry_answers_for_it(notes):
    entries = {
        "cone_limit": ("cones that a firing may use", 4),
        "spare_cone_limit": ("spare cones, up to cone_limit", 9),
    }
    text = "".join(
        f"## {name}\n\nSets the number of {what}. The default is {n}.\n\n" for name, (what, n) in entries.items()
    )
    (notes / "settings.md").write_text(f"# Settings\n\n{text}")
    assert siftwell.ask("cone_limit default", within=[notes]).answer[0].citations[0].section == "cone_limit"


def test_a_typo_is_corrected_and_the_report_says_so(notes):
    report = siftwell.ask("How long is the Harlow viadcut?", within=[notes])
    assert "412 metres" in said(report)
    assert any("“viaduct” in place of “viadcut”" in note for note in report.notes)
