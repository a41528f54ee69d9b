import pytest

from siftwell.llm.vendors import VENDORS
from tests.support.server import Server


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for vendor in VENDORS.values():
        for name in vendor.key_variables:
            monkeypatch.delenv(name, raising=False)
    for name in ("ANTHROPIC_WORKSPACE_ID", "AZURE_OPENAI_ENDPOINT", "OLLAMA_HOST"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with Server() as started:
        yield started
