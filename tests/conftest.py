import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.servers import Postgres, Redis  # noqa: E402

# The tests get a home of their own, and never the database or queue that the environment names for real use.
os.environ["NAVSTUDY_HOME"] = tempfile.mkdtemp(prefix="navstudy-tests-")
atexit.register(shutil.rmtree, os.environ["NAVSTUDY_HOME"], ignore_errors=True)
os.environ.update(
    DATABASE_URL="",
    REDIS_URL="",
    NAVSTUDY_URL="",
    **dict.fromkeys(["NAVSTUDY_DETECTOR", "NAVSTUDY_SPEAKER", "NAVSTUDY_LISTENERS", "NAVSTUDY_REASONS_MODEL"], ""),
    HF_HUB_ETAG_TIMEOUT="3600",  # a mirror may be slow, but the hub's client overflows on much longer timeouts
    DJANGO_SETTINGS_MODULE="navstudy.settings",
    DJANGO_ALLOW_ASYNC_UNSAFE="1",  # Playwright runs an event loop on the tests' thread
)
if os.environ.get("NAVSTUDY_TEST_BACKEND") == "postgres":
    for server in (Postgres(), Redis()):
        atexit.register(server.remove)
        os.environ.update(server.environment)
django.setup()

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("NAVSTUDY_TEST_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"the real data is not in {folder}; set NAVSTUDY_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def real_scenes(real_data):
    from navcore.formats.scenes import SceneFolder

    return SceneFolder(real_data / "connectivity", real_data / "r2r/viewpoint_labels.json")
