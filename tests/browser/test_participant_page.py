"""What people do without thinking: mixing mouse and keys, small windows, reloading, second tabs and leaving."""

import pytest
from playwright.sync_api import expect

from navstudy.models import Participant, Stimulus, Trial
from navstudy.services.studies import lifecycle
from tests.support.browser import Walker
from tests.support.factories import PRACTICE, ROUTES, SUGGESTIONS, make_study, make_tasks

SMALL = {"width": 640, "height": 480}
LABELS = [
    *("Overwhelmingly disagree", "Substantially disagree", "Moderately disagree", "Somewhat disagree"),
    *("Marginally disagree", "Undecided", "Marginally agree", "Somewhat agree", "Moderately agree"),
    *("Substantially agree", "Overwhelmingly agree"),
]
ON_TOP = """(part, [x, y]) => {
  const box = part.getBoundingClientRect();
  return part.contains(document.elementFromPoint(box.left + x * box.width, box.top + y * box.height));
}"""


def in_sight(locator):
    return all(locator.evaluate(ON_TOP, point) for point in ([0.1, 0.1], [0.9, 0.9]))


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def test_after_any_mouse_action_enter_walks_and_a_reload_brings_back_verdict_and_ticks(wire, new_page):
    study, page = make_study(ROUTES[:1], conditions=[SUGGESTIONS]), new_page(viewport=SMALL)
    walker, press = Walker(page).consent(f"{wire.url}/s/{study.slug}/"), page.keyboard.press
    actions = [
        lambda: (click(page, "Stop here"), click(page, "Keep walking")),
        lambda: (click(page, "Stop here"), press("Escape")),
        lambda: (click(page, "Leave"), click(page, "Stay")),
        lambda: (click(page, "turn left"), press("Escape")),
        lambda: (click(page, "turn left"), click(page, "None of these", "menuitemradio"), click(page, "Undo")),
        lambda: (click(page, "turn left"), click(page, "go straight", "menuitemradio")),
        lambda: page.locator("#heading").click(),
    ]
    for number, act in enumerate(actions):
        to = 1 - number % 2
        walker.face(to)
        act()
        press("Enter")
        walker.arrived(to)

    click(page, "Am I at the goal?")
    for action in (lambda: None, page.reload):
        action()
        expect(page.locator("#verdict")).to_have_text("No, this is not the goal.")
    walker.ready().walk([2])
    page.reload()
    walker.ready()
    expect(page.locator("#verdict")).to_be_empty()

    walker.stop()
    for number, label in enumerate(["Agree", "Neutral"]):
        page.locator("fieldset").nth(number).get_by_text(label, exact=True).click()
    page.reload()
    expect(page.locator("input:checked")).to_have_count(2)
    wire.cut()
    page.locator("fieldset").last.get_by_text("Disagree", exact=True).click()
    click(page, "Continue")
    expect(page.locator("#view-status")).to_contain_text("Saving your answers")
    expect(page.locator("#instruction").get_by_role("button")).to_have_count(0)
    wire.mend()
    expect(page.locator("#code")).to_be_visible()
    progress = Trial.objects.get(participant__study=study).progress
    assert (progress["choices"], progress["ratings"]) == ({"0": 2}, {"easy": 4, "confident": 3, "demanding": 2})


@pytest.mark.parametrize(("width", "height", "length"), [(1093, 525, 318), (375, 667, 1500)])
def test_all_of_a_long_instruction_can_be_read_by_keyboard_and_more_is_signalled(site, new_page, width, height, length):
    text = (ROUTES[0]["instruction"] + " Then go on past the long table and its chairs." * 40)[:length]
    study = make_study([ROUTES[0] | {"instruction": text}], conditions=[SUGGESTIONS])
    page = new_page(viewport={"width": width, "height": height})
    Walker(page).consent(f"{site.url}/s/{study.slug}/")
    expect(page.locator("#more")).to_be_visible()
    for _ in range(20):
        page.keyboard.press("PageDown")
    expect(page.locator("#more")).to_be_hidden()
    assert in_sight(page.locator("#legend"))
    for _ in range(20):
        page.keyboard.press("PageUp")
    assert in_sight(page.locator("#heading"))
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    page.wait_for_function("() => document.getElementById('panel-text').scrollTop > 0")


def test_on_a_phone_reasons_and_notes_are_in_sight_and_leaving_works_or_says_why_not(wire, new_page):
    title = "A study with a title that is far too long for a phone"
    study = make_study(ROUTES[:1], conditions=[SUGGESTIONS], practice=make_tasks(PRACTICE), title=title)
    Stimulus.objects.filter(condition__study=study, role="route").update(reasons=["The route turns right here. " * 4])
    page = new_page(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True)
    walker = Walker(page).consent(f"{wire.url}/s/{study.slug}/")
    walker.walk([13, 14])
    walker.stop()
    walker.ready("Route 1 of 1")
    expect(page.locator("#lead")).to_contain_text("Practice passed")
    page.get_by_role("button", name="Why?").tap()
    assert in_sight(page.locator("#reason"))
    assert in_sight(page.locator("#instruction"))

    wire.cut()
    walker.stop()
    expect(page.locator("#saving")).to_contain_text("Offline")
    assert page.locator(".bar").evaluate("bar => bar.scrollWidth <= innerWidth")
    click(page, "Leave the study")
    click(page, "Leave for good")
    expect(page.locator("#confirm-leave").get_by_role("alert")).to_contain_text("you have not left yet")
    wire.mend()
    expect(page.locator("#saving")).to_have_attribute("data-state", "saved")
    page.context.clear_cookies()
    click(page, "Leave for good")
    expect(page.get_by_text("You have left the study")).to_be_visible()


def test_every_one_of_eleven_worded_labels_shows_at_any_width(site, walker):
    study, page = make_study(questions=[{"id": "sure", "text": "It was clear.", "labels": LABELS}]), walker.page
    walker.consent(f"{site.url}/s/{study.slug}/").stop()
    assert all(in_sight(label) for label in page.locator(".asked label").all())
    for width in (900, 375):
        page.set_viewport_size({"width": width, "height": 900})
        expect(page.locator(".stacked label")).to_have_count(11)
        assert all(in_sight(label) for label in page.locator(".asked label").all())


@pytest.mark.parametrize(
    ("state", "values", "query"),
    [
        ("full", {"quota": 1}, ""),
        ("paused", {"recruitment": {"platform": "sona"}}, "?survey_code=4711"),
    ],
)
def test_with_cookies_cleared_the_link_leads_back_even_if_nobody_new_may_join(site, new_page, state, values, query):
    study, page = make_study(**values), new_page(viewport=SMALL)
    link = f"{site.url}/s/{study.slug}/{query}"
    walker = Walker(page).consent(link)
    if state == "paused":
        lifecycle.change_status(study, "pause", None)
    page.context.clear_cookies()
    page.goto(link)
    walker.ready()
    page.goto(f"{site.url}/s/{study.slug}/?participant=other&survey_code=99")
    page.wait_for_load_state("networkidle")
    expect(page.get_by_role("heading")).to_have_text(f"The study is {state}")


def test_declining_in_one_tab_after_consenting_in_another_tells_the_truth(site, new_page):
    study, page = make_study(), new_page(viewport=SMALL)
    page.goto(link := f"{site.url}/s/{study.slug}/?participant=p-1")
    Walker(page.context.new_page()).consent(link).page.close()
    click(page, "I do not agree", "link")
    expect(page.get_by_text("was recorded. You can carry on")).to_be_visible()
    click(page, "Withdraw from the study")
    expect(page.get_by_text(study.participants.get(status=Participant.Status.WITHDRAWN).pseudonym)).to_be_visible()
    page.goto(link.replace("p-1", "p-2"))  # the next person at this computer
    click(page, "I do not agree", "link")
    expect(page.get_by_text("Nothing about you was recorded")).to_be_visible()


def test_an_older_browser_works_or_exits_before_taking_a_place(site, new_page):
    study, page = make_study(), new_page(viewport=SMALL)
    page.add_init_script("delete AbortSignal.timeout; delete AbortSignal.any; delete Array.prototype.toSorted")
    Walker(page).consent(f"{site.url}/s/{study.slug}/").picture()
    for lack in ("delete window.HTMLDialogElement", "createImageBitmap = () => Promise.reject(new Error())"):
        page = new_page(viewport=SMALL)
        page.add_init_script(lack)
        page.goto(f"{site.url}/s/{study.slug}/")
        expect(page.get_by_text("too old")).to_be_visible()
        expect(page.locator("#code")).to_have_text(study.config.codes.incompatible)
    assert study.participants.count() == 1
