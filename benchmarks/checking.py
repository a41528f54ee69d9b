"""The error rates of the checker, and of the search for disagreements.

python benchmarks/checking.py [--data FOLDER] [--only PART]
"""

import argparse
import json
import re
import time
import zlib
from collections import Counter
from pathlib import Path
from statistics import median_low

import numpy as np

from siftwell.checking.checker import Checker
from siftwell.checking.disagreements import find_disagreements
from siftwell.checking.evidence import Evidence
from siftwell.checking.sentence import keys_of
from siftwell.models.registry import Models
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


def half(key):
    return ("tuning", "held-out")[zlib.crc32(str(key).encode()) % 2]


def paraphrase_cases(_):
    """Each case is its group, its part, a claim and the evidence."""
    for case in rows(HERE / "data" / "paraphrases.jsonl"):
        evidence = Evidence.of_texts([case["paragraph"]], case["title"])
        yield "paraphrase", case["part"], case["paraphrase"], evidence
        yield f"altered {case['change']}", case["part"], case["altered"], evidence


def answer_cases(data):
    """The sentences of answers that every rater found faithful, and of those that most found unfaithful."""
    for answer in rows(data / "mtrag-answers" / "answers.jsonl"):
        marks = answer["faithfulness"]
        if group := "faithful" if min(marks) == 4 else "unfaithful" if median_low(marks) <= 2 else None:
            evidence = Evidence.of_texts(answer["evidence"])
            for piece in re.split(r"\n+|(?<=[a-z)\"][.!?])\s+(?=[A-Z])", answer["answer"]):
                claim = re.sub(r"^\s*(\d+\.|[-*•]+)\s*", "", piece).replace("**", "").strip()
                if len(claim.split()) >= 6 and not claim.endswith(":"):
                    yield group, half(answer["evidence"]), claim, evidence


def wice_cases(data):
    for case in rows(data / "wice" / "claims.jsonl"):
        yield case["label"], half(case["id"]), case["claim"], Evidence.of_texts(case["evidence"])


def layout_cases(_):
    for case in rows(HERE / "data" / "layouts.jsonl"):
        evidence = Evidence.of_texts([case["text"]], case["title"])
        yield from ((group, case["part"], claim, evidence) for group in ("true", "false") for claim in case[group])


def language_cases(_):
    for case in rows(HERE / "data" / "languages.jsonl"):
        kind = "one language" if case["language"] == case["evidence_language"] else "across languages"
        for field in ("paraphrase", "altered", "unstated"):
            yield f"{kind}, {field}", case["part"], case[field], Evidence.of_texts([case["evidence"]])


def tabulate(cases, models):
    checker, found, started = Checker(models), {}, time.process_time()
    for group, part, claim, evidence in cases:
        finding = checker.check(claim, evidence)
        for key in (part, "all"):
            found.setdefault((key, group), []).append(finding)
    for (part, group), findings in sorted(found.items()):
        print(f"  {part}, {group} {verdicts(findings)}")
    count = sum(len(findings) for (part, _), findings in found.items() if part == "all")
    print(f"  {(time.process_time() - started) / count:.2f} CPU s a claim")
    return found


def paraphrases(models, data):
    tabulate(paraphrase_cases(data), models)


def answers(models, data):
    tabulate(answer_cases(data), models)


def layouts(models, data):
    """Tables, lists and sections, with claims that are said of the wrong row, column, item, period or party."""
    tabulate(layout_cases(data), models)


def languages(models, data):
    tabulate(language_cases(data), models)


def wice(models, data):
    found = tabulate(wice_cases(data), models)
    area = area_under_curve(found["all", "supported"], found["all", "not_supported"])
    print(f"  supported against not supported: AUC {area:.3f}")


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
    pairs = ((case["sentence"], ("", [case["sentence"]]), ("", [case["paraphrase"]])) for case in cases)
    print(f"  false alarms, a sentence and its paraphrase: {share(raised(*pair) for pair in pairs)}")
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
            best = sorted(range(len(corpus)), key=lambda at: -len(wanted & keys[at]))[:6]
            pages = [(corpus[at][0], nearest(question, sentences(corpus[at][1]), 1)) for at in best]
            started = time.process_time()
            flags.append(raised(question, *pages))
            seconds += time.process_time() - started
        print(f"  raised among 6 Wikipedia paragraphs, {name}: {share(flags)}, {seconds / len(flags):.3f} CPU s each")


PARTS = {part.__name__: part for part in (paraphrases, answers, layouts, wice, scifact, languages, disagreements)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    for name in arguments.only or PARTS:
        print(name, flush=True)
        PARTS[name](Models(load_settings()), arguments.data)
