"""Fits src/siftwell/research/embedded/weights.json on every other question of the corpora, and on `manuals`.

The models that are not in `MODELS` are set by trial: there are too few questions to fit them.
The loop's follow-up queries depend on the weights, so run it twice after changing a feature.
"""

import argparse
import asyncio
import json
from pathlib import Path

import examples
import learning
import sets
from memo import remember_model_outputs

WEIGHTS = Path(__file__).resolve().parents[2] / "src/siftwell/research/embedded/weights.json"

FEW_SIGNS = ["logit", "logit_lead", "cover", "sentence_cover", "keyword_lead", "length"]
# No such sign may count against an answer: a fit that says so has learnt a quirk of the sets.
GOOD_SIGNS = [
    "chance", "logit", "joint_logit", "sentence_logit", "margin", "simple_margin", "sure_margin",
    "involved_strength", "involved_title_named", "involved_joint_cover",
]  # fmt: skip
# For each model: its hidden units, its weight decay, and its features where it does not take them all.
MODELS = {
    "fact_passage": (8, 2e-3, None),
    "fact_sentence": (6, 6e-3, None),
    "fact_answerable": (0, 1e-2, [*GOOD_SIGNS, "simple", "followed", "unmet_names"]),
    "fact_answerable_without_spans": (0, 1e-2, FEW_SIGNS),
    "topic_sentence": (0, 3e-2, None),
    "unfinished": (0, 3e-3, None),
}
# What a question with no answer weighs against one that has one.
CAUTION = {"fact_answerable": 0.9, "fact_answerable_without_spans": 0.27}


def fitted(all_examples: list[dict], name: str) -> dict:
    units, decay, features = MODELS[name]
    own = [example for example in all_examples if example["model"] == name]
    rows, labels = [example["features"] for example in own], [example["label"] for example in own]
    weights = [example["weight"] * (1.0 if example["label"] else CAUTION.get(name, 1.0)) for example in own]
    features = features or sorted({key for row in rows for key in row})
    return learning.fit(rows, labels, weights, features, units, decay, rising=GOOD_SIGNS * (name == "fact_answerable"))


def write(all_examples: list[dict], names=MODELS) -> None:
    weights = json.loads(WEIGHTS.read_text()) | {name: fitted(all_examples, name) for name in names}
    lines = (f"{json.dumps(name)}: {json.dumps(model)}" for name, model in sorted(weights.items()))
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=sets.SHARED)
    parser.add_argument("--manuals", type=Path, default=sets.SCRATCH / "manuals")
    parser.add_argument("--memo", type=Path, help="a file in which to remember model outputs between runs")
    arguments = parser.parse_args()
    if arguments.memo:
        remember_model_outputs(arguments.memo)
    found = []
    for name in (*sets.CORPORA, "manuals"):
        found += asyncio.run(examples.collect(sets.load(name, arguments.shared, arguments.manuals).half("fitted")))[0]
    write(found)


if __name__ == "__main__":
    main()
