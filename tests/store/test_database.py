import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from siftwell.store import database
from siftwell.store.database import Store, StoreError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "siftwell.db"


def ask(path, query):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query).fetchall()


def test_a_new_store_is_migrated_and_private(path):
    Store(path).close()
    assert ask(path, "PRAGMA user_version") == [(len(database.migrations()),)]
    assert ask(path, "PRAGMA journal_mode") == [("wal",)]
    assert path.stat().st_mode & 0o077 == 0


def test_migrations_are_numbered_without_gaps():
    names = sorted(file.name for file in (database.files("siftwell.store") / "migrations").iterdir())
    assert [int(name[:3]) for name in names] == list(range(1, len(names) + 1))


def test_an_old_store_is_upgraded_and_keeps_its_rows(path, monkeypatch):
    with monkeypatch.context() as patch:
        first = database.migrations()[:1]
        patch.setattr(database, "migrations", lambda: first)
        Store(path).close()
    ask(path, "INSERT INTO pins VALUES ('run', 'digest')")
    Store(path).close()
    assert ask(path, "PRAGMA user_version") == [(len(database.migrations()),)]
    assert ask(path, "SELECT * FROM pins") == [("run", "digest")]


def test_a_migration_that_fails_leaves_nothing_behind(path, monkeypatch):
    Store(path).close()
    scripts = database.migrations()
    broken = "CREATE TABLE half (text DEFAULT 'a;b'); INSERT INTO absent VALUES (1);"
    monkeypatch.setattr(database, "migrations", lambda: [*scripts, broken])
    with pytest.raises(sqlite3.OperationalError, match="absent"):
        Store(path)
    assert ask(path, "PRAGMA user_version") == [(len(scripts),)]
    assert ask(path, "SELECT 1 FROM sqlite_master WHERE name = 'half'") == []


def newer(path):
    ask(path, "PRAGMA user_version = 999")


def overwritten(path):
    path.write_bytes(b"not a database at all" * 300)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


def foreign(path):
    path.unlink()
    ask(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(newer, "newer siftwell"), (overwritten, "damaged"), (cut_short, "damaged"), (foreign, "another program")],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(path, spoil, message):
    Store(path).close()
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        Store(path)
    assert path.read_bytes() == before


def test_a_home_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(StoreError, match="SIFTWELL_HOME"):
        Store(tmp_path / "home" / "siftwell.db")


def test_a_failure_undoes_the_whole_of_nested_transactions(path):
    with closing(Store(path)) as store, pytest.raises(KeyboardInterrupt), store.transaction():
        with store.transaction() as db:
            db.execute("INSERT INTO pins VALUES ('run', 'digest')")
        raise KeyboardInterrupt
    assert ask(path, "SELECT * FROM pins") == []


COUNT_UP = "INSERT INTO pins SELECT 'count', count(*) FROM pins"


def test_threads_share_a_store(path):
    def count_up(_):
        with store.transaction() as db:
            (count,) = db.execute("SELECT count(*) FROM pins").fetchone()
            time.sleep(0.001)
            db.execute("INSERT INTO pins VALUES ('count', ?)", (count,))

    with closing(Store(path)) as store, ThreadPoolExecutor(8) as threads:
        list(threads.map(count_up, range(80)))
    assert ask(path, "SELECT count(*) FROM pins") == [(80,)]


def test_processes_can_create_and_write_one_store_at_once(path):
    script = f"""
import pathlib, sys
from siftwell.store.database import Store
print(flush=True)
sys.stdin.read()
store = Store(pathlib.Path(sys.argv[1]))
for _ in range(25):
    with store.transaction() as db:
        db.execute({COUNT_UP!r})
"""
    command = [sys.executable, "-c", script, path]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(60) for writer in writers] == [0] * 4
    assert ask(path, "SELECT count(*) FROM pins") == [(100,)]
