import pytest

from tests.support.leases import write_leases
from tests.support.scripted import ScriptedModel
from tests.support.server import Server


@pytest.fixture
def leases(tmp_path):
    return write_leases(tmp_path / "leases")


@pytest.fixture
def model():
    with Server() as server:
        yield ScriptedModel(server)
