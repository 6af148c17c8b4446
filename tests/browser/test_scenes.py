"""From photos to routes, as a researcher does it."""

import io
import math

import numpy as np
import pytest
from django.conf import settings
from PIL import Image
from playwright.sync_api import expect

from navcore.formats.scenes import SceneFolder
from navcore.geometry import bearing, wrap
from tests.support.browser import downloaded, inspect, press
from tests.support.commands import Site, run

HOUSE = SceneFolder(settings.PACKAGE / "demo")["linden"]
# Two photos that overlap, and one from the far side of the house. Each is turned by this share of a circle.
PHOTOS = {"sofa": ("ve7d63c0", 0.3), "piano": ("ve27ad8b", 0.8), "gym": ("v130c800", 0.55)}


def draft_of(page):
    expect(page.locator("#saving")).to_have_text("Saved")
    return page.request.get(page.url.partition("#")[0] + "draft/").json()["draft"]


def spot(page, name):
    return next(viewpoint for viewpoint in draft_of(page)["viewpoints"] if viewpoint["name"] == name)


def on_map(page, spots, name):
    """Where the map shows a viewpoint when it shows them all."""
    press(page, "All")
    box, xs, ys = page.locator("#map").bounding_box(), [s["x"] for s in spots], [s["y"] for s in spots]
    zoom = min(70, (box["width"] - 112) / (np.ptp(xs) + 1e-9), (box["height"] - 112) / (np.ptp(ys) + 1e-9))
    [at] = [s for s in spots if s["name"] == name]
    x, y = at["x"] - (min(xs) + max(xs)) / 2, at["y"] - (min(ys) + max(ys)) / 2
    return box["x"] + box["width"] / 2 + x * zoom, box["y"] + box["height"] / 2 - y * zoom


def colour_under(page, x, y):
    page.wait_for_selector("#viewer[aria-busy=false]")
    page.locator(".markers").evaluate("rings => rings.hidden = true")
    shot = page.screenshot(clip={"x": x - 6, "y": y - 6, "width": 12, "height": 12})
    page.locator(".markers").evaluate("rings => rings.hidden = false")
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).mean(axis=(0, 1))


def test_photos_become_a_scene_and_routes_become_a_task_set(new_page, tmp_path):
    for name, (at, share) in PHOTOS.items():
        pixels = np.asarray(Image.open(HOUSE.panoramas[at].files[0].path).resize((1536, 768)))
        Image.fromarray(np.roll(pixels, -round(share * 1536), axis=1)).save(tmp_path / f"{name}.jpg", quality=90)
    (tmp_path / "broken.jpg").write_text("words")
    home, page = tmp_path / "home", new_page(viewport={"width": 1280, "height": 860})
    with Site("serve", home=home) as site:
        page.goto(run("sign_in", "researcher", "--port", site.port, home=home).stdout.strip())
        press(page, "Scenes", "link")
        page.get_by_label("Name of the building").fill("Our lab")
        press(page, "New scene")
        expect(page.get_by_text("Drop your 360° photos here")).to_be_visible()
        inspect(page, "scene-upload")

        # The connection fails once, and the upload goes on by itself.
        page.route("**/upload/*", lambda route: route.abort(), times=1)
        page.locator("#upload-files").set_input_files(sorted(tmp_path.glob("*.jpg")))
        expect(page.locator("#notices")).to_contain_text("2 of 3 photos are placed", timeout=180_000)
        expect(page.locator("#notices")).to_contain_text("broken.jpg: is not a whole")
        sofa, piano = spot(page, "sofa"), spot(page, "piano")
        true = bearing(HOUSE.position("ve7d63c0"), HOUSE.position("ve27ad8b"))[0] - 0.3 * math.tau
        assert abs(wrap(math.atan2(piano["x"] - sofa["x"], piano["y"] - sofa["y"]) - sofa["turn"] - true)) < 0.05
        press(page, "OK")

        # By hand: the ring appears where the click was, on the same pixels, although the photo has been turned since.
        page.locator("#tray").get_by_role("button", name="gym").click()
        press(page, "Link by two clicks…")
        inspect(page, "scene-chooser")
        page.locator("#chooser").get_by_role("button", name="sofa").click()
        box = page.locator("#viewer").bounding_box()
        x, y = box["x"] + 0.7 * box["width"], box["y"] + 0.62 * box["height"]
        page.wait_for_selector("#viewer[data-at=gym]")
        clicked = colour_under(page, x, y)
        inspect(page, "scene-click")
        page.mouse.click(x, y)
        page.wait_for_selector("#viewer[data-at=sofa]")
        page.mouse.click(box["x"] + 0.5 * box["width"], y)
        expect(page.get_by_text("Everything is linked")).to_be_visible()
        page.locator(".marker[data-to='2']").dispatch_event("click")  # the piano's ring may lie in front of it
        page.wait_for_selector("#viewer[data-at=gym]")
        page.locator("#viewer").press("n")
        ring = page.locator(".marker.aimed").bounding_box()
        seen = colour_under(page, ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
        assert np.abs(seen - clicked).max() < 15

        # Dragging, undoing, and a change that is made offline and survives a reload.
        spots = draft_of(page)["viewpoints"]
        x, y = on_map(page, spots, "piano")
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 70, y + 70, steps=3)
        page.mouse.up()
        assert spot(page, "piano")["x"] > piano["x"] + 0.9
        expect(page.locator("#doubts")).to_contain_text("from where the map has it")
        page.keyboard.press("Control+z")
        assert spot(page, "piano")["x"] == pytest.approx(piano["x"])
        page.route("**/draft/", lambda route: route.abort())
        page.get_by_label("Room", exact=True).fill("Living room")
        page.keyboard.press("Enter")
        expect(page.locator("#saving")).to_have_text("Not saved")
        page.reload()
        page.unroute("**/draft/")
        assert spot(page, "piano")["room"] == "Living room"
        page.locator("#plan-file").set_input_files(tmp_path / "gym.jpg")
        page.get_by_label("Its width, in metres").fill("8")
        press(page, "Done")
        assert draft_of(page)["plans"][0]["width"] == 8
        inspect(page, "scene-plan")

        press(page, "Make routes", "link")
        for name in ("piano", "gym"):
            page.mouse.click(*on_map(page, spots, name))
        expect(page.locator("#route-size")).to_contain_text("3 viewpoints")
        page.get_by_label("Instruction").fill("Pass the sofa and stop by the weights.")
        page.reload()
        press(page, "Start facing this way")
        press(page, "Save the route")
        expect(page.locator("#coverage")).to_have_text("1 route, through 3 of 3 viewpoints")
        inspect(page, "scene-routes")
        assert downloaded(page, "Download").stat().st_size > 100_000
        press(page, "Open the task set", "link")
        expect(page.get_by_text("Pass the sofa and stop by the weights.")).to_be_visible()
    assert "Traceback" not in site.output, site.output
