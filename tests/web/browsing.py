"""Driving the web app in Chromium."""

import re
from contextlib import contextmanager

import pytest

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=60_000)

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
    page.locator(".turn").last.get_by_text(name, exact=True).click()
    page.locator(".turn").last.get_by_text(option).click()
