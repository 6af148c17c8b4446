import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
