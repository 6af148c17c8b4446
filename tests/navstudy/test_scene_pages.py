"""The Scenes pages as their script uses them, with the worker's jobs run in this process."""

import io
import json
import math
import shutil
import zipfile
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.conf import settings
from PIL import Image

from navcore.formats.scenes import SceneFolder
from navcore.routes import covering_routes
from navstudy.models import Scene, Task, TaskSet
from navstudy.services.scenes import uploads
from navstudy.services.scenes.store import StoredScenes, import_scenes, viewer_scene
from navstudy.services.studies import lifecycle
from navstudy.worker.tasks import run_job
from tests.support.commands import run
from tests.support.factories import make_draft, make_researcher, unique, write_json

BROUGHT = Path(__file__).parents[1] / "data/scenes"


class Editor:
    def __init__(self, client, url=None):
        self.client = client
        self.url = url or client.post("/scenes/", {"name": unique("lab"), "height": 1.5})["Location"]
        self.id = int(self.url.split("/")[2])

    @property
    def row(self):
        return Scene.objects.get(id=self.id)

    @property
    def state(self):
        return self.client.get(f"{self.url}draft/").json()

    def post(self, path, body, status=200):
        answer = self.client.post(self.url + path, body, content_type="application/json")
        assert answer.status_code == status, answer.content
        return answer.json() if status in (200, 400, 409) else None

    def send(self, name, content, offset=0, size=None, status=200):
        query = urlencode({"name": name, "size": size or len(content), "stamp": 1, "offset": offset})
        return self.post(f"upload/?{query}", content, status)

    def act(self, do, status=200, **more):
        answer = self.post("draft/", {"version": self.state["version"], "action": {"do": do, **more}}, status)
        if status == 200 and answer["job"]:
            run_job(answer["job"]["id"])
        return self.state if status == 200 else answer

    def save(self, draft, status=200):
        return self.post("draft/", {"version": self.state["version"], "draft": draft}, status)

    def routes(self, name, status=200, **action):
        return self.post(f"routes/set/?{urlencode({'set': name})}", action, status)


def photo(colour):
    file = io.BytesIO()
    Image.new("RGB", (128, 64), colour).save(file, "PNG")
    return file.getvalue()


def archive(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return file.getvalue()


def tour():
    def node(name, *spots):
        return {"panorama": f"../{name}.png", "hotSpots": [{"sceneId": to, "yaw": y, "pitch": -9} for to, y in spots]}

    return json.dumps({"scenes": {"a": node("a", ("b", 40)), "b": node("b", ("a", 100))}})


@pytest.fixture
def owner():
    return make_researcher()


@pytest.fixture
def new(db, client_for, owner):
    return Editor(client_for(owner))


@pytest.fixture
def grid(db, client_for, owner):
    """The researcher's own copy of the common scene."""
    client = client_for(owner)
    return Editor(client, client.post(f"/scenes/{Scene.objects.get(name='grid').id}/copy/")["Location"])


def test_an_upload_resumes_and_bad_files_are_named_while_the_rest_are_placed_by_clicks(new, tmp_path):
    first = photo((200, 1, 2))
    assert new.send("trip/one.png", first[:50], size=len(first)) == {"received": 50}
    assert new.send("trip/one.png", first[90:], offset=90, size=len(first)) == {"received": 50}  # a piece was lost
    assert new.send("trip/one.png", first[:10], size=len(first)) == {"received": 50}  # after a reload
    assert new.send("trip/one.png", first[50:], offset=50, size=len(first)) == {"received": len(first)}
    assert "outside the folder" in new.send("../up.png", first, status=400)["error"]
    assert "limit of 5 GB" in new.send("large.zip", b"PK", size=uploads.MAX_BYTES, status=400)["error"]
    files = {"two.png": photo((3, 200, 4)), "twin.png": first, "words.jpg": "words", "../../out.png": first}
    new.send("more.zip", archive(files | {"raw.jpg": (BROUGHT / "raw/p.insp").read_bytes(), "__MACOSX/._two.png": "x"}))
    state = new.act("upload")
    notes = "\n".join(state["notes"])
    assert all(
        cause in notes for cause in ("out.png is outside", "raw.jpg: is unstitched", "words.jpg: is not", "same")
    )
    assert str(settings.HOME) not in notes and not list(settings.HOME.rglob("out.png")) and not state["waiting"]
    assert state["job"]["error"] == "0 of 2 photos are placed."
    assert new.row.name not in StoredScenes()

    a, b = (viewpoint["name"] for viewpoint in state["draft"]["viewpoints"])
    click = {"elevation": -math.atan(1.5 / 3), "by": "click"}
    state = new.act(
        "join",
        marks=[click | {"origin": a, "target": b, "heading": 1}, click | {"origin": b, "target": a, "heading": 2}],
    )
    assert state["doubts"] == [] and StoredScenes()[new.row.name].distance(a, b) == pytest.approx(3)
    second = viewer_scene(new.id)[1]
    assert second["turn"] == pytest.approx(math.pi - 1) and second["rings"][0][1] == pytest.approx(1 - math.pi)

    state["draft"]["viewpoints"][0]["room"] = "Porch"
    new.save(state["draft"])
    zipfile.ZipFile(io.BytesIO(new.client.get(f"{new.url}scene.zip").getvalue())).extractall(tmp_path)
    before, stored = Scene.objects.values().get(id=new.id), StoredScenes(with_panoramas=True)[new.row.name]
    read = SceneFolder(tmp_path)[new.row.name]
    assert read.labels[a].room == "porch" and read.panoramas[b].fingerprint() == stored.panoramas[b].fingerprint()
    import_scenes([read])
    assert Scene.objects.values().get(id=new.id) == before

    folders = [settings.PANORAMA_ROOT / folder for folder, _ in state["photos"].values()]
    copy = new.client.post(f"{new.url}copy/")["Location"]
    new.client.post(f"{new.url}delete/")
    assert all(folder.is_dir() for folder in folders)
    new.client.post(f"{copy}delete/")
    assert not any(folder.is_dir() for folder in folders)


def test_an_uploaded_tour_needs_one_distance_before_it_has_routes(new):
    new.send("site.zip", archive({"js/tour.json": tour(), "a.png": photo("red"), "b.png": photo("blue")}))
    assert [doubt["kind"] for doubt in new.act("upload")["doubts"]] == ["scale"]
    route = {"do": "save", "id": None, "path": ["a", "b"], "heading": 0, "instruction": "Go."}
    assert "scale" in new.routes("mine", 400, **route)["error"]
    assert new.act("measure", ends=["a", "b"], metres=6.5)["doubts"] == []
    assert len(new.routes("mine", **route)["routes"]) == 1
    assert StoredScenes()[new.row.name].distance("a", "b") == pytest.approx(6.5)


def test_a_tour_imported_by_command_cannot_be_launched_until_it_has_its_distance(db, tmp_path):
    folder = tmp_path / unique("tour")
    folder.mkdir()
    for name, content in {"tour.json": tour().encode(), "a.png": photo("red"), "b.png": photo("blue")}.items():
        (folder / name).write_bytes(content)
    import_scenes([SceneFolder(folder)[folder.name]])
    record = {
        "instr_id": "1",
        "path_id": "1",
        "scan": folder.name,
        "path": ["a", "b"],
        "heading": 0,
        "instruction": "Go.",
    }
    study = make_draft([record])
    with pytest.raises(ValueError, match=r"scale of scene .* is unknown"):
        lifecycle.launch(study)
    run("import_scenes", folder, "--distance", "a", "b", "6,5")
    assert StoredScenes()[folder.name].distance("a", "b") == pytest.approx(6.5)
    lifecycle.launch(study)


def test_a_table_with_a_mistake_can_be_sent_again_without_its_photos(new):
    table = "viewpoint,image,x,y,heading,links,objects\na,a.png,0,0,0,{},sink\nb,b.png,0,2,0,c,\nc,lost.png,0,4,0,,"
    for name, content in {"a.png": photo("red"), "b.png": photo("blue"), "viewpoints.csv": table.format("q")}.items():
        new.send(f"lab/{name}", content)
    state = new.act("upload")
    assert "lab/viewpoints.csv: line 2: links to q" in state["job"]["error"] and state["waiting"]
    new.send("viewpoints.csv", table.format("b "))
    assert "lost.png" in new.act("upload")["notes"][0]
    scene = StoredScenes()[new.row.name]
    assert scene.viewpoints == ("a", "b") and scene.labels["a"].objects == ("sink",)


def test_a_save_never_overwrites_another_and_names_only_the_scenes_own_photos(grid):
    state = grid.state
    state["draft"]["viewpoints"][0]["x"] = -1.0
    assert grid.save(state["draft"])["applied"] and grid.row.graph["positions"][0][0] == -1
    assert "another window" in grid.post("draft/", {"version": state["version"], "draft": state["draft"]}, 409)["error"]
    assert "finite" in grid.save(state["draft"] | {"storey": math.nan}, 400)["error"]
    assert "not two of its" in grid.save(state["draft"] | {"links": [{"ends": ["at-0-0", "q"]}]}, 400)["error"]
    state["draft"]["viewpoints"].append({"name": "stranger"})
    assert "no photo named stranger" in grid.save(state["draft"], 400)["error"]
    grid.post("draft/", {"version": None, "action": {"do": "fit"}})
    assert "busy" in grid.save(grid.state["draft"], 409)["error"]
    assert grid.act("cancel")["job"]["status"] == "cancelled"


def test_routes_form_a_task_set_that_the_layout_may_not_break_and_a_launch_freezes(grid, owner):
    route = {"do": "save", "id": None, "path": ["at-0-0", "at-0-1"], "heading": -1, "instruction": ""}
    grid.routes("mine", **route)
    [saved] = grid.routes("mine", **route)["routes"]  # sent twice
    grid.routes("mine", **route | {"id": saved["id"], "instruction": " Step ahead. "})
    task = Task.objects.get(id=saved["id"])
    assert (task.instruction, task.task_set.owner, round(task.heading, 2)) == ("Step ahead.", owner, 5.28)
    assert "no edge" in grid.routes("mine", 400, **route | {"path": ["at-0-0", "at-2-2"]})["error"]
    assert len(grid.routes("sampled", do="sample", count=5, metres=[5, 9])["routes"]) == 5

    draft = grid.state["draft"]
    cut = draft | {"links": [link for link in draft["links"] if set(link["ends"]) != set(route["path"])]}
    assert not grid.save(cut)["applied"]
    assert "r1 of the task set mine would break" in grid.act("apply", 400)["error"]
    assert grid.act("revert")["applied"]
    draft["viewpoints"][0]["x"] = -1.0
    grid.save(draft)
    assert grid.row.graph["positions"][0][0] == 0
    assert grid.act("apply")["applied"] and grid.row.graph["positions"][0][0] == -1
    assert "Delete them first" in grid.client.post(f"{grid.url}delete/", follow=True).text

    config = make_draft().config.model_copy(update={"slug": unique("s"), "tasks": "mine"})
    lifecycle.launch(lifecycle.create_study(config, owner))
    assert "Edit a copy" in grid.save(draft, 400)["error"]
    assert "launched study" in grid.routes("mine", 400, do="remove", id=saved["id"])["error"]
    assert Editor(grid.client, grid.client.post(f"{grid.url}copy/")["Location"]).save(cut)["applied"]


def test_a_scene_is_private_until_a_study_that_uses_it_is_shared(grid, owner, client_for, tmp_path):
    guest = make_researcher()
    visitor = Editor(client_for(guest), grid.url)
    record = {"instr_id": "1", "scan": grid.row.name, "path": ["at-0-0", "at-0-1"], "heading": 0, "instruction": "Go."}

    def upload_tasks():
        with write_json(tmp_path / "tasks.json", [record]).open() as file:
            visitor.client.post("/tasks/", {"name": "theirs", "file": file})
        return TaskSet.objects.filter(owner=guest).exists()

    for path in ("", "draft/", "routes/", "scene.zip"):
        assert visitor.client.get(grid.url + path).status_code == 404
    assert not any(
        grid.row.name in visitor.client.get(page).text for page in ("/scenes/", "/tasks/", "/tasks/generate/")
    )
    assert not upload_tasks()
    make_draft([record], owner).shared_with.add(guest)
    assert visitor.client.get(grid.url).status_code == 200 and upload_tasks()
    visitor.post("draft/", {"version": None, "action": {"do": "fit"}}, 403)
    assert visitor.client.post(f"{grid.url}delete/").status_code == 403


def test_a_matterport_scan_downloads_as_a_folder_with_the_same_pictures(db, client_for, owner, tmp_path):
    scene = SceneFolder(shutil.copytree(BROUGHT.parent / "compass", tmp_path / "in"))["compass"]
    scene.name = unique("compass")
    [row] = import_scenes([scene])
    zipfile.ZipFile(io.BytesIO(client_for(owner).get(f"/scenes/{row.id}/scene.zip").getvalue())).extractall(tmp_path)
    read = SceneFolder(tmp_path / scene.name)[scene.name]
    assert (read.links, read.heights, read.positions.tolist()) == (scene.links, scene.heights, scene.positions.tolist())
    for at, source in scene.panoramas.items():
        assert read.panoramas[at].rotation == pytest.approx(source.rotation, abs=1e-5)
        assert [file.read() for file in read.panoramas[at].files] == [file.read() for file in source.files]


def test_sampled_routes_have_the_wanted_length_and_cover_the_scene():
    scene = SceneFolder(settings.PACKAGE / "demo")["linden"]
    routes = covering_routes(scene, 14, (6, 12))
    assert all(6 <= scene.distance(path[0], path[-1]) <= 12 and scene.walk(path) for path in routes)
    assert len({(path[0], path[-1]) for path in routes}) == 14
    assert {at for path in routes for at in path} == set(scene.viewpoints)
    with pytest.raises(ValueError, match="no further route"):
        covering_routes(scene, 1, (500, 600))
