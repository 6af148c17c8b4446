import pytest
from django.test import Client, override_settings

from navcore.formats.scenes import SceneFolder
from navstudy.management.base import migrate
from navstudy.services.scenes.store import import_scenes
from tests.support.commands import Site
from tests.support.factories import write_grid
from tests.support.platforms import Platforms


@pytest.fixture(scope="session")
def grid_folder(tmp_path_factory):
    return write_grid(tmp_path_factory.mktemp("scenes") / "grid")


@pytest.fixture(scope="session")
def db(grid_folder):
    """One database for all the tests, with real commits. Each test makes its own studies in it."""
    migrate()
    import_scenes([SceneFolder(grid_folder)["grid"]])


@pytest.fixture(scope="session")
def site(db):
    """The real server on that database, without a worker."""
    with Site("serve", "--no-worker") as running:
        yield running
    assert "Traceback" not in running.output, running.output


@pytest.fixture
def client_for(db):
    def make(user=None, **options):
        client = Client(HTTP_HOST="127.0.0.1", **options)
        if user:
            client.force_login(user)
        return client

    return make


@pytest.fixture(scope="session")
def platform_server():
    with Platforms() as server:
        yield server
        server.shutdown()


@pytest.fixture
def platforms(platform_server):
    platform_server.reset()
    with override_settings(**platform_server.settings):
        yield platform_server
