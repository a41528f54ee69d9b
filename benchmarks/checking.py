"""The error rates of the checker, and of the search for disagreements.

python benchmarks/checking.py [--data FOLDER] [--only paraphrases|wice|scifact|disagreements]
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import numpy as np

from siftwell.checking.checker import Checker
from siftwell.checking.disagreements import find_disagreements
from siftwell.checking.evidence import Evidence
from siftwell.checking.wording import keys_of
from siftwell.models.shelf import Models
from siftwell.records.report import Citation, JudgedSource, Statement
from siftwell.settings.loading import load_settings
from siftwell.text.sentences import sentences

HERE = Path(__file__).parent


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def area_under_curve(positives, negatives):
    high, low = (np.array([finding.support for finding in group]) for group in (positives, negatives))
    return float(np.mean((high[:, None] > low) + 0.5 * (high[:, None] == low)))


def share(flags):
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"


def verdicts(findings):
    counts = Counter(finding.verdict for finding in findings)
    return f"{len(findings)}: " + ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def paraphrases(models, _):
    checker, cases = Checker(models), rows(HERE / "data" / "paraphrases.jsonl")
    for case in cases:
        evidence = Evidence.of_texts([case["paragraph"]], case["title"])
        case["passed"] = checker.check(case["paraphrase"], evidence).verdict == "supported"
        case["rejected"] = checker.check(case["altered"], evidence).verdict != "supported"
    for part in ("tuning", "held-out", "all"):
        chosen = [case for case in cases if part in (case["part"], "all")]
        print(f"  {part}: faithful passed {share(case['passed'] for case in chosen)}", end=", ")
        print(f"altered rejected {share(case['rejected'] for case in chosen)}")
        for change in ("number", "name", "negation", "role"):
            print(f"    {change}: {share(case['rejected'] for case in chosen if case['change'] == change)}")


def wice(models, data):
    checker, found = Checker(models), {}
    for case in rows(data / "wice" / "claims.jsonl"):
        found.setdefault(case["label"], []).append(checker.check(case["claim"], Evidence.of_texts(case["evidence"])))
    print(f"  supported against not supported: AUC {area_under_curve(found['supported'], found['not_supported']):.3f}")
    for label, findings in found.items():
        print(f"  {label} {verdicts(findings)}")


def scifact(models, data):
    checker, found = Checker(models), {}
    abstracts = {row["id"]: row for row in rows(data / "scifact" / "corpus.jsonl")}
    for case in rows(data / "scifact" / "claims.jsonl"):
        for doc_id, (first, *_) in case["evidence"].items():
            evidence = Evidence.of_texts([abstracts[doc_id]["text"]], abstracts[doc_id]["title"])
            found.setdefault(first["label"], []).append(checker.check(case["claim"], evidence))
    print(f"  supporting against contradicting: AUC {area_under_curve(found['SUPPORT'], found['CONTRADICT']):.3f}")
    for label, findings in found.items():
        print(f"  {label} {verdicts(findings)}")


def disagreements_in(models, question, pages):
    """Each page is a title and its statements."""
    sources = [JudgedSource(at, str(at), str(at), title, 80, 0.6, True) for at, (title, _) in enumerate(pages)]
    statements = [Statement(text, (Citation(at, text),)) for at, (_, texts) in enumerate(pages) for text in texts]
    return find_disagreements(statements, sources, question, "en", models)


def nearest(question, texts, count):
    wanted = keys_of(question, "en")
    return sorted(texts, key=lambda text: -len(wanted & keys_of(text, "en")))[:count]


def disagreements(models, data):
    def raised(question, *pages):
        return bool(disagreements_in(models, question, pages))

    cases = rows(HERE / "data" / "paraphrases.jsonl")
    for label, field, chosen in (
        ("false alarms, a sentence and its paraphrase", "paraphrase", cases),
        ("found, a number changed", "altered", [case for case in cases if case["change"] == "number"]),
        ("found, a negation changed", "altered", [case for case in cases if case["change"] == "negation"]),
    ):
        pairs = ((case["sentence"], ("", [case["sentence"]]), ("", [case[field]])) for case in chosen)
        print(f"  {label}: {share(raised(*pair) for pair in pairs)}")
    agreeing = [
        (case["claim"], ("", [case["claim"]]), ("", nearest(case["claim"], case["evidence"], 5)))
        for case in rows(data / "wice" / "claims.jsonl")
        if case["label"] == "supported"
    ]
    print(f"  false alarms, a wice claim and the page that supports it: {share(raised(*one) for one in agreeing)}")
    for name in ("hotpotqa", "2wikimultihopqa", "musique"):
        corpus = [(row["title"], row["text"]) for row in rows(data / name / "corpus.jsonl")]
        keys = [keys_of(f"{title} {text}", "en") for title, text in corpus]
        flags, seconds = [], 0.0
        for question in (row["text"] for row in rows(data / name / "queries.jsonl")):
            wanted = keys_of(question, "en")
            best = sorted(range(len(corpus)), key=lambda at: -len(wanted & keys[at]))[:8]
            pages = [(corpus[at][0], nearest(question, sentences(corpus[at][1]), 3)) for at in best]
            started = time.process_time()
            flags.append(raised(question, *pages))
            seconds += time.process_time() - started
        print(f"  raised among 8 Wikipedia paragraphs, {name}: {share(flags)}, {seconds / len(flags):.3f} CPU s each")


PARTS = {part.__name__: part for part in (paraphrases, wice, scifact, disagreements)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    for name in arguments.only or PARTS:
        print(name, flush=True)
        PARTS[name](Models(load_settings()), arguments.data)
