"""What breaks real studies: lost connections, reloads, second tabs and crashes."""

import json
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from navstudy.models import Event, Participant, Scene, Trial
from tests.support.browser import Walker
from tests.support.commands import Site
from tests.support.factories import PRACTICE, ROUTES, SUGGESTIONS, colour_at, make_study, make_tasks

WHOLE_ROUTE = ["at-0-0", "at-0-1", "at-0-2", "at-1-2"]


@pytest.fixture
def study(db):
    return make_study(ROUTES[:1], conditions=[SUGGESTIONS])


def stored(study):
    return Event.objects.filter(trial__participant__study=study)


def moves(study):
    return [event.data["to"] for event in stored(study).filter(kind="move")]


def finish(walker, study):
    """Ends the study, and checks that what is stored is exactly what the browser sent."""
    walker.stop()
    walker.rate()
    expect(walker.page.locator("#code")).to_have_text(study.config.codes.completed)
    sent = {(e["seq"], e["kind"]) for frame in walker.sent for e in json.loads(frame).get("events", [])}
    assert list(stored(study).values_list("seq", "kind")) == sorted(sent)
    return Trial.objects.get(participant__study=study)


def test_twenty_seconds_offline_lose_nothing_and_later_saves_go_on(wire, walker, study):
    walker.consent(f"{wire.url}/s/{study.slug}/").walk([1])
    walker.until(lambda: moves(study))
    walker.page.wait_for_timeout(500)
    wire.cut()
    walker.walk([0, 1])
    walker.page.get_by_role("button", name="Am I at the goal?").click()
    expect(walker.page.locator("#saving")).to_contain_text("Offline")
    walker.page.wait_for_timeout(20_000)
    assert moves(study) == ["at-0-1"]
    wire.mend()
    expect(walker.page.locator("#verdict")).to_have_text("No, this is not the goal.")
    walker.walk([2, 6])
    assert finish(walker, study).path == ["at-0-0", "at-0-1", *WHOLE_ROUTE]


def test_an_event_whose_confirmation_is_lost_is_sent_again_and_stored_once(wire, walker, study):
    walker.consent(f"{wire.url}/s/{study.slug}/").picture()
    expect(walker.page.locator("#saving")).to_have_attribute("data-state", "saved")
    wire.loses_replies = True
    walker.page.get_by_role("button", name="Am I at the goal?").click()
    walker.until(stored(study).filter(kind="check").exists)
    wire.cut()
    wire.mend()
    expect(walker.page.locator("#verdict")).to_have_text("No, this is not the goal.")
    assert sum('"check"' in frame for frame in walker.sent) == 2
    assert finish(walker, study).checks == 1


def test_a_failed_image_is_retried_the_controls_stay_alive_and_only_what_was_seen_is_logged(site, walker, study):
    broken = {Scene.objects.get(name="grid").panoramas[name][0] for name in ("at-0-1", "at-1-1")}
    walker.page.route(
        "**/*.webp", lambda route: route.abort() if route.request.url.split("/")[-2] in broken else route.continue_()
    )
    walker.consent(f"{site.url}/s/{study.slug}/")
    walker.face(1).click()
    expect(walker.page.locator("#view-status")).to_contain_text("Trying again")
    walker.walk([4])  # gives up on the first, for another ring
    walker.face(5).click()
    expect(walker.page.locator("#view-status")).to_contain_text("Trying again")
    broken.clear()
    walker.arrived(5)
    assert np.abs(walker.picture()[300, 450] - colour_at(1, 1)).max() < 8
    assert finish(walker, study).path == ["at-0-0", "at-1-0", "at-1-1"]


def test_there_is_no_completion_code_anywhere_until_the_last_save_is_committed(site, wire, walker, study):
    code = study.config.codes.completed
    walker.consent(f"{wire.url}/s/{study.slug}/").stop()
    wire.cut()
    walker.rate()
    expect(walker.page.locator("#view-status")).to_contain_text("Saving your answers")
    expect(walker.page.locator("#saving")).to_contain_text("Offline")
    source = walker.page.request.get(walker.page.url.replace(wire.url, site.url)).text()
    assert code not in source + walker.page.content() + "".join(walker.received)
    wire.mend()
    expect(walker.page.locator("#code")).to_have_text(code)
    assert study.participants.get().status == Participant.Status.COMPLETED


def test_ten_minutes_of_constant_dragging_fit_the_limits_even_as_one_backlog(wire, new_page, study):
    page = new_page(viewport={"width": 480, "height": 480})
    page.clock.install()
    walker = Walker(page).consent(f"{wire.url}/s/{study.slug}/")
    wire.cut()
    # The pointer moves on the page's own clock, which then runs ten minutes ahead.
    page.mouse.move(240, 150)
    page.mouse.down()
    page.evaluate("""() => {
      window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 200);
      WebGL2RenderingContext.prototype.drawElements = WebGL2RenderingContext.prototype.clear = () => {};
      let x = 240;
      const drag = () => document.querySelector("canvas").dispatchEvent(
        new PointerEvent("pointermove", {pointerId: 1, clientX: x += 9, clientY: 150}));
      window.dragging = setInterval(drag, 200);
    }""")
    page.clock.run_for(600_000)
    page.evaluate("clearInterval(dragging)")
    page.mouse.up()
    wire.mend()
    finish(walker, study)
    assert sum(len(event.data["samples"]) for event in stored(study).filter(kind="look")) > 2900
    assert max(map(len, walker.sent)) < 64 * 1024
    assert sum(map(len, set(walker.sent))) < 10 * 40_000


def test_a_reload_keeps_the_walk_the_heading_and_the_corrections(site, walker, study):
    walker.consent(f"{site.url}/s/{study.slug}/").walk([1, 2])
    walker.face(6)
    walker.page.get_by_role("button", name="turn left").click()
    walker.page.get_by_role("menuitemradio", name="turn right").click()
    walker.page.reload()
    walker.ready()
    expect(walker.page.locator("mark")).to_contain_text("turn right")
    walker.page.keyboard.press("Enter")
    walker.arrived(6)
    walker.stop()
    expect(walker.page.get_by_text("How was that route?")).to_be_visible()
    walker.page.reload()
    walker.rate()
    expect(walker.page.locator("#code")).to_be_visible()
    assert Trial.objects.get(participant__study=study).path == WHOLE_ROUTE


def test_what_was_unsent_when_the_tab_closed_is_delivered_by_the_next_one(wire, walker, study):
    walker.consent(f"{wire.url}/s/{study.slug}/")
    with walker.page.expect_event("requestfinished", lambda request: request.url.endswith(".webp")):
        walker.face(4)
    walker.page.wait_for_timeout(500)
    wire.cut()
    walker.walk([4])
    context = walker.page.context
    walker.page.close()
    wire.mend()
    again = Walker(context.new_page())
    again.page.goto(f"{wire.url}/s/{study.slug}/")
    again.ready()
    assert (again.state["at"], moves(study)) == (4, ["at-1-0"])


@pytest.mark.parametrize(
    "how", ["second tab", "cookies cleared", "personal link elsewhere", "id in the link elsewhere"]
)
def test_reopening_gives_the_same_participant_and_place_and_the_older_tab_yields(site, walker, new_page, study, how):
    link = f"{site.url}/s/{study.slug}/" + ("?participant=w-81723" if how.startswith("id") else "")
    walker.consent(link).walk([1])
    walker.until(lambda: moves(study))
    if how == "cookies cleared":
        walker.page.context.clear_cookies()
    newer = Walker(new_page() if how.endswith("elsewhere") else walker.page.context.new_page())
    newer.page.goto(walker.page.url if how.startswith("personal") else link)
    newer.ready().walk([2])
    expect(walker.page.get_by_text("The study is open somewhere else")).to_be_visible()
    walker.page.get_by_role("link", name="Continue in this tab").click()
    expect(newer.page.get_by_text("The study is open somewhere else")).to_be_visible()
    walker.ready()
    assert (study.participants.count(), moves(study), walker.state["at"]) == (1, ["at-0-1", "at-0-2"], 2)


def test_images_keep_coming_when_cookies_are_cleared_in_the_middle_of_a_route(site, walker, study):
    walker.consent(f"{site.url}/s/{study.slug}/").page.context.clear_cookies()
    walker.walk([1, 2, 6])
    assert finish(walker, study).success


def test_reload_and_back_do_not_undo_a_failed_practice(site, walker):
    study = make_study(practice=make_tasks(PRACTICE))
    walker.consent(f"{site.url}/s/{study.slug}/").stop()
    expect(walker.page.locator("#lead")).to_contain_text("try again")
    walker.ready().stop()
    for action in (lambda: None, walker.page.reload, walker.page.go_back):
        action()
        expect(walker.page.locator("#code")).to_have_text(study.config.codes.screened_out)
    assert study.participants.get().status == Participant.Status.SCREENED_OUT


def test_a_killed_server_with_no_worker_costs_a_participant_nothing(walker, study):
    with Site("serve", "--no-worker") as site:
        walker.consent(f"{site.url}/s/{study.slug}/").walk([1])
        site.stop(signal.SIGKILL)
        walker.page.get_by_role("button", name="turn left").click()
        walker.page.get_by_role("menuitemradio", name="None of these").click()
        site.start()
        walker.walk([2, 6])
        trial = finish(walker, study)
    assert (trial.path, trial.progress["choices"]) == (WHOLE_ROUTE, {"0": "none"})
