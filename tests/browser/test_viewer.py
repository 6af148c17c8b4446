import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from navcore.formats.scenes import SceneFolder
from navstudy.models import Event
from navstudy.services.scenes.store import import_scenes
from tests.support.browser import Walker
from tests.support.factories import ROUTES, colour_at, make_study, task_record

COMPASS = Path(__file__).parents[1] / "data/compass"
COUNT_TEXTURES = """
window.textures = 0;
for (const [name, change] of [["createTexture", 1], ["deleteTexture", -1]]) {
  const original = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...given) {
    window.textures += change;
    return original.apply(this, given);
  };
}"""


@pytest.fixture(scope="module")
def compass(db):
    import_scenes([SceneFolder(COMPASS)["compass"]])


def true_view(heading, width, height, fov):
    """Taken from the reference picture with plain trigonometry, so it shares no code with the import or the viewer."""
    world = np.asarray(Image.open(COMPASS / "expected_equirectangular.jpg")).astype(int)
    scale = math.tan(fov / 2) / (width / 2)
    x, y = np.meshgrid((np.arange(width) + 0.5 - width / 2) * scale, (np.arange(height) + 0.5 - height / 2) * scale)
    columns = ((heading + np.arctan(x)) / math.tau + 0.5) % 1 * world.shape[1]
    rows = (np.arctan2(y, np.hypot(x, 1)) / math.pi + 0.5) * world.shape[0]
    return world[rows.astype(int), columns.astype(int)]


def lettering_overlap(a, b):
    a, b = (picture[20:-20, 20:-20].min(axis=2) > 170 for picture in (a, b))
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("quarter", range(4), ids=["NORTH", "EAST", "SOUTH", "WEST"])
def test_each_viewpoint_shows_the_right_word_unmirrored_and_moves_keep_the_heading(site, compass, walker, quarter):
    heading = quarter * math.pi / 2
    study = make_study([task_record(0, list("abcd"), scan="compass", heading=heading)])
    walker.consent(f"{site.url}/s/{study.slug}/")
    fov = walker.until(Event.objects.filter(trial__participant__study=study, kind="show").first).data["fov"]
    for viewpoint in range(4):
        if viewpoint:
            walker.marker(viewpoint).dispatch_event("click")  # without turning, even if the ring is behind
            walker.arrived(viewpoint)
        seen = walker.picture()
        truth = true_view(heading, seen.shape[1], seen.shape[0], fov)
        assert (np.abs(seen - truth).max(axis=2) > 60).mean() < 0.03
        assert lettering_overlap(seen, truth) > 0.7
        assert lettering_overlap(seen[:, ::-1], truth) < 0.5


def test_rings_lie_towards_their_viewpoints_and_a_click_walks_there_with_a_transition(site, new_page):
    walker = Walker(new_page(reduced_motion="no-preference"))
    study = make_study([ROUTES[0] | {"heading": 0.7}])
    walker.consent(f"{site.url}/s/{study.slug}/")
    north, east = (walker.marker(to).bounding_box() for to in (1, 4))
    assert north["x"] < 300 < 600 < east["x"]
    assert min(north["y"], east["y"]) > 400
    walker.marker(1).click()
    walker.arrived(1)
    assert np.abs(walker.picture()[300, 450] - colour_at(0, 1)).max() < 8


@pytest.mark.parametrize(("motion", "fades"), [("no-preference", True), ("reduce", False)])
def test_a_move_fades_unless_motion_is_reduced(site, new_page, motion, fades):
    page = new_page(reduced_motion=motion)
    Walker(page).consent(f"{site.url}/s/{make_study(ROUTES[:1]).slug}/")
    frames_in_between = page.evaluate("""async () => {
      document.querySelector('.marker[data-to="1"]').click();
      let frames = 0;
      while (!document.querySelector('.marker[data-to="0"]')) {
        frames += !document.querySelector(".marker");
        await new Promise(requestAnimationFrame);
      }
      return frames;
    }""")
    assert (frames_in_between > 0) is fades


def test_two_hundred_moves_leave_texture_memory_bounded(site, new_page):
    page = new_page(viewport={"width": 480, "height": 480})
    page.add_init_script(COUNT_TEXTURES)
    study = make_study(ROUTES[:1])
    walker = Walker(page).consent(f"{site.url}/s/{study.slug}/")
    most = page.evaluate("""async () => {
      let most = 0;
      for (let move = 0; move < 200; move++) {
        const ring = `.marker[data-to="${[1, 5, 4, 0][move % 4]}"]`;
        while (!document.querySelector(ring) || viewer.ariaBusy === "true") await new Promise(requestAnimationFrame);
        most = Math.max(most, textures);
        document.querySelector(ring).click();
      }
      return most;
    }""")
    moves = Event.objects.filter(trial__participant__study=study, kind="move")
    walker.until(lambda: moves.count() == 200)
    assert 4 < most <= 40


def test_after_a_lost_webgl_context_the_same_view_comes_back(site, compass, walker):
    walker.consent(f"{site.url}/s/{make_study([task_record(0, list('abcd'), scan='compass')]).slug}/")
    walker.walk([1])
    walker.page.keyboard.press("ArrowRight")
    before = walker.picture()
    walker.page.evaluate("""() => {
      const canvas = document.querySelector("canvas");
      canvas.id = "lost";
      canvas.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext();
    }""")
    expect(walker.page.locator("#lost")).to_have_count(0)
    walker.until(lambda: np.abs(walker.picture() - before).mean() < 0.5)
    walker.walk([2])
