import pytest
from django.conf import settings
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Walker, launch
from tests.support.commands import run
from tests.support.wire import Wire

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="module")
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


@pytest.fixture(scope="session")
def shared_work(tmp_path_factory):
    """Tiles and embeddings are named for their content, so the tests' homes can share them and make each once."""
    folders = [tmp_path_factory.mktemp(name, numbered=False) for name in ("panoramas", "embeddings")]

    def link_into(home):
        home.mkdir(exist_ok=True)
        for folder in folders:
            (home / folder.name).symlink_to(folder)
        return home

    return link_into


@pytest.fixture
def house_home(tmp_path, shared_work):
    """A new installation with the demo house and nothing else."""
    home = shared_work(tmp_path / "home")
    run("import_scenes", settings.PACKAGE / "demo", home=home)
    return home
