"""The kinds that show the route, each in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from navstudy.services.trials.quality import flags_of
from tests.support.browser import Walker, inspect, press
from tests.support.factories import ROUTES
from tests.support.kinds import GUIDED, kind_study
from tests.support.replay import assert_replays

SMALL = {"viewport": {"width": 1000, "height": 620}}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
GOAL = "Goal: the route ends here"
QUESTIONS = [{"id": name, "text": f"Is it {name}?"} for name in ("accurate", "clear")]
ARABIC = {"instruction": "امشِ إلى الأمام، ثم انعطف يسارًا وتوقف.", "gold_spans": [], "language": "ar"}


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


def tab_to(page, selector):
    for _ in range(30):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reached {selector}")


@pytest.mark.parametrize("kind", ["rate", "compare", "mark"])
def test_work_by_keyboard_alone_survives_going_offline_and_a_second_tab(new_page, site, wire, kind):
    study = kind_study(kind, ROUTES[:2], routes_per_participant=2, questions=QUESTIONS)
    page = new_page(**SMALL, reduced_motion="no-preference" if kind == "rate" else "reduce")
    begin(page, wire.url, study)
    expect(page.get_by_role("radio").first).to_be_disabled()
    walk(page, lambda: page.keyboard.press("Enter"))
    page.keyboard.press("Home")
    at(page, "Start of the route")

    wire.cut()
    if kind == "mark":
        tab_to(page, "[role=checkbox]")
        page.keyboard.press("Space")
        tab_to(page, "#submit")
        page.keyboard.press("Enter")  # which leads to the correction
        page.keyboard.type("Run")
    tab_to(page, "[name=answer-accurate]")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#saving")).to_contain_text("Offline")

    newer = page.context.new_page()
    wire.mend()
    newer.goto(page.url)
    expect(page.get_by_role("heading", name="The study is open somewhere else")).to_be_visible()
    at(newer, "Start of the route")
    expect(newer.locator("[name=answer-accurate]").nth(1)).to_be_checked()
    expect(newer.locator("#problem")).to_have_text("Answer the questions to go on.")
    tab_to(newer, "#submit")
    newer.keyboard.press("Enter")
    expect(newer.get_by_text("Please answer this question.")).to_be_in_viewport()
    inspect(newer, kind)
    newer.keyboard.press("Space")
    tab_to(newer, "#submit")
    wire.cut()
    newer.keyboard.press("Enter")
    expect(newer.locator("#saving")).to_contain_text("Offline")
    wire.mend()
    expect(newer.locator("#heading")).to_have_text("Route 2 of 2")
    (trial,) = handed_in = study.participants.get().trials.filter(finished=True)
    assert assert_replays(handed_in)
    assert trial.progress["ratings"] == {"accurate": 2, "clear": 1}
    assert trial.progress.get("marks") == ([{"first": 0, "last": 0, "correction": "Run"}] if kind == "mark" else None)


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
        page.keyboard.press("ArrowLeft")  # which looks around, and changes no answer
        inspect(page, "compare-phone")
        page.get_by_role("button", name="Submit").tap()
    assert [trial.progress["ratings"]["clear"] for trial in finished(page, study)] == [2, 3]
    assert "secret" not in json.dumps(walker.received) + page.content()


@pytest.mark.parametrize("kind", GUIDED)
def test_right_to_left_on_a_phone(new_page, site, kind):
    records = [record | ARABIC for record in ROUTES[:2]]
    pair = {"conditions": [{"name": name} for name in "ab"]} if kind == "compare" else {}
    study, page = kind_study(kind, records, language="ar", routes_per_participant=2, **pair), new_page(**PHONE)
    page.goto(f"{site.url}/s/{study.slug}/")
    page.locator("#agree").tap()
    expect(page.locator("#work")).to_be_visible()
    for step in range(2, 5):
        page.locator("#route-next").tap()
        expect(page.locator("#route-steps .seen")).to_have_count(step)
    assert page.locator("#route-next").bounding_box()["x"] < page.locator("#route-back").bounding_box()["x"]
    if kind == "write":
        expect(page.locator("#draft")).to_have_css("direction", "rtl")
        page.locator("#draft").fill(ARABIC["instruction"])
    elif kind == "mark":
        words = page.locator("#instruction").get_by_role("checkbox")
        words.nth(4).tap()
        words.nth(4).press("Shift+ArrowLeft")
        expect(page.locator("#marks mark")).to_have_text("انعطف يسارًا")
        page.locator("#marks input").first.fill("انعطف يمينًا")
    else:
        page.locator("[name=answer-accurate]").last.tap()
        page.locator("#submit").tap(force=True)
        expect(page.locator("#answer-clear-text")).to_be_in_viewport(ratio=1)
        page.locator("[name=answer-clear]").first.tap()
    inspect(page, f"{kind}-arabic")
    page.locator("#submit").tap()
    expect(page.locator("#progress")).to_have_js_property("value", 1)
    key, work = {
        "write": ("draft", ARABIC["instruction"]),
        "rate": ("ratings", {"accurate": 5, "clear": 1}),
        "compare": ("ratings", {"accurate": 3, "clear": 1}),
        "mark": ("marks", [{"first": 4, "last": 5, "correction": "انعطف يمينًا"}]),
    }[kind]
    assert study.participants.get().trials.get(finished=True).progress[key] == work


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
    page.keyboard.press("Tab")
    expect(page.get_by_label("Correction of “ahead 🙂”")).to_be_focused()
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
