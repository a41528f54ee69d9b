import json

import siftwell
from siftwell.cli.commands import run

NOTES = {
    "words.md": "# Lamp, lit, when\n\nLamp lit lamp lit: when the lamp is lit is a question that visitors often ask.",
    "fact.md": "# Duties\n\nThe keeper lights the lamp twenty minutes before sunset, and winds the clockwork.",
}
QUESTION = "How long before sunset is the lamp lit?"


def written(folder):
    for name, text in NOTES.items():
        (folder / name).write_text(text)
    return folder


def test_reranking_sets_the_order_and_without_the_model_the_first_order_stands(tmp_path):
    def search(**settings):
        listing = siftwell.search(
            "At what time is the lamp lit?", within=written(tmp_path), embedder="./none", **settings
        )
        assert [result["passages"][0]["rank"] for result in listing["results"]] == [1, 2]
        causes = " ".join(problem["cause"] for problem in listing["problems"])
        return listing["results"][0]["title"], "ranked without it" in causes and "reranker" in causes

    assert search(rerank_passages=0) == ("Lamp, lit, when", False)
    assert search() == ("Duties", False)
    assert search(reranker="./none") == ("Lamp, lit, when", True)


def test_an_identifier_alone_lists_only_the_passages_that_have_it(tmp_path):
    (written(tmp_path) / "settings.md").write_text("# Settings\n\nlamp_lit_at is the hour at which the lamp is lit.")

    def titles(query):
        listing = siftwell.search(query, within=tmp_path, embedder="./none", rerank_passages=0)
        return [result["title"] for result in listing["results"]]

    assert titles("lamp_lit_at") == ["Settings"]
    assert len(titles("lamp_lit_at sunset")) > 1


def test_one_bad_question_does_not_keep_the_others_from_being_searched(tmp_path, capfd):
    (tmp_path / "notes").mkdir()
    rows = [{"id": "long", "text": "lamp " * 3000}, {"id": "good", "text": QUESTION}]
    (tmp_path / "asked.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    arguments = ["--in", str(written(tmp_path / "notes")), "--questions", str(tmp_path / "asked.jsonl")]
    assert run(["search", *arguments, "--format", "json"]) == 2
    bad, good = map(json.loads, capfd.readouterr().out.splitlines())
    assert (bad["id"], "longer than" in bad["error"]) == ("long", True)
    assert (good["id"], good["results"][0]["title"]) == ("good", "Duties")
