"""A participant at a real Chromium."""

import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"]


def launch(playwright, *flags):
    """The system's Chromium, or NAVSTUDY_CHROMIUM; without either, the one that `playwright install` fetches."""
    path = os.environ.get("NAVSTUDY_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=[*FLAGS, *flags])


def serious_violations(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run()")["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]


class Walker:
    def __init__(self, page):
        self.page, self.state, self.sent, self.received = page, None, [], []
        page.on("websocket", self._listen)

    def _listen(self, socket):
        socket.on("framesent", lambda frame: self.sent.append(frame))
        socket.on("framereceived", self._receive)

    def _receive(self, frame):
        self.received.append(frame)
        if (message := json.loads(frame))["type"] == "trial":
            self.state = message

    def until(self, condition, seconds=30):
        """Unlike sleeping, waiting on the page lets its handlers run."""
        for _ in range(seconds * 20):
            if value := condition():
                return value
            self.page.wait_for_timeout(50)
        raise AssertionError("the condition never held")

    def consent(self, link):
        self.page.goto(link)
        self.page.get_by_role("button", name="I agree, start the study").click()
        return self.ready()

    def ready(self, heading=None):
        if heading:
            expect(self.page.locator("#heading")).to_have_text(heading)
        expect(self.page.locator("#stop")).to_be_enabled()
        expect(self.page.locator(".marker").first).to_be_attached()
        return self

    def marker(self, to):
        return self.page.locator(f'.marker[data-to="{to}"]')

    def face(self, to):
        expect(self.marker(to)).to_be_attached()
        self.page.locator("#viewer").focus()
        for _ in range(self.page.locator(".marker").count() + 1):
            if "aimed" in self.marker(to).get_attribute("class"):
                return self.marker(to)
            self.page.keyboard.press("n")
        raise AssertionError(f"the keyboard never reached viewpoint {to}")

    def arrived(self, at):
        expect(self.marker(at)).to_have_count(0)
        expect(self.page.locator(".marker").first).to_be_attached()

    def walk(self, steps):
        for to in steps:
            self.face(to)
            self.page.keyboard.press("Enter")
            self.arrived(to)

    def stop(self):
        self.page.get_by_role("button", name="Stop here").click()
        self.page.get_by_role("button", name="Yes, stop").click()

    def rate(self, labels=("Agree", "Strongly agree", "Strongly disagree")):
        for number, label in enumerate(labels):
            self.page.locator("fieldset").nth(number).get_by_text(label, exact=True).click()
        self.page.get_by_role("button", name="Continue").click()

    def picture(self):
        """The sharp view, without the rings and hints that lie over it."""
        expect(self.page.locator("#viewer")).to_have_attribute("aria-busy", "false")
        hide = "hidden => document.querySelectorAll('.markers, .keys').forEach(part => part.hidden = hidden)"
        self.page.evaluate(hide, True)
        shot = self.page.screenshot(clip=self.page.locator("#viewer").bounding_box())
        self.page.evaluate(hide, False)
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)


def inspect(page, name, full_page=True):
    """With NAVSTUDY_SCREENSHOTS set to a folder, this also saves the docs' pictures there."""
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    if folder := os.environ.get("NAVSTUDY_SCREENSHOTS"):
        Image.open(io.BytesIO(page.screenshot(full_page=full_page))).save(Path(folder, f"{name}.webp"), quality=80)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path()
