"""The kinds that show the route, each in a real browser."""

import json

from playwright.sync_api import expect

from navstudy.services.trials.quality import flags_of
from tests.support.browser import Walker, inspect, press
from tests.support.factories import ROUTES
from tests.support.kinds import kind_study
from tests.support.replay import assert_replays

SMALL = {"viewport": {"width": 1000, "height": 620}}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
GOAL = "Goal: the route ends here"


def begin(page, url, study):
    walker = Walker(page)
    page.goto(f"{url}/s/{study.slug}/")
    press(page, "I agree, start the study")
    at(page, "Start of the route")
    return walker


def at(page, place):
    expect(page.locator("#route-place")).to_have_text(place)
    expect(page.locator("#work")).to_be_enabled()


def walk(page, step_on):
    for place in ("Step 1 of 3", "Step 2 of 3", GOAL):
        expect(page.locator("#submit")).to_be_disabled()
        step_on()
        at(page, place)


def finished(page, study):
    expect(page.get_by_role("heading", name="Thank you, you have finished")).to_be_visible()
    trials = study.participants.get().trials.all()
    assert assert_replays(trials)
    return trials


def test_a_draft_survives_going_offline_a_reload_and_a_second_tab(new_page, site, wire):
    study, page = kind_study("write", ROUTES[:1]), new_page(**SMALL)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    walker, box = begin(page, wire.url, study), page.locator("#draft")
    box.press_sequentially("Walk on n w")
    box.press("ArrowLeft")
    box.press("End")
    composer = page.context.new_cdp_session(page)
    composer.send("Input.imeSetComposition", {"text": "zuo", "selectionStart": 3, "selectionEnd": 3})
    composer.send("Input.insertText", {"text": " 左🙂"})
    walker.until(lambda: "左" in "".join(walker.sent))
    assert not any(kind in frame for frame in walker.sent for kind in ('"look"', '"move"'))
    walk(page, lambda: press(page, "Next step"))
    expect(page.locator("#problem")).to_have_text("Write at least 20 characters.")

    wire.cut()
    for key in ("Control+a", "Control+x", "Control+v"):  # their own words
        box.press(key)
    box.press_sequentially(", then stop")
    expect(page.locator("#saving")).to_contain_text("Offline")
    box.press(".")
    page.on("dialog", lambda dialog: dialog.accept())
    link = page.url
    page.goto("about:blank")
    wire.mend()
    page.goto(link)
    expect(box).to_have_value("Walk on n w 左🙂, then stop.")
    assert flags_of(study.participants.all()) == {}

    page.evaluate("navigator.clipboard.writeText(' By the sofa.')")
    box.press("Control+End")
    box.press("Control+v")
    press(page, "Back")
    at(page, "Step 2 of 3")
    inspect(page, "write")
    newer = page.context.new_page()
    newer.goto(link)
    expect(page.get_by_role("heading", name="The study is open somewhere else")).to_be_visible()
    at(newer, "Step 2 of 3")
    press(newer, "Submit")
    (trial,) = finished(newer, study)
    assert (trial.progress["draft"], trial.progress["pasted"]) == ("Walk on n w 左🙂, then stop. By the sofa.", 13)
    assert "sofa</b>" not in "".join(walker.received)


def test_rating_by_keyboard_alone(new_page, site):
    study, page = kind_study("rate", ROUTES[:1]), new_page(**SMALL, reduced_motion="no-preference")
    begin(page, site.url, study)
    expect(page.get_by_role("radio").first).to_be_disabled()
    walk(page, lambda: page.keyboard.press("Enter"))
    page.keyboard.press("Home")
    at(page, "Start of the route")
    while not page.evaluate("document.activeElement.type === 'radio'"):
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    page.reload()
    expect(page.get_by_role("radio", name="Disagree", exact=True).first).to_be_checked()
    expect(page.locator("#problem")).to_have_text("Answer the questions to go on.")
    inspect(page, "rate")
    while not page.evaluate("document.activeElement.name === 'answer-clear'"):
        page.keyboard.press("Tab")
    for key in ("Space", "Tab", "Enter"):
        page.keyboard.press(key)
    assert finished(page, study)[0].progress["ratings"] == {"accurate": 2, "clear": 1}


def test_comparing_on_a_phone(new_page, site):
    study, page = kind_study("compare"), new_page(**PHONE)
    walker = begin(page, site.url, study)
    for number, choice in enumerate(["B", "Neither"], 1):
        expect(page.locator("#heading")).to_have_text(f"Route {number} of 2")
        at(page, "Start of the route")
        expect(page.get_by_role("radio", checked=True)).to_have_count(0)
        walk(page, page.get_by_role("button", name="Next step").tap)
        for radio in page.get_by_role("radio", name=choice, exact=True).all():
            radio.tap()
        inspect(page, "compare")
        page.get_by_role("button", name="Submit").tap()
    assert [trial.progress["ratings"]["clear"] for trial in finished(page, study)] == [2, 3]
    assert "secret" not in json.dumps(walker.received) + page.content()


def test_marking_right_to_left_on_a_phone(new_page, site):
    arabic = ROUTES[0] | {"instruction": "امشِ إلى الأمام، ثم انعطف يسارًا وتوقف.", "gold_spans": [], "language": "ar"}
    study, page = kind_study("mark", [arabic], language="ar"), new_page(**PHONE)
    page.goto(f"{site.url}/s/{study.slug}/")
    page.locator("#agree").tap()
    words = page.locator("#instruction").get_by_role("checkbox")
    words.nth(4).tap()
    words.nth(4).press("Shift+ArrowLeft")
    expect(page.locator("#marks mark")).to_have_text("انعطف يسارًا")
    page.locator("#marks input").first.fill("انعطف يمينًا")
    for step in range(2, 5):
        page.locator("#route-next").tap()
        expect(page.locator("#route-steps .seen")).to_have_count(step)
    inspect(page, "mark-arabic")
    page.locator("#submit").tap()
    expect(page.locator("#code")).to_be_visible()
    (trial,) = study.participants.get().trials.all()
    assert trial.progress["marks"] == [{"first": 4, "last": 5, "correction": "انعطف يمينًا"}]


def test_marking_by_mouse_touch_and_keyboard(new_page, site):
    study, page = kind_study("mark", ROUTES[:1]), new_page(**SMALL, has_touch=True)
    begin(page, site.url, study)
    listed = page.locator("#marks mark")

    def word(text):
        return page.locator("#instruction").get_by_role("checkbox", name=text, exact=True)

    word("turn").hover()
    page.mouse.down()
    word("and").hover()
    page.mouse.up()
    expect(listed).to_have_text(["turn left and"])
    word("and").tap()
    word("Walk").focus()
    for key in ("ArrowRight", "Shift+ArrowRight", "ArrowRight", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(listed).to_have_text(["ahead 🙂", "the", "turn left"])
    press(page, "Unmark “the”")
    page.get_by_label("Correction of “turn left”").fill("turn right")
    walk(page, lambda: press(page, "Next step"))
    page.reload()
    expect(page.locator("#problem")).to_have_text("Correct or delete “ahead 🙂”.")
    page.get_by_label("Delete these words").first.check()
    inspect(page, "mark")
    press(page, "Submit")
    assert [
        tuple(mark[key] for key in ("first", "last", "correction"))
        for mark in finished(page, study)[0].progress["marks"]
    ] == [
        (1, 2, ""),
        (7, 8, "turn right"),
    ]
