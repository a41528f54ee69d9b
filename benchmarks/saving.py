"""What saving a round costs, against writing each run's pages to the same store as plain JSON.

    python benchmarks/saving.py FOLDER [--runs 100] [--pages 40]

Each run saves pages drawn from the folder's first 200 files, so later runs meet pages that the store knows.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from siftwell.extraction.documents import SUFFIXES, extract
from siftwell.records.events import Finished, PageRead
from siftwell.store.database import Store
from siftwell.store.runs import Runs
from siftwell.store.snapshots import DOCUMENT

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.reports import sample_report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--pages", type=int, default=40)
    arguments = parser.parse_args()
    draw = random.Random(0)
    files = sorted(path for path in arguments.folder.rglob("*") if path.suffix in SUFFIXES)[:200]
    pages = [extract(path.read_bytes(), url=str(path)) for path in files]

    with tempfile.TemporaryDirectory() as folder:
        shared, plain = Store(Path(folder, "shared.db")), Store(Path(folder, "plain.db"))
        with plain.transaction() as db:
            db.execute("CREATE TABLE pages (data BLOB)")
        runs, ours, baseline, characters = Runs(shared), [], [], []
        for number in range(arguments.runs):
            report, read = sample_report(run_id=f"run{number}"), draw.sample(pages, arguments.pages)
            started = time.process_time()
            runs.start(report.run_id, report.question, {})
            for event in (*map(PageRead, read), Finished(report)):
                runs.record(report.run_id, event)
            between = time.process_time()
            with plain.transaction() as db:
                db.executemany("INSERT INTO pages VALUES (?)", [(DOCUMENT.dump_json(page),) for page in read])
            ours.append(between - started)
            baseline.append(time.process_time() - between)
            characters.append(sum(len(page.text) for page in read))
        shared.close()
        plain.close()
        size, plain_size = shared.path.stat().st_size / 1e6, plain.path.stat().st_size / 1e6

    print(f"{arguments.runs} runs of {arguments.pages} pages, {median(characters):,.0f} characters a run")
    print(f"CPU for the first run: {ours[0] * 1000:.1f} ms, plain {baseline[0] * 1000:.1f} ms")
    print(f"CPU a run, median:     {median(ours) * 1000:.1f} ms, plain {median(baseline) * 1000:.1f} ms")
    print(f"store:                 {size:.1f} MB, plain {plain_size:.1f} MB")


if __name__ == "__main__":
    main()
