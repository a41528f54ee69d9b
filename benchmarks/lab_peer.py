"""What ranx does in the lab's benchmarks. It runs under an interpreter that has ranx, and imports no siftwell.

lab_peer.py score QRELS RUN...    read, fuse by RRF and print the MAP
lab_peer.py expected              print what ranx makes of small seeded runs (tests/fusion/data/ranx.json)
"""

import json
import random
import sys
from importlib.metadata import version

import ranx

WEIGHTS = [0.5, 0.3, 0.15]
NORMS = ["min-max", "min-max-inverted", "max", "sum", "zmuv", "rank", "borda"]
METRICS = (
    "map map@5 ndcg ndcg@5 ndcg_burges@5 dcg@5 dcg_burges@5 precision precision@5 recall recall@5 f1@5 mrr mrr@2 "
    "r-precision hit_rate@2 hits@5 bpref rbp.8"
)
PLAIN = ["sum", "mnz", "anz", "max", "min", "med", "isr", "log_isr", "bordafuse", "condorcet"]
WEIGHTED = ["wsum", "wmnz", "mixed", "w_bordafuse", "w_condorcet"]
PARAMETERS = {"rrf": {"k": 10}, "gmnz": {"gamma": 0.5}, "logn_isr": {"sigma": 0.1}, "rbc": {"phi": 0.8}}


def score(qrels_file, *run_files):
    runs = [ranx.Run.from_file(name, kind="gz" if name.endswith(".gz") else "trec") for name in run_files]
    fused = ranx.fuse(runs, norm=None, method="rrf", params={"k": 60})
    print(ranx.evaluate(ranx.Qrels.from_file(qrels_file, kind="trec"), fused, "map"))


def seeded():
    chance = random.Random(4)
    documents = [f"d{number:02}" for number in range(24)]
    queries = ["q1", "q2", "q3"]
    judgments = {q: {doc: chance.choice([0, 0, 1, 2]) for doc in chance.sample(documents, 18)} for q in queries}
    runs = [
        {
            q: dict(
                zip(chance.sample(documents, 20), chance.sample(range(1, 999), chance.randint(11, 20)), strict=False)
            )
            for q in queries
        }
        for _ in WEIGHTS
    ]
    return judgments, runs


def expected():
    judgments, scores = seeded()
    qrels = ranx.Qrels(judgments)
    runs = [ranx.Run({q: {doc: float(s) for doc, s in held.items()} for q, held in run.items()}) for run in scores]
    train = ranx.fusion
    # Each case: the method, the norm, siftwell's options and ranx's.
    cases = [("sum", norm, {}, {}) for norm in NORMS[1:]] + [(method, "min-max", {}, {}) for method in PLAIN]
    cases += [(method, "min-max", {"weights": WEIGHTS}, {"weights": WEIGHTS}) for method in WEIGHTED]
    cases += [(method, "min-max", given, given) for method, given in PARAMETERS.items()]
    cases += [
        ("bayesfuse", None, {}, {"log_odds": train.bayesfuse_train(qrels, runs)}),
        ("mapfuse", None, {}, {"map_scores": train.mapfuse_train(qrels, runs)}),
        ("posfuse", None, {}, {"probs": train.posfuse_train(qrels, runs)}),
        ("probfuse", None, {"segments": 4}, {"probs": train.probfuse_train(qrels, runs, 4)}),
        ("segfuse", "min-max", {}, {"probs": train.segfuse_train(qrels, runs)}),
        ("slidefuse", None, {"window": 2}, {"probs": train.slidefuse_train(qrels, runs), "w": 2}),
    ]
    fusions = []
    for method, norm, ours, theirs in cases:
        fused = ranx.fuse(runs, norm=norm, method=method, params=theirs).to_dict()["q1"]
        fusions.append({"method": method, "norm": norm, "options": ours, "q1": {d: round(fused[d], 9) for d in fused}})
    metrics = {name: float(value) for name, value in ranx.evaluate(qrels, runs[0], METRICS.split()).items()}
    head = json.dumps({"ranx": version("ranx"), "judgments": judgments, "runs": scores, "metrics": metrics})
    print(head[:-1] + ', "fusions": [\n' + ",\n".join(map(json.dumps, fusions)) + "\n]}")


if __name__ == "__main__":
    {"score": score, "expected": expected}[sys.argv[1]](*sys.argv[2:])
