import re

from playwright.sync_api import expect

from navstudy.models import Event, Study, Trial
from navstudy.services.trials.questionnaires import answers_of
from tests.support.browser import Walker, inspect, press
from tests.support.factories import ROUTES, SUGGESTIONS, make_draft, make_researcher, make_study
from tests.support.questionnaires import AFTER, BEFORE


def test_answers_survive_reloads_and_going_offline_and_typing_never_turns_the_view(wire, new_page):
    questions = [{"id": "why", "text": "What was hard?", "type": "text"}]
    study = make_study(ROUTES[:1], before=BEFORE, after=AFTER, questions=questions)
    page = new_page(viewport={"width": 375, "height": 667})
    page.goto(f"{wire.url}/s/{study.slug}/")
    press(page, "I agree, start the study")
    age, keys = page.get_by_label("Your age?"), page.keyboard
    for typed, fault in [("", "Please answer"), ("1,000", "in digits"), ("34,5", "whole"), ("121", "120 or less")]:
        age.fill(typed)
        press(page, "Continue")
        expect(page.get_by_role("alert").first).to_contain_text(fault)
        expect(age).to_be_focused()
    inspect(page, "questionnaire")
    age.fill("३४")
    for key in ("Tab", "Space", "Tab", "Space", "Tab", "Tab", "Space"):
        keys.press(key)
    page.reload()
    expect(age).to_have_value("34")
    expect(page.locator(":checked")).to_have_count(3)
    other = page.context.new_page()
    other.goto(page.url)
    wire.cut()
    press(page, "Continue")
    expect(page.locator("#sending")).to_contain_text("Offline")
    wire.mend()
    expect(other.locator("#viewer")).to_be_attached()
    other.close()
    page.reload()

    Walker(page).ready().stop()
    page.get_by_label("What was hard?").click()
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "lou ti", "selectionStart": 6, "selectionEnd": 6})
    for key in ("ArrowRight", "ArrowDown", "Escape"):
        input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
    input_method.send("Input.insertText", {"text": "楼梯"})
    keys.type(" now")
    page.reload()
    press(page, "Continue")

    expect(page.get_by_role("heading", name="Your sense of direction")).to_be_visible()
    assert study.config.codes.completed not in page.content()
    for number, label in enumerate(["Agree", "Disagree", "Neutral"]):
        page.locator(".asked").nth(number).get_by_text(label, exact=True).click()
    press(page, "Continue")
    expect(page.locator("#code")).to_have_text(study.config.codes.completed)
    (answers,) = answers_of(study.config, study.participants.all()).values()
    assert answers == {"age": 34, "sight": "Yes", "aids": ["Maps", "Signs"], "sense": 11}
    assert Trial.objects.get(participant__study=study).progress["ratings"] == {"why": "楼梯 now"}
    assert not Event.objects.filter(trial__participant__study=study, kind__in=["look", "move"])


def test_a_researcher_builds_a_questionnaire_in_the_form_and_previews_it(site, new_page, client_for):
    owner, page = make_researcher(), new_page()
    draft = make_draft(owner=owner, after=AFTER)
    cookies = client_for(owner).cookies
    page.context.add_cookies([{"name": name, "value": c.value, "url": site.url} for name, c in cookies.items()])
    page.goto(f"{site.url}/studies/{draft.slug}/design/")
    for _ in range(2):
        press(page, "Add the demographic questions")
    page.locator("#before .row").nth(0).get_by_label("Screen out below").fill("18")
    page.locator("[data-add-row=before]").click()
    row = page.locator("#before .row").last
    row.get_by_label("Type").select_option("Number")
    row.get_by_label("Lowest answer").fill("3")  # which does not follow it to another type
    row.get_by_label("Type").select_option("Single choice")
    expect(row.get_by_label("Lowest answer")).to_be_hidden()
    row.get_by_label("Column name").fill("sight")
    row.get_by_label("Statement or question").fill("Do you see well?")
    row.get_by_label("Answers, one a line", exact=True).fill("Yes\nNo, not at all")
    row.get_by_label("Screen out these answers").fill("No, not at all")
    press(page, "Save the draft")
    expect(page.locator("#before .row").first).to_contain_text("cannot be optional")
    inspect(page, "questionnaire-form")
    page.locator("#before .row").first.get_by_label("Optional").uncheck()
    press(page, "Save the draft")

    page.get_by_role("button", name="Preview").first.wait_for()
    config = Study.objects.get(id=draft.id).config
    assert [question.id for question in config.before] == ["age", "gender", "fluency", "gaming", "sight"]
    assert (config.before[4].screen_out, config.after, config.questions) == (
        ["No, not at all"],
        draft.config.after,
        draft.config.questions,
    )
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Preview").first.click()
    preview = opened.value
    press(preview, "I agree, start the study")
    preview.get_by_label("How old are you").fill("17")
    for label in ("Woman", "Yes"):
        preview.get_by_label(label, exact=True).check()
    press(preview, "Clear my answer")
    press(preview, "Continue")
    expect(preview.get_by_text("a different group of people")).to_be_visible()
    page.goto(f"{site.url}/studies/{draft.slug}/participants/{draft.participants.get().pseudonym}/")
    expect(page.locator("#answers tbody tr")).to_have_text(["age 17 Screened out", "sight Yes"], use_inner_text=True)


def test_a_study_in_arabic_runs_from_right_to_left_with_no_english(site, new_page):
    text = "امشِ إلى الأمام ثم انعطف يسارًا وتوقف."
    gold = [{"start": 19, "end": 31, "corrections": ["انعطف يمينًا", ""]}]
    records = [ROUTES[0] | {"instruction": text, "gold_spans": gold, "language": "ar"}]
    study = make_study(records, language="ar", title="جولة", conditions=[SUGGESTIONS], before=[{"use": "demographics"}])
    page = new_page(viewport={"width": 1000, "height": 640})

    def check(name):
        assert set(re.findall("[A-Za-z]{2,}", page.locator("body").inner_text())) <= {"Enter"}
        inspect(page, name)

    page.goto(f"{site.url}/s/{study.slug}/")
    expect(page.locator("#agree")).to_be_enabled()
    check("arabic-consent")
    page.locator("#agree").click()
    page.get_by_label("كم عمرك").fill("٣٤")
    check("arabic-questions")
    press(page, "متابعة")
    walker = Walker(page).ready("المسار 1 من 1")
    assert page.locator(".panel").bounding_box()["x"] < page.locator("#viewer").bounding_box()["x"]
    page.locator("#viewer").dispatch_event("keydown", {"key": "ص", "code": "KeyW"})  # on an Arabic keyboard
    walker.arrived(1)
    page.locator("mark").click()
    check("arabic")
    page.locator("#stop").click()
    press(page, "نعم، توقّف")
    for number in range(3):
        page.locator(".asked").nth(number).get_by_text("أوافق", exact=True).click()
    check("arabic-ratings")
    press(page, "متابعة")
    expect(page.locator("#code")).to_have_text(study.config.codes.completed)
    assert list(answers_of(study.config, study.participants.all()).values()) == [{"age": 34}]
