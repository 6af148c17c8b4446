"""Keyboards, touch screens, small laptops, screen readers and browsers that cannot take part."""

import pytest
from playwright.sync_api import expect

from navstudy.models import Event, Trial
from navstudy.services.trials.quality import flags_of
from tests.support.browser import Walker, launch, serious_violations
from tests.support.factories import INSTRUCTION, PRACTICE, ROUTES, SUGGESTIONS, make_study, make_tasks


def tab_to(page, name, key="Tab"):
    for _ in range(12):
        page.keyboard.press(key)
        if page.evaluate("document.activeElement.textContent").startswith(name):
            return
    raise AssertionError(f"{key} never reached {name}")


def test_the_whole_study_works_by_keyboard_and_is_not_flagged_for_it(site, walker):
    study, page = make_study(ROUTES[:1], conditions=[SUGGESTIONS]), walker.page
    press = page.keyboard.press
    page.goto(f"{site.url}/s/{study.slug}/")
    expect(page.locator("#agree")).to_be_enabled()
    tab_to(page, "I agree")
    press("Enter")
    walker.ready()
    tab_to(page, "turn left")
    for key in ("Enter", "ArrowDown", "Enter"):
        press(key)
    expect(page.locator("mark.deleted")).to_be_visible()
    tab_to(page, "Undo")
    for key in ("Enter", "Space", "Escape", "Enter", "Enter", "Shift+Tab"):
        press(key)
    expect(page.locator("mark.replaced")).to_contain_text("turn right")
    for to in (1, 2, 6):
        while "aimed" not in walker.marker(to).get_attribute("class"):
            press("ArrowRight")
        page.wait_for_timeout(1000)
        press("Enter")
        walker.arrived(to)
    tab_to(page, "Am I at the goal?")
    press("Enter")
    expect(page.locator("#verdict")).to_have_text("Yes, you are at the goal.")
    tab_to(page, "Stop here")
    press("Enter")
    press("Enter")
    expect(page.get_by_text("How was that route?")).to_be_visible()
    for key in ("Space", "Tab", "ArrowRight", "Tab", "ArrowRight", "ArrowRight", "Enter"):
        press(key)
    expect(page.locator("#code")).to_be_visible()

    trial = Trial.objects.get(participant__study=study)
    assert (trial.success, trial.progress["ratings"]) == (True, {"easy": 1, "confident": 2, "demanding": 3})
    on_highlights = trial.events.filter(data__highlight=0).values_list("kind", flat=True)
    assert list(on_highlights) == ["open", "choose", "undo", "open", "open", "choose"]
    assert not flags_of(study.participants.all())


def test_a_phone_looks_by_dragging_and_walks_by_tapping(site, new_page):
    page = new_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    study = make_study(ROUTES[:1], conditions=[SUGGESTIONS])
    walker = Walker(page).consent(f"{site.url}/s/{study.slug}/")
    walker.marker(1).tap()
    walker.arrived(1)
    touch = page.context.new_cdp_session(page)
    for kind, xs in [("touchStart", [300]), *[("touchMove", [x]) for x in range(280, 100, -30)], ("touchEnd", [])]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": 200} for x in xs]})
        page.wait_for_timeout(30)
    look = walker.until(Event.objects.filter(trial__participant__study=study, kind="look").last)
    assert 0 < look.data["samples"][-1][1] < 2
    page.get_by_role("button", name="turn left").tap()
    page.get_by_role("menuitemradio", name="go straight").tap()
    for name in ("Stop here", "Yes, stop"):
        page.get_by_role("button", name=name).tap()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    walker.rate()
    expect(page.locator("#code")).to_be_visible()


def test_every_screen_fits_a_small_laptop_shows_progress_and_passes_axe(site, walker):
    study, page = make_study(ROUTES[:1], conditions=[SUGGESTIONS], practice=make_tasks(PRACTICE)), walker.page

    def check(step):
        expect(page.locator(".steps [aria-current]")).to_have_text(step)
        assert serious_violations(page) == []
        assert page.evaluate("""[document.documentElement, ...document.querySelectorAll('dialog[open], #panel-text')]
            .every(part => part.scrollHeight <= part.clientHeight && part.scrollWidth <= part.clientWidth)""")

    page.goto(f"{site.url}/s/{study.slug}/")
    expect(page.locator("#agree")).to_be_enabled()
    check("Consent")
    walker.consent(page.url)
    check("Practice")
    walker.walk([13, 14])
    walker.stop()
    walker.ready("Route 1 of 1")
    assert page.locator("#instruction").text_content() == INSTRUCTION.replace("left", "left (may be wrong)")
    expect(page.locator("mark")).to_have_css("text-decoration-style", "wavy")
    page.get_by_role("button", name="turn left").click()
    offered = ["turn right", "Delete these words", "go straight", "turn left original", "None of these"]
    expect(page.get_by_role("menuitemradio")).to_have_text(offered)
    check("Route 1 of 1")
    walker.stop()
    check("Route 1 of 1")
    walker.rate()
    check("Finish")


def test_each_rating_label_changes_only_its_own_question(site, walker):
    walker.consent(f"{site.url}/s/{make_study().slug}/").stop()
    answers = {}
    for place, label, question, value in [
        (2, "Agree", "demanding", "4"),
        (0, "Neutral", "easy", "3"),
        (1, "Disagree", "confident", "2"),
    ]:
        walker.page.locator("fieldset").nth(place).get_by_text(label, exact=True).click()
        answers[f"answer-{question}"] = value
        assert (
            walker.page.evaluate("Object.fromEntries(new FormData(document.querySelector('#ratings form')))") == answers
        )


def test_hiding_the_tab_is_logged(site, walker):
    study = make_study()
    walker.consent(f"{site.url}/s/{study.slug}/")
    for hidden in (True, False):  # a headless tab is never really hidden
        walker.page.evaluate(
            "value => void Object.defineProperty(document, 'hidden', {value, configurable: true})", hidden
        )
        walker.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    logged = Event.objects.filter(trial__participant__study=study, kind="visibility")
    walker.until(lambda: [event.data["visible"] for event in logged.all()] == [False, True])


def test_without_webgl2_there_is_an_explanation_and_no_slot_is_taken(site, playwright):
    study = make_study()
    with launch(playwright, "--disable-webgl2") as browser:
        page = browser.new_page()
        page.goto(f"{site.url}/s/{study.slug}/")
        expect(page.get_by_text("which need WebGL 2")).to_be_visible()
        expect(page.locator("#code")).to_have_text(study.config.codes.incompatible)
    assert not study.participants.exists()


def test_with_cookies_blocked_there_is_an_explanation_and_no_slot_is_taken(site, walker):
    study, page = make_study(), walker.page
    page.context.new_cdp_session(page).send("Emulation.setDocumentCookieDisabled", {"disabled": True})
    page.goto(f"{site.url}/s/{study.slug}/")
    expect(page.get_by_text("one of them is blocked")).to_be_visible()
    expect(page.locator("#code")).to_have_text(study.config.codes.incompatible)
    assert not study.participants.exists()


@pytest.mark.parametrize(("button", "joined"), [("I do not agree", 0), ("Leave", 1)])
def test_declining_or_leaving_holds_no_slot_and_gives_no_completion_code(site, walker, button, joined):
    study, page = make_study(), walker.page
    if joined:
        walker.consent(f"{site.url}/s/{study.slug}/")
        page.get_by_role("button", name=button).click()
        page.get_by_role("button", name="Leave for good").click()
    else:
        page.goto(f"{site.url}/s/{study.slug}/")
        page.get_by_role("link", name=button).click()
    expect(page.get_by_role("heading", name="You ").first).to_be_visible()
    assert study.config.codes.completed not in page.content()
    assert list(study.participants.values_list("holds_slot", flat=True)) == [False] * joined
