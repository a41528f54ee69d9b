import pytest

from tests.web.serving import Web, started, write_notes


@pytest.fixture(scope="package")
def notes(tmp_path_factory):
    return write_notes(tmp_path_factory.mktemp("files"))


@pytest.fixture(scope="package")
def web():
    with Web() as server:
        yield server


@pytest.fixture(scope="package")
def server_home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="package")
def server(server_home, notes, web):
    """One `siftwell serve` for all tests that can share it: it works on 2 runs, and lets 10 wait."""
    with started(server_home, "serve", "--in", notes, web.option, "--allow-private", most_waiting=10) as client:
        yield client
