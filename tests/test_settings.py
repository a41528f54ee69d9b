from pathlib import Path

import pytest

from siftwell.errors import InputError
from siftwell.settings.loading import Settings, load_settings


def test_flags_beat_the_environment_which_beats_the_file(home, monkeypatch):
    (home / "siftwell.toml").write_text('max_rounds = 2\ntime-budget = 9\nSTOP = "strict"\n', encoding="utf-8-sig")
    monkeypatch.setenv("SIFTWELL_MAX_ROUNDS", "3")
    monkeypatch.setenv("SIFTWELL_TIME_BUDGET", "30")
    settings = load_settings(max_rounds=4, stop=None)
    assert (settings.max_rounds, settings.time_budget, settings.stop) == (4, 30, "strict")


def test_a_list_is_split_at_commas_in_the_environment_and_may_be_one_value_elsewhere(monkeypatch):
    monkeypatch.setenv("SIFTWELL_EXCLUDE", "*.txt, drafts/")
    settings = load_settings(within="notes")
    assert (settings.exclude, settings.within) == (("*.txt", "drafts/"), (Path("notes"),))


def test_naming_a_folder_does_not_also_ask_the_saved_sources(home):
    (home / "siftwell.toml").write_text('sources = ["wikipedia"]')
    assert load_settings(within=["notes"]).sources == ()
    assert load_settings(within=()).sources == ("wikipedia",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("max_round = 2", r"Unknown setting `max_round` in .*siftwell.toml: did you mean `max_rounds`"),
        ("max_rounds = 0", r"Bad setting `max_rounds` in .*greater than or equal to 1"),
        ("time_budget = nan", r"Bad setting `time_budget`"),
        ("max_rounds: 2", r"not valid TOML.*line 1"),
    ],
)
def test_a_bad_setting_is_named_with_its_place(home, content, message):
    (home / "siftwell.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_settings()


def test_a_named_file_must_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("SIFTWELL_CONFIG", str(tmp_path / "absent.toml"))
    with pytest.raises(InputError, match=r"absent\.toml"):
        load_settings()


def test_every_setting_says_what_it_does():
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []


def test_a_choice_may_be_written_in_any_case(home, monkeypatch):
    (home / "siftwell.toml").write_text('stop = "Strict"\nllm_steps = ["Plan", "WRITE"]')
    monkeypatch.setenv("SIFTWELL_SEARCH_FUSION", "Scores")
    settings = load_settings()
    assert (settings.stop, settings.llm_steps, settings.search_fusion) == ("strict", ("plan", "write"), "scores")
