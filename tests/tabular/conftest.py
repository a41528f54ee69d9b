import csv
import datetime as dt
import random
from types import SimpleNamespace

import pytest


@pytest.fixture
def shop(tmp_path):
    """A folder with `orders.csv`, and its rows."""
    chance, folder = random.Random(4), tmp_path / "shop"
    rows = [
        SimpleNamespace(
            Order=f"K-{700 + at}",
            Date=dt.date(2023, 11, 1) + dt.timedelta(chance.randrange(150)),
            Customer=chance.choice(["Alder Ltd", "Birch", "O'Hazel", "Rowan"]),
            Status=chance.choice(["received", "cancelled", "partly paid", "paid"]),
            Amount=chance.randrange(500, 90_000) / 100,
        )
        for at in range(240)
    ]
    folder.mkdir()
    with (folder / "orders.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([vars(rows[0]), *(vars(row).values() for row in rows)])
    return SimpleNamespace(folder=folder, file=folder / "orders.csv", rows=rows)
