import resource
import shutil
import subprocess

import pytest
from django.conf import settings

from navcore.formats.scenes import SceneFolder
from navstudy.models import Scene
from navstudy.services.scenes.store import StoredScenes, import_scenes
from tests.support.commands import MANAGE, environment
from tests.support.factories import make_study, unique

pytestmark = pytest.mark.usefixtures("db")


def test_importing_again_mends_a_lost_tile_and_a_wrong_grid_under_a_launched_study(grid_folder):
    make_study()
    stored = Scene.objects.get(name="grid").panoramas
    folder, _ = stored["at-0-0"]
    Scene.objects.filter(name="grid").update(panoramas=stored | {"at-0-0": [folder, 1]})
    (settings.PANORAMA_ROOT / folder / "2-0-1.webp").unlink()
    import_scenes([SceneFolder(grid_folder)["grid"]])
    assert Scene.objects.get(name="grid").panoramas == stored
    assert (settings.PANORAMA_ROOT / folder / "2-0-1.webp").is_file()


def test_the_sites_models_see_the_very_pixels_of_the_folder(grid_folder):
    stored, given = StoredScenes(with_panoramas=True)["grid"], SceneFolder(grid_folder)["grid"]
    assert all(stored.panoramas[at].fingerprint() == given.panoramas[at].fingerprint() for at in given.viewpoints)


def test_a_disk_that_takes_no_more_gives_one_message_and_stores_nothing(tmp_path, grid_folder):
    copy = shutil.copytree(grid_folder, tmp_path / unique("lab"))
    (copy / "viewpoints.csv").write_text("viewpoint,x,y,links,image,heading\na,0,0,,00.png,0.123")
    done = subprocess.run(
        [*MANAGE, "import_scenes", copy],
        env=environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
    )
    assert done.returncode == 1
    assert done.stderr == f"CommandError: {settings.PANORAMA_ROOT}: cannot be written (File too large)\n"
    assert not Scene.objects.filter(name=copy.name).exists() and not list(settings.PANORAMA_ROOT.glob(".draft-*"))
