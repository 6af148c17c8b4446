"""A participant in Chromium at 4 Mbit/s and 100 ms, with a cold cache, on six-move routes of a real scan."""

import json
import secrets
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any

import cv2
import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.crowd import join
from benchmarks.inputs import Row, launch_study, photographic_scan, real_data, seconds
from navcore.formats.scenes import SceneFolder
from navcore.geometry import bearing
from navcore.panoramas import load_panorama
from navcore.scenes import Scene
from tests.support.browser import Walker, launch
from tests.support.commands import Site, run

NETWORK = {"offline": False, "latency": 100, "downloadThroughput": 500_000, "uploadThroughput": 500_000}
ROUTES = 3
PAUSES = {2: "0.3 s", 8: "0.2 s", 0: ""}  # seconds before each move, and the target for a sharp view after it
FIRST_VIEW = """const firstFrameWith = (selector) => new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector(selector)) requestAnimationFrame(() => resolve(performance.now() / 1000));
}).observe(document, {childList: true, attributes: true, subtree: true}));
window.firstView = firstFrameWith(".marker");
window.firstSharp = firstFrameWith("#viewer[aria-busy=false] .marker");"""
MOVE = """async (to) => {
  const ring = document.querySelector(`.marker[data-to="${to}"]`), start = performance.now();
  const until = async (done) => {
    while (!done()) await new Promise((resolve) => setTimeout(resolve, 4));
    return (performance.now() - start) / 1000;
  };
  ring.click();
  window.shown = await until(() => !ring.isConnected && document.querySelector(".marker"));
  window.sharp = until(() => viewer.ariaBusy === "false");
  return window.shown;
}"""


@dataclass
class Walk:
    first_seconds: float = 0
    first_sharp: float = 0
    first_bytes: int = 0
    bytes: int = 0
    shown: list[float] = field(default_factory=list)
    sharp: list[float] = field(default_factory=list)
    ssim: float = 0


def measure() -> Iterator[Row]:
    graphs = SceneFolder(real_data() / "connectivity")
    scene, records = _routes(graphs)
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        home, root = Path(name, "home"), Path(name, "matterport")
        photographic_scan(root, scene.name, scene.viewpoints)
        took = seconds(run, "import_scenes", root, home=home)
        yield f"Import of a scan with {len(scene.viewpoints)} viewpoints and images", f"{took:.0f} s", "under 120 s"
        for number, record in enumerate(records):
            launch_study(home, f"r{number}", [record], 'routes_per_participant = 1\n[[conditions]]\nname = "plain"')
        scene = SceneFolder(root)[scene.name]
        with Site("serve", "--no-worker", home=home) as site, launch(playwright) as browser:
            yield from walk_rows(browser, site.url, scene, [record["path"] for record in records])
            log = _log_of_a_minute(browser, f"{site.url}/s/r0/")
    yield "Log for a minute of constant turning", f"{log / 1000:.0f} KB", "40 KB"


def walk_rows(browser: Browser, site: str, scene: Scene, paths: list[list[str]]) -> Iterator[Row]:
    every: list[Walk] = []
    for pause, target in PAUSES.items():
        links = [f"{site}/p/{join(site, f'r{n}', secrets.token_hex(4))}/" for n in range(len(paths))]
        walks = [_walk(browser, link, scene, path, pause) for link, path in zip(links, paths, strict=True)]
        every += walks
        when = f"after a pause of {pause} s" if pause else "at once"
        if pause:
            yield f"Move {when}, until sharp", _spread([t for walk in walks for t in walk.sharp]), target
            yield "  Bytes for the route, most", f"{max(walk.bytes for walk in walks) / 1e6:.1f} MB", ""
            yield "  SSIM of the last view, least", f"{min(walk.ssim for walk in walks):.3f}", "0.95"
        yield f"Move {when}, until a picture", _spread([t for walk in walks for t in walk.shown]), ""
    yield "First view, until sharp", _spread([walk.first_sharp for walk in every]), "1.2 s"
    yield "  Bytes until then, median", f"{median(walk.first_bytes for walk in every) / 1000:.0f} KB", ""
    yield "First view, until a picture", _spread([walk.first_seconds for walk in every]), ""


def _spread(times: list[float]) -> str:
    return f"median {median(times):.2f} s, worst {max(times):.2f} s"


def _routes(graphs: SceneFolder) -> tuple[Scene, list[dict[str, Any]]]:
    """From the first scan of about 100 viewpoints that has enough routes with about four neighbours a viewpoint."""
    found: dict[str, list[dict[str, Any]]] = {}
    for record in json.loads((real_data() / "r2r/R2R_train.json").read_text()):
        scene = graphs[record["scan"]]
        neighbours = mean(len(scene.neighbours(viewpoint)) for viewpoint in record["path"])
        if len(record["path"]) == 7 and 100 <= len(scene.viewpoints) <= 115 and 3.7 <= neighbours <= 4.5:
            found.setdefault(scene.name, []).append(record | {"instructions": record["instructions"][:1]})
            if len(found[scene.name]) == ROUTES:
                return scene, found[scene.name]
    raise LookupError("no scan has such routes")


def _walk(browser: Browser, link: str, scene: Scene, path: list[str], pause: float) -> Walk:
    """The participant turns to the next ring halfway through each pause."""
    walk, page = Walk(), browser.new_page(viewport={"width": 1280, "height": 720})
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", NETWORK)

    def count(size: int) -> None:
        walk.bytes += size

    network.on("Network.loadingFinished", lambda event: count(event["encodedDataLength"]))
    network.on("Network.webSocketFrameReceived", lambda event: count(len(event["response"]["payloadData"])))
    page.add_init_script(FIRST_VIEW)
    page.goto(link, wait_until="commit")
    walk.first_seconds = page.evaluate("firstView")
    walk.first_sharp, walk.first_bytes = page.evaluate("firstSharp"), walk.bytes
    walker = Walker(page)
    for to in scene.walk(path)[1:]:
        page.wait_for_timeout(500 * pause)
        if pause:
            _face_directly(walker, to)
        page.wait_for_timeout(500 * pause)
        walk.shown.append(page.evaluate(MOVE, to))
        if pause:
            walk.sharp.append(page.evaluate("sharp"))
    if pause:
        heading, _ = bearing(scene.position(path[-2]), scene.position(path[-1]))
        walk.ssim = _similarity(walker.picture(), scene, path[-1], heading)
        page.wait_for_timeout(2000)
    page.close()
    return walk


def _face_directly(walker: Walker, to: int) -> None:
    """All the key presses go in one frame, so the views in between are never drawn or fetched."""
    walker.page.evaluate(
        """(to) => {
          const ring = document.querySelector(`.marker[data-to="${to}"]`);
          do viewer.dispatchEvent(new KeyboardEvent("keydown", {key: "n", bubbles: true}));
          while (!ring.classList.contains("aimed"));
        }""",
        to,
    )


def _similarity(seen: np.ndarray, scene: Scene, viewpoint: str, heading: float) -> float:
    """SSIM of the screen's middle square against the same view taken straight from the source faces.

    The page rounds positions and has a fractional width, so the heading is matched first, to a tenth of a pixel.
    """
    side, upright_fov = seen.shape[0], np.radians(90 - 0.22 * 55)
    left, source = (seen.shape[1] - side) // 2, load_panorama(scene.panoramas[viewpoint])
    square, pixel = seen[:, left : left + side].astype(np.uint8), 2 * np.tan(upright_fov / 2) / side
    nearby = heading + pixel * np.linspace(-1, 1, 21)
    return max(_ssim(square, source.view(near, fov=upright_fov, size=side)) for near in nearby)


def _ssim(*pictures: np.ndarray) -> float:
    """Without the edge, which holds the focus ring."""
    a, b = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[8:-8, 8:-8].astype(float) for picture in pictures)
    ma, mb, aa, bb, ab = (cv2.GaussianBlur(product, (11, 11), 1.5) for product in (a, b, a * a, b * b, a * b))
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    return float(
        np.mean(
            (2 * ma * mb + c1) * (2 * (ab - ma * mb) + c2) / ((ma**2 + mb**2 + c1) * (aa - ma**2 + bb - mb**2 + c2))
        )
    )


def _log_of_a_minute(browser: Browser, link: str) -> int:
    walker = Walker(browser.new_page(viewport={"width": 640, "height": 480})).consent(link)
    walker.page.keyboard.down("ArrowRight")
    end = time.monotonic() + 60
    while time.monotonic() < end:
        walker.page.wait_for_timeout(2000)
        walker.page.keyboard.press("Enter")
    return sum(map(len, walker.sent))
