import os
import signal
from pathlib import Path

import hypothesis
import platformdirs
import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
MODEL_FOLDER = platformdirs.user_cache_path("siftwell") / "models"

# What `--quick` leaves out: the files that start servers, browsers or many commands, or ask many questions.
SLOW = """assisted/* research/* web/* reading/test_browser.py reading/test_command.py reading/test_whole_runs.py
    checking/test_check* checking/test_disagreements.py extraction/test_ocr.py extraction/test_workers.py
    index/test_collections.py index/test_opensearch.py index/test_site* models/test_killed* models/test_models.py
    llm/test_real_servers.py models/test_real* models/test_served.py
    report/test_in_a_browser.py saved/test_real_runs.py search/test_defaults.py sources/test_real_servers.py
    privacy/* store/test_kills.py test_docs.py test_kills.py test_resident.py"""

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")

# The developer's own settings must not reach a test, and no test may fall back on the public archive.
for name in [name for name in os.environ if name.startswith("SIFTWELL_") and not name.startswith("SIFTWELL_TEST_")]:
    del os.environ[name]
os.environ["SIFTWELL_RESIDENT"] = "off"
os.environ["SIFTWELL_ARCHIVE"] = "off"
os.environ["SIFTWELL_LLM_SERVERS"] = "off"
os.environ["SIFTWELL_MODEL_FOLDER"] = str(MODEL_FOLDER)

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow files, and the public data sets")


def pytest_ignore_collect(collection_path, config):
    is_slow = collection_path.is_file() and any(collection_path.match(f"tests/{one}") for one in SLOW.split())
    return (config.getoption("--quick") and is_slow) or None


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has its own store and indexes; only the converted models are shared."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SIFTWELL_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared_data(pytestconfig):
    if pytestconfig.getoption("--quick"):
        pytest.skip("--quick leaves out the public data sets")
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def models():
    from siftwell.models.registry import Models
    from siftwell.settings.models import ModelSettings

    return Models(ModelSettings(model_folder=MODEL_FOLDER))
