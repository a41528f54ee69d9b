"""The README's and the manual's examples run, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import cli, pinned
from tests.support.pinned import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# These start servers or need run files; tests/web and tests/fusion run them.
RUN_ELSEWHERE = {"fusion.md", "mcp.md", "rest.md", "web-app.md"}
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if page.name not in RUN_ELSEWHERE and EXAMPLE.search(page.read_text("utf-8"))]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """One copy of the docs and one home for all pages, so that the folder is embedded once."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copy(ROOT / "README.md", folder)
    return folder


@pytest.mark.xdist_group("docs")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, checkout, monkeypatch):
    monkeypatch.setenv("SIFTWELL_HOME", str(checkout / "home"))
    monkeypatch.setenv("SIFTWELL_WITHIN", "docs")  # an example that names no source must not reach the web
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            subprocess.run([sys.executable, "-c", code], cwd=checkout, check=True, stdout=subprocess.DEVNULL)
            continue
        for program, *arguments in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
            if program in ("siftwell", "./run") and arguments != ["test"]:
                process = cli.siftwell(*arguments, cwd=checkout)
                assert process.returncode == 0, process.stderr
                assert arguments[0] != "ask" or "[1]" in process.stdout or "[^1]" in process.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_settings_page_is_up_to_date():
    assert pinned.SETTINGS_PAGE.read_text("utf-8") == pinned.settings_page()
