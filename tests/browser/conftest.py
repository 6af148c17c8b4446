import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Walker, launch
from tests.support.wire import Wire

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="session")
def chromium(playwright):
    with launch(playwright) as browser:
        yield browser


@pytest.fixture
def new_page(chromium):
    """A page in a browser profile of its own. Script errors, broken policies and outside requests fail the test."""
    contexts, faults = [], []

    def make(**options):
        context = chromium.new_context(
            **{"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce"} | options
        )
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        contexts.append(context)
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def walker(new_page):
    return Walker(new_page())


@pytest.fixture
def wire(site):
    relay = Wire(site)
    yield relay
    relay.close()
