import asyncio
import json

import httpx2
import openpyxl
import pytest

import siftwell
from siftwell import InputError
from siftwell.api.serving.service import open_service
from siftwell.cli.commands import run
from siftwell.settings.loading import load_settings
from siftwell.tabular import database
from siftwell.web.app import create_app


def test_a_query_says_which_rows_it_took_in(shop):
    result = siftwell.sql("""select sum("amount") from Orders o where o.status = 'PAID' -- all""", within=shop.folder)
    paid = [row for row in shop.rows if row.Status == "paid"]
    assert result.values == [[round(sum(row.Amount for row in paid), 2)]]
    (cited,) = result.citations(lambda table: 3)
    assert (cited.source_id, cited.quote) == (3, "Order | Date | Customer | Status | Amount")
    assert (cited.computed.rows, cited.computed.total) == (len(paid), 240)
    assert [row.partition(" ")[0] for row in cited.computed.first_rows] == [row.Order for row in paid[:10]]


def test_a_join_of_a_sheet_and_a_table_in_a_document(shop):
    (shop.folder / "reps.md").write_text("# Reps\n\n| Customer | Rep |\n|---|---|\n| Birch | Ida |\n| Rowan | Max |\n")
    query = "SELECT count(*) FROM orders JOIN reps AS r USING (Customer) WHERE Rep = 'Ida'"
    result, birch = siftwell.sql(query, within=shop.folder), sum(row.Customer == "Birch" for row in shop.rows)
    assert result.rows == ((birch,),)
    assert {use.table.name: use.rows for use in result.taken} == {"orders": birch, "reps": 1}


def test_more_files_than_sqlite_attaches(tmp_path):
    for month in range(1, 13):
        (tmp_path / f"{month}.csv").write_text(f"Item,Cost\nTea,{month}\nMilk,0\n")
    union = " UNION ALL ".join(f"SELECT * FROM t_{month}" for month in range(1, 13))
    assert siftwell.sql(f"SELECT sum(Cost) FROM ({union}) WHERE Item = 'tea'", within=tmp_path).rows == ((78,),)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM orders", "Only a SELECT"),
        ("CREATE TABLE more (a)", "Only a SELECT"),
        ("ATTACH '{made}' AS other", "Only a SELECT"),
        ("VACUUM INTO '{made}'", "Only a SELECT"),
        ("PRAGMA hard_heap_limit = 0", "Only a SELECT"),
        ("SELECT load_extension('{made}')", "Only a SELECT"),
        ("SELECT 1; SELECT 2", "one statement"),
        ('SELECT sum("Amuont") FROM orders', "no such column: Amuont. orders has .*Amount"),
        ("SELECT * FROM ordres", "nearest names: orders"),
        ("SELECT length(randomblob(900000000))", "512 MB"),
        (
            "WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM n) SELECT max(a) FROM n",
            "longer than the limit",
        ),
        (" ;", "Give one SELECT"),
    ],
)
def test_what_is_refused(shop, tmp_path, monkeypatch, query, cause):
    monkeypatch.setattr(database, "SECONDS", 1 if "RECURSIVE" in query else 20)
    with pytest.raises(InputError, match=cause):
        siftwell.sql(query.format(made=tmp_path / "made.db"), within=shop.folder)
    assert not (tmp_path / "made.db").exists()


def holds(home, text):
    return any(text.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_the_cache_follows_the_folder_and_keeps_nothing_that_was_removed(shop, home):
    for name, word in (("gone.csv", "quince"), ("shut.csv", "medlar"), (".hid.csv", "sloe"), ("passwords.csv", "sloe")):
        (shop.folder / name).write_text(f"Fruit,Count\n{word},1\nfig,2\n")
    assert [table.name for table in siftwell.tables(within=shop.folder).tables] == ["gone", "orders", "shut"]
    assert (holds(home, "quince"), holds(home, "medlar"), holds(home, "sloe")) == (True, True, False)

    (shop.folder / "gone.csv").unlink()
    shop.file.write_text("Order,Amount\nA,1\nB,2\n")
    assert siftwell.sql("SELECT sum(Amount) FROM orders", within=shop.folder, exclude=["shut.*"]).rows == ((3,),)
    assert not any(holds(home, word) for word in ("quince", "medlar", "Rowan"))

    shop.file.unlink()
    siftwell.build_index(shop.folder, embed=False)
    assert not list(home.rglob("tables/*"))


@pytest.mark.parametrize("call", [siftwell.sql, siftwell.ask])
def test_a_damaged_cache_is_dropped(shop, home, call):
    siftwell.tables(within=shop.file)
    next(home.rglob("tables/*.db")).write_bytes(b"rubbish" * 1000)
    with pytest.raises(siftwell.SiftwellError, match="damaged"):
        call("SELECT count(*) FROM orders", within=shop.file)
    assert siftwell.sql("SELECT count(*) FROM orders", within=shop.file).rows == ((240,),)


def test_the_command(tmp_path, capfd):
    (sheet := tmp_path / "parts.csv").write_text("Code,Note,Price\n0042,=1+1,2.5\n0043,Öse,ask\n0044,x,1\n0045,y,3\n")

    def printed(*arguments):
        assert run(["sql", *arguments, "--in", str(sheet)]) == 0
        return capfd.readouterr()

    assert "Price number, from 1 to 3; NULL for 1 like 'ask'" in printed().out
    summed = printed("SELECT sum(Price) FROM parts")
    assert summed.out.split()[-1] == "6.5"
    assert "“ask” (line 3) is not a number" in summed.err
    cut = json.loads(printed("SELECT Code FROM parts", "--limit", "1", "--format", "json").out)
    assert (cut["rows"], cut["truncated"]) == ([["0042"]], True)
    assert '"0042","\'=1+1",2.5\n' in printed("SELECT Code, Note, Price FROM parts", "--format", "csv").out
    printed("SELECT Code, Note, Price FROM parts", "-o", str(tmp_path / "out.xlsx"))
    row = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in row] == [("0042", "s"), ("=1+1", "s"), (2.5, "n")]


def test_over_rest_only_what_is_served_can_be_queried(shop):
    (shop.folder / "wages.csv").write_text("Name,Wage\nIda,5\nMax,6\n")

    async def session():
        async with (
            open_service(load_settings(within=shop.file)) as service,
            httpx2.AsyncClient(transport=httpx2.ASGITransport(create_app(service)), base_url="http://app/api") as rest,
        ):
            assert [table["name"] for table in (await rest.post("/tools/sql", json={})).json()["tables"]] == ["orders"]
            counted = await rest.post("/tools/sql?format=text", json={"query": "SELECT count(*) AS n FROM orders"})
            assert counted.text == "n\n240\nIt took in 240 of the 240 rows of orders.\n"
            assert (await rest.post("/tools/sql", json={"query": "SELECT * FROM wages"})).status_code == 400
            assert (await rest.post("/tools/sql", json={"sources": [str(shop.folder)]})).status_code == 400

    asyncio.run(session())
