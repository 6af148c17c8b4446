"""One whole study in Firefox and one in WebKit, each driven by Selenium on a virtual screen with software WebGL."""

import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.common import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from navstudy.models import Trial
from tests.support.factories import PRACTICE, ROUTES, SUGGESTIONS, colour_at, make_study, make_tasks


def program(name):
    """.ci/run puts geckodriver, which Debian lacks, inside the virtual environment."""
    path = shutil.which(name) or shutil.which(name, path=f"{sys.prefix}/geckodriver/bin")
    return path or pytest.skip(f"{name} is not installed; .ci/run installs it")


@pytest.fixture(scope="module")
def screen():
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1000x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def firefox(environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.set_preference("webgl.force-enabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"), env=environment))


def webkit(environment):
    return webdriver.WebKitGTK(
        webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(program("WebKitWebDriver"), env=environment)
    )


class Person:
    def __init__(self, driver):
        self.driver = driver
        passing = (StaleElementReferenceException, ElementNotInteractableException)
        self.wait = WebDriverWait(driver, 60, 0.1, passing)

    def until(self, script, *values):
        return self.wait.until(lambda driver: driver.execute_script(f"return {script}", *values), script)

    def reads(self, selector, text):
        self.until("document.querySelector(arguments[0])?.textContent.includes(arguments[1])", selector, text)

    def click(self, text, within="body"):
        self.until(
            """[...document.querySelectorAll(`${arguments[1]} :is(button:enabled, [role=button], label)`)]
                .find(part => part.offsetParent && part.textContent.startsWith(arguments[0]))""",
            text,
            within,
        ).click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def arrived(self, at):
        self.until(f"""document.querySelector('.marker') && !document.querySelector('.marker[data-to="{at}"]')""")

    def walk(self, *steps):
        for to in steps:
            ring = self.until(f"""document.querySelector('.marker[data-to="{to}"]')""")
            for _ in range(4):
                if "aimed" not in ring.get_attribute("class"):
                    self.press("n")
            self.press(Keys.ENTER)
            self.arrived(to)

    def stop(self):
        self.click("Stop here")
        self.click("Yes, stop")

    def colour(self):
        self.until("document.querySelector('#viewer[aria-busy=false]')")
        return np.array(Image.open(io.BytesIO(self.driver.get_screenshot_as_png())).getpixel((100, 250))[:3])


@pytest.mark.parametrize("start", [firefox, webkit])
def test_a_whole_study(site, screen, tmp_path, start):
    study = make_study(ROUTES[:1], conditions=[SUGGESTIONS], practice=make_tasks(PRACTICE))
    with start(os.environ | {"DISPLAY": screen, "HOME": str(tmp_path), "LIBGL_ALWAYS_SOFTWARE": "1"}) as driver:
        person = Person(driver)
        driver.get(f"{site.url}/s/{study.slug}/")
        person.click("I agree")
        person.walk(13, 14)
        person.stop()

        person.reads("#heading", "Route 1 of 1")
        person.until("""document.querySelector('.marker.aimed[data-to="1"]')""").click()
        person.arrived(1)
        person.wait.until(lambda _: np.abs(person.colour() - colour_at(0, 1)).max() < 8, "the panorama is not drawn")
        person.click("turn left")
        person.click("go straight", "#menu")
        person.click("Stop here")
        person.click("Keep walking")
        person.walk(2)
        view = driver.find_element(By.ID, "viewer")
        ActionChains(driver).click_and_hold(view).move_by_offset(-40, 0).move_by_offset(-80, 0).release().perform()
        person.walk(6)
        person.click("Am I at the goal?")
        person.reads("#verdict", "Yes")
        driver.refresh()
        person.reads("#verdict", "Yes")
        person.reads("mark", "go straight")
        person.stop()
        for number, label in enumerate(["Agree", "Neutral", "Disagree"], 1):
            person.click(label, f"#questions fieldset:nth-child({number})")
        person.click("Continue")
        person.reads("#code", study.config.codes.completed)

    trial = Trial.objects.get(participant__study=study, number=1)
    assert (trial.path, trial.success, trial.checks) == (ROUTES[0]["path"], True, 1)
    assert (trial.progress["choices"], trial.progress["ratings"]) == (
        {"0": 2},
        {"easy": 4, "confident": 3, "demanding": 2},
    )
    assert trial.progress["turned"] > 1
