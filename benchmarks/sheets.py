"""Sums over a long sheet: the first, which loads it, and later ones, beside a plain pass with Python's csv module.

python benchmarks/sheets.py [ROWS]
"""

import csv
import datetime as dt
import os
import random
import sys
import tempfile
from pathlib import Path

from siftwell import ask, sql


def timed(work):
    """In processor seconds, with those of child processes."""
    before = sum(os.times()[:4])
    value = work()
    return value, sum(os.times()[:4]) - before


def write_orders(path, count):
    chance, start = random.Random(1), dt.date(2020, 1, 1)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["Order", "Date", "Customer", "Status", "Amount"])
        for at in range(count):
            day, status = start + dt.timedelta(chance.randrange(1500)), chance.choice(["shipped", "cancelled", "open"])
            writer.writerow([f"N-{at}", day, f"Firm {chance.randrange(40)}", status, chance.randrange(10**5) / 100])


def plain_sum(path):
    with path.open(newline="", encoding="utf-8") as file:
        return round(sum(float(row["Amount"]) for row in csv.DictReader(file) if row["Status"] == "cancelled"), 2)


def measure(count, folder):
    query = "SELECT round(sum(Amount), 2) FROM orders WHERE Status = 'cancelled'"
    write_orders(sheet := Path(folder, "orders.csv"), count)
    options = {"within": sheet, "home": Path(folder, "home")}
    expected, plain = timed(lambda: plain_sum(sheet))
    _, loading = timed(lambda: sql(query, **options))
    result, later = timed(lambda: sql(query, **options))
    report, asked = timed(lambda: ask("total amount of the cancelled orders", **options))
    assert (result.values, report.short_answer.text) == ([[expected]], f"{expected:,.2f}")
    print(
        f"{count:,} rows: first query {loading:.1f} s, later {later:.2f} s, as a question {asked:.2f} s; "
        f"the csv module takes {plain:.2f} s, or {plain / later:.1f} times a later query"
    )


if __name__ == "__main__":
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
    for rows in (most // 10, most):
        with tempfile.TemporaryDirectory() as scratch:
            measure(rows, scratch)
