"""What a person gets from their own notes, with the real models."""

import pytest

import siftwell
from siftwell.research.hops import substituted
from siftwell.research.short_answer import as_statement
from siftwell.research.terms import bag, holds_identifier
from tests.support.town import said

NOTES = {
    "Studio.md": "# Studio handbook\n\n## Hours\n\nMembers get 20 hours of wheel time a month.\n\n"
    "## Visitors\n\nChildren cannot use the kiln room. Visitors may borrow an apron.\n\n"
    "## Records\n\nThe firing log is copied to a memory stick every Friday.\n",
    "Faults.md": "# Kiln faults\n\n## K-17\n\nFault K-17 means that the lid is open.\n\n"
    "## K-18\n\nFault K-18 means that a thermocouple has failed.\n",
    "Clays.md": "# Clays\n\n| Clay | Price | Shrinkage |\n|---|---|---|\n| Buff | 11 pounds | 8% |\n"
    "| Porcelain | 27 pounds | 14% |\n| Terracotta | 9 pounds | 6% |\n",
    "fees-2022.md": "---\ndate: 2022-01-05\n---\n# Fees 2022\n\nThe yearly membership fee is 90 pounds.\n",
    "fees-2025.md": "---\ndate: 2025-01-06\n---\n# Fees 2025\n\nThe yearly membership fee is 140 pounds.\n",
    "Booking plan.md": "---\nstatus: superseded\n---\n# Booking plan\n\nBookings are made on a paper sheet.\n",
    "New bookings.md": "# New bookings\n\nFrom now on bookings are made in the Slotly app.\n",
    "Releases.md": "# Glazecalc releases\n\n## 1.9.0\n\n- Added oxides.\n\n## 1.12.0\n\n- Added printing.\n\n"
    "## 1.0.0\n\n- First release of Glazecalc.\n",
    "Plans.md": "# Plans\n\n| Plan | Locker | Glazes |\n|---|---|---|\n| Starter | No | Yes |\n| Full | Yes | Yes |\n",
    "Rules.md": "# Shelf policy\n\n## 1.1 Drying\n\nPots may dry for two weeks.\n\n## 1.2 Lost pots\n\nAsk Jo.\n"
    "\n## 1.3 Refunds\n\nRefunds were available until 2019.\n",
    "Takings.md": "# Takings\n\nIn 2025\n\n| Ware | Sales |\n|---|---|\n| Mugs | 610 |\n| Jugs | 220 |\n\n"
    "In 2024\n\n| Ware | Sales |\n|---|---|\n| Mugs | 480 |\n| Jugs | 305 |\n",
    "Result.md": "# Result\n\nThe net income of the shop was -$1,200.\n",
    "re.eml": "From: jo@example.org\nSubject: Re: Van\n\nIt is now 95 pounds.\n\n"
    "On 3 May 2025, Al wrote:\n> The price of the van is 80 pounds.\n",
    "Blue Jar.md": "# Blue Jar\n\nBlue Jar is a 1971 vase designed by Ida Wren.\n",
    "Red Bowl.md": "# Red Bowl\n\nRed Bowl is a 1968 dish designed by Otto Lind.\n",
    "Ida Wren.md": "# Ida Wren\n\nIda Wren (born 3 May 1934 in Leeds) is a potter.\n",
    "Otto Lind.md": "# Otto Lind\n\nOtto Lind (born 8 July 1921 in Malmö) was a potter.\n",
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("studio"), tmp_path_factory.mktemp("home")
    for name, text in NOTES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return lambda question, file="", **options: siftwell.ask(question, within=[folder / file], home=home, **options)


def answer(report):
    return " ".join(one.text for one in report.answer)


def test_a_value_comes_first_then_its_row_under_the_header(ask):
    report = ask("What is the price of porcelain?")
    assert [one.text for one in report.answer] == ["Clay | Price | Shrinkage", "Porcelain | 27 pounds | 14%"]
    assert (report.confidence, report.short_answer.kind, report.short_answer.text) == ("high", "value", "27 pounds")


@pytest.mark.parametrize(
    ("question", "kind"),
    [("Can children use the kiln room?", "no"), ("tell me if visitors may borrow an apron", "yes")],
)
def test_yes_or_no_rests_on_the_marked_sentence(ask, question, kind):
    report = ask(question)
    (marked,) = (one.text[slice(*one.marked)] for one in report.answer if one.marked)
    assert (report.short_answer.kind, report.short_answer.citations[0].quote) == (kind, marked)


@pytest.mark.parametrize(
    ("question", "unknown"),
    [("What does fault K-19 mean?", "K-19"), ("How many hours of glassblowing do members get?", "glassblowing")],
)
def test_being_on_the_subject_is_no_answer(ask, question, unknown):
    report = ask(question)
    assert (report.status, report.statements, report.not_found) == ("not_found", (), (unknown,))
    assert report.see_also and all(place.preview for place in report.see_also)


@pytest.mark.parametrize("question", ["What does fault K-18 mean?", "k18", "hey, do you know what k-18 means"])
def test_an_identifier_is_found_however_it_is_typed(ask, question):
    assert "thermocouple" in answer(ask(question))


def test_an_aspect_is_covered_only_if_its_own_words_are(ask):
    report = ask("How is the firing log copied?", aspects=["how often", "copying to Dropbox"])
    assert "memory stick" in answer(report) and "copying to Dropbox" in report.missing_aspects


def test_the_newer_edition_leads_and_the_other_is_shown_once(ask):
    report = ask("How much is the yearly membership fee?")
    (card,) = report.disagreements
    assert "140" in answer(report) and "90" not in said(report)
    assert [(side.date.year, side.statement.text[-11:]) for side in card.sides] == [
        (2025, "140 pounds."),
        (2022, " 90 pounds."),
    ]


def test_an_edition_that_is_asked_for_leads(ask):
    assert "90 pounds" in answer(ask("How much was the yearly membership fee in 2022?"))


def test_a_superseded_note_never_leads(ask):
    assert "Slotly" in answer(ask("How are bookings made?"))


def test_the_latest_entry_of_a_log_is_the_highest_version(ask):
    assert answer(ask("what's the latest version of glazecalc")).startswith("1.12.0")


@pytest.mark.parametrize(
    "question", ["Where was the designer of Blue Jar born?", "tell me where blue jar's designer was born"]
)
def test_a_hop_is_taken_in_any_wording(ask, question):
    first, bridge = ask(question).answer
    assert "Leeds" in first.text and "designed by Ida Wren" in bridge.text


@pytest.mark.parametrize(
    "question", ["Whose designer is older: Blue Jar or Red Bowl?", "whose designer is older blue jar or red bowl"]
)
def test_each_side_of_a_comparison_takes_its_own_hop(ask, question):
    text = answer(ask(question))
    assert "1934" in text and "1921" in text


@pytest.mark.parametrize("whose", ["Ida Wren's husband", "the mother of Ida Wren"])
def test_what_is_said_of_a_person_is_not_asserted_of_their_kin(ask, whose):
    assert ask("When was Ida Wren born?", "Ida Wren.md").short_answer
    report = ask(f"When was {whose} born?", "Ida Wren.md")
    assert report.confidence in ("low", None) and not report.short_answer


def test_a_follow_up_that_names_another_thing_does_not_get_the_last_answer(ask):
    report = ask("And the apron?", "Studio.md", history=["How many hours of wheel time do members get?"])
    assert "borrow an apron" in report.answer[0].text and report.mode == "answer"


def test_a_section_headed_by_an_aspect_covers_it(ask):
    report = ask("Studio rules", "Studio.md", aspects=["visitors", "records", "parking"])
    assert report.missing_aspects == ("parking",)


def test_a_follow_up_answers_the_new_question(ask):
    report = ask("When was she born?", history=["Who is Ida Wren?"])
    assert "1934" in answer(report) and report.history == ("Who is Ida Wren?",)


def test_a_question_in_another_language_than_the_folder_s(ask):
    assert "20 hours" in answer(ask("Wie viele Stunden an der Drehscheibe bekommen die Mitglieder im Monat?"))


@pytest.mark.parametrize("question", ["Summarise this", "what are the main points"])
def test_a_summary_of_a_file_has_each_of_its_parts_in_order(ask, question):
    report = ask(question, "Studio.md")
    assert report.mode == "briefing"
    assert [one.citations[0].section for one in report.statements] == ["Hours", "Visitors", "Records"]


def test_a_summary_of_a_folder_draws_on_many_documents_and_says_that_it_leaves_some_out(ask):
    report = ask("Summarise these documents")
    assert sum(source.cited for source in report.sources) >= 8
    assert any("longest documents" in note for note in report.notes)


def test_a_summary_of_a_subject_is_not_that_of_a_document_which_mentions_it(ask):
    report = ask("Summarise what visitors may do")
    assert "apron" in report.answer[0].text and report.confidence != "high"


def test_a_table_says_yes_or_no_only_in_the_column_that_is_asked_about(ask):
    assert ask("Does the Starter plan have a locker?").short_answer.kind == "no"


def test_what_has_ended_gets_no_yes(ask):
    report = ask("Are refunds available?")
    assert "until 2019" in answer(report) and report.short_answer is None


def test_a_wrong_figure_in_the_question_is_answered_with_the_right_one(ask):
    report = ask("Do members get 35 hours of wheel time a month?")
    assert "20 hours" in answer(report) and (report.short_answer is None or report.short_answer.kind == "no")


def test_numbered_chapters_are_no_log_of_versions(ask):
    assert not answer(ask("What is the current shelf policy?")).startswith("1.3")


def test_a_summary_may_be_given_aspects_or_the_wrong_mode(ask):
    assert "20 hours" in said(ask("Summarise this", "Studio.md", aspects=["wheel time"]))
    assert "memory stick" in said(ask("Summarise this", "Studio.md", mode="answer"))


def test_a_name_takes_the_place_of_what_a_passage_settles():
    settled = bag("Harlow Mill was founded and owned by Ann Reed, a founder of mills.", "en")
    assert substituted("Where was the founder of Harlow Mill born?", settled, "X", "en") == "Where was X born?"


@pytest.mark.parametrize(
    ("polar", "statement"),
    [
        ("Can I stop my server", "You can stop your server."),
        ("Is there a boolean type", "There is a boolean type."),
        ("Is encryption available on M3", "Encryption is available on M3."),
        ("Does the kiln need a permit", "The kiln need a permit."),
    ],
)
def test_a_question_as_a_statement(polar, statement):
    assert as_statement(polar) == statement


def test_an_identifier_matches_whole_or_not_at_all():
    assert holds_identifier("Error E-4012.", "e4012") and holds_identifier("Set MAX_AGE", "max-age")
    assert not holds_identifier("E-40123", "E-4012") and not holds_identifier("spare_cone_limit", "cone_limit")
    assert not holds_identifier("In C++ we indent", "C#")


NEAR = {
    "club.md": "# Club\n\nThe locker deposit is 15 pounds.\n",
    "sales.md": "# Sales\n\nIn thousands:\n\n| Line | 2023 | 2024 |\n|---|---|---|\n| Net mug sales | 59 | 61 |\n"
    "| Total net sales | 177 | 190 |\n",
    "old.md": "---\ndate: 2019-02-01\n---\n# Clay rules\n\nMembers may store up to 2 bags of clay.\n",
    "new.md": "---\ndate: 2026-02-01\n---\n# Storage rules\n\nYou can store up to 5 bags of clay.\n",
    "memo.md": "# Memo\n\nNothing in this memo supersedes the Club page.\n\nA locker is lent for a week in June.\n",
}


@pytest.fixture(scope="module")
def ask_near(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("near"), tmp_path_factory.mktemp("home")
    for name, text in NEAR.items():
        (folder / name).write_text(text)
    return lambda question: siftwell.ask(question, within=[folder], home=home)


@pytest.mark.parametrize(
    "question", ["How much is the key deposit?", "What were total net sales in 2021?", "How much is the locker rent?"]
)
def test_a_near_miss_is_never_asserted(ask_near, question):
    report = ask_near(question)
    assert (report.confidence, report.short_answer) == ("low", None) and report.not_found


def test_a_cell_is_given_with_its_label_only_if_its_row_and_column_are_asked_for(ask_near):
    short = ask_near("What were total net sales in 2024?").short_answer
    assert short.text == "190" and short.label.startswith("Total net sales, 2024")
    assert ask_near("What were total net sales?").short_answer is None


def test_a_changed_limit_is_a_disagreement_in_which_the_newer_leads(ask_near):
    report = ask_near("How many bags of clay can members store?")
    assert "5 bags" in report.answer[0].text and "2 bags" in report.disagreements[0].sides[1].statement.text


def test_a_denial_supersedes_nothing(ask_near):
    assert ask_near("How much is the locker deposit?").short_answer.text == "15 pounds"


def test_of_stacked_tables_the_one_under_the_year_asked_for_answers(ask):
    assert ask("What were the sales of Jugs in 2024?", "Takings.md").short_answer.text == "305"


def test_a_value_keeps_its_sign(ask):
    assert ask("What was the net income of the shop?", "Result.md").short_answer.text == "-$1,200"


def test_a_mails_quoted_history_is_cited_as_such(ask):
    report = ask("What is the price of the van?", "re.eml")
    sections = {statement.text[-10:]: statement.citations[0].section for statement in report.statements}
    assert (sections["95 pounds."], sections["80 pounds."]) == (None, "Quoted from an earlier message")
