"""Driving the web app in Chromium."""

import re
from contextlib import contextmanager

import pytest

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=60_000)

_DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@contextmanager
def visit(browser, server, path="/", width=1440, **options):
    """Fails if a script breaks, the content policy is breached, or anything is asked of another origin."""
    faults = []
    with browser.new_page(viewport={"width": width, "height": 800}, reduced_motion="reduce", **options) as page:
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: re.search("Security Policy|Trusted", line.text) and faults.append(line.text))
        page.on("request", lambda request: server.address in request.url or faults.append(request.url))
        page.goto(server.address + path + ("" if "#" in path else f"#token={server.token}"))
        yield page
    assert faults == []


def choose_only(page, name):
    page.get_by_text("All sources").click()
    page.get_by_label(re.compile(f"^Only .*{name}")).click()


def menu(page, name, option):
    page.locator(".turn").last.locator(".actions summary", has_text=name).click()
    page.locator(".turn").last.locator(".actions").get_by_text(option).click()


def drop(page, *files):
    """Each is a name and its bytes."""
    page.evaluate(_DROP, [[name, list(data)] for name, data in files])


def assert_accessible(page):
    """By axe-core's rules, and with nothing that makes the whole page scroll sideways."""
    from axe_playwright_python.base import AXE_SCRIPT

    if not page.evaluate("() => 'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    found = page.evaluate("() => axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
    faults = [f"{node['html']}: {node['failureSummary']}" for rule in found for node in rule["nodes"]]
    assert not faults, faults
    assert page.evaluate("() => document.documentElement.scrollWidth") <= page.viewport_size["width"]
