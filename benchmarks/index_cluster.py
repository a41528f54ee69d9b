"""`ask` on two OpenSearch nodes beside the embedded index, and then with one node killed.

SIFTWELL_TEST_OPENSEARCH_HOME="$(.ci/opensearch)" python benchmarks/index_cluster.py
"""

import argparse
import asyncio
import json
import sys
from pathlib import Path
from statistics import fmean

from siftwell.api.asking import research
from siftwell.api.engine import Engine
from siftwell.api.indexing import build_index
from siftwell.records.request import Request
from siftwell.settings.loading import load_settings

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.index.cluster import Cluster, call, installed_home


def judged_questions(folder):
    relevant = {}
    for question, _, doc_id, _ in map(str.split, (folder / "qrels.txt").read_text().splitlines()):
        relevant.setdefault(question, set()).add(doc_id)
    with (folder / "queries.jsonl").open(encoding="utf-8") as lines:
        return [(question["text"], relevant[question["id"]]) for question in map(json.loads, lines)]


async def measure(label, questions, **where):
    """Prints the mean recall@5, and returns each question's."""
    recalls, troubled = [], 0
    async with Engine(load_settings(**where)) as engine:
        for text, relevant in questions:
            report = [event async for event in research(engine, Request(text))][-1].report
            first = list(dict.fromkeys(source.doc_id for source in report.sources))[:5]
            recalls.append(len(relevant.intersection(first)) / len(relevant))
            troubled += bool(report.problems)
    print(f"{label}: recall@5 {fmean(recalls):.3f} on {len(recalls)} questions, {troubled} with problems", flush=True)
    return recalls


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data" / "hotpotqa")
    parser.add_argument("--questions", type=int, default=250)
    parser.add_argument("--after-kill", type=int, default=20, help="questions that are asked again")
    options = parser.parse_args()
    if not (home := installed_home()):
        parser.error("set SIFTWELL_TEST_OPENSEARCH_HOME")
    corpus, questions = options.data / "corpus.jsonl", judged_questions(options.data)[: options.questions]
    build_index(corpus)
    asyncio.run(measure("embedded", questions, within=[corpus]))
    with Cluster(home, nodes=2) as cluster:
        first, second = cluster.urls
        build_index(corpus, to=f"opensearch={first}/benchmark")
        health = call("GET", f"{first}/_cluster/health/benchmark?wait_for_status=green&timeout=50s")
        print(f"{health['number_of_nodes']} nodes, {health['active_shards']} copies of the shard, {health['status']}")
        where = {"sources": [f"opensearch={first}/benchmark"], "opensearch_nodes": [second]}
        before = asyncio.run(measure("OpenSearch", questions, **where))
        cluster.stop(0)  # the worst case: it is the cluster manager, and the node that the address names
        after = asyncio.run(measure("one node killed", questions[: options.after_kill], **where))
        print(f"the same questions with both nodes: recall@5 {fmean(before[: len(after)]):.3f}")


if __name__ == "__main__":
    main()
