"""The scene editor with 2,000 viewpoints, in Chromium."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.inputs import Row
from tests.support.browser import launch
from tests.support.commands import Site, run

COLUMNS, ROWS, FRAMES = 51, 41, 60


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright, launch(playwright) as browser:
        home, folder = Path(name, "home"), Path(name, "grid")
        _write_grid(folder)
        run("import_scenes", folder, home=home)
        with Site("serve", "--no-worker", home=home) as site:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(run("sign_in", "admin", "--admin", "--port", site.port, home=home).stdout.strip())
            page.goto(f"{site.url}/scenes/1/")
            page.wait_for_selector("#viewer[aria-busy=false]", timeout=120_000)
            what = f"of {COLUMNS * ROWS:,} viewpoints, all in view: the page's CPU for a frame"
            yield f"Dragging one {what}", f"{_drag(page, 0):.1f} ms", "16 ms"
            page.wait_for_selector("#saving[data-state=saved]")
            page.keyboard.down("Shift")
            page.get_by_role("button", name="Undo").click()
            yield f"Dragging all {what}", f"{_drag(page, 0):.1f} ms", "16 ms"
            page.keyboard.up("Shift")
            yield f"Panning a map {what}", f"{_drag(page, 0.47):.1f} ms", "16 ms"


def _write_grid(folder: Path) -> None:
    folder.mkdir()
    Image.new("RGB", (256, 128), "grey").save(folder / "photo.png")
    lines = ["viewpoint,image,x,y,heading,links"]
    for x, y in product(range(COLUMNS), range(ROWS)):
        links = [f"{a}-{b}" for a, b in ((x + 1, y), (x, y + 1)) if a < COLUMNS and b < ROWS]
        lines.append(f"{x}-{y},photo.png,{2 * x},{2 * y},0,{' '.join(links)}")
    (folder / "viewpoints.csv").write_text("\n".join(lines))


def _drag(page: Page, left: float) -> float:
    """Milliseconds of the page's own thread for each step of a drag from this share of the map left of its middle."""
    box = page.locator("#map").bounding_box()
    assert box
    x, y = box["x"] + box["width"] * (0.5 - left), box["y"] + box["height"] / 2
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def used() -> float:
        return next(
            m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"
        )

    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 6, y)
    before = used()
    for step in range(FRAMES):
        page.mouse.move(x + 7 + step, y + step / 2)
        page.evaluate("new Promise(requestAnimationFrame)")
    took = used() - before
    page.mouse.up()
    return 1000 * took / FRAMES
