import shutil

import pytest

from tests.web.serving import Web, started, write_notes


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture(scope="package")
def workspace(tmp_path_factory):
    """A server started with no folder or source. Ask it only within a collection: its other sources are public."""
    home = tmp_path_factory.mktemp("workspace")
    with started(home, "serve", "--allow-private", upload_megabytes=0.2, collection_megabytes=0.3) as client:
        client.home, client.owner = home, {}
        yield client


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
