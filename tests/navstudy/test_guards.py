import json
import re
import socket
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.test import override_settings
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from navstudy.models import Job, Participant, Scene, SignInLink, Study, Task
from navstudy.services.accounts import ensure_user, issue_token
from navstudy.services.export import Selection
from navstudy.services.export.events import event_tables
from navstudy.services.scenes import drafts
from navstudy.web import limits
from tests.support.commands import run
from tests.support.factories import (
    SUGGESTIONS,
    TAB,
    complete,
    join,
    make_researcher,
    make_study,
    make_tasks,
    send,
    unique,
)

pytestmark = pytest.mark.usefixtures("db")


def open_socket(site, token, origin=None):
    return connect(f"{site.url.replace('http', 'ws')}/p/{token}/socket", origin=origin or site.url, proxy=None)


def test_images_go_only_to_the_studys_participants_and_to_researchers(client_for):
    study = make_study()
    folder, _ = Scene.objects.get(name="grid").panoramas["at-0-0"]
    url = f"/s/{study.slug}/panoramas/{folder}/preview.webp"
    visitor, stranger, participant = client_for(), client_for(), client_for()
    visitor.get(f"/s/{study.slug}/")  # has read the consent form and no more
    stranger.get(f"/p/{join(make_study()).token}/")
    participant.get(f"/p/{join(study).token}/")
    clients = [client_for(), visitor, stranger, participant, client_for(make_researcher())]
    assert [client.get(url).status_code for client in clients] == [403, 403, 403, 200, 200]
    assert "private" in participant.get(url)["Cache-Control"]


def test_a_sign_in_link_works_once_and_no_account_has_a_default_password(client_for):
    user = ensure_user(unique("new"))
    link, first, second = f"/sign-in/{issue_token(user)}/", client_for(), client_for()
    assert (first.get(link).status_code, second.get(link).status_code) == (302, 403)
    assert (first.get("/").status_code, second.get("/").status_code) == (200, 302)
    assert not user.has_usable_password()


def test_a_sign_in_link_expires(client_for):
    token = issue_token(user := make_researcher())
    SignInLink.objects.filter(user=user).update(expires_at=timezone.now())
    assert client_for().get(f"/sign-in/{token}/").status_code == 403


def test_consent_from_another_site_enrols_nobody(client_for):
    study, client = make_study(), client_for(enforce_csrf_checks=True)
    client.get(f"/s/{study.slug}/")
    assert client.post(f"/s/{study.slug}/").status_code == 403
    assert not study.participants.exists()


def test_pages_may_load_only_from_this_site_and_researchers_markdown_stays_harmless(client_for):
    consent = "**Bold** <script>alert(1)</script> [x](javascript:alert(1)) ![y](http://127.0.0.1:9/y.png)"
    page = client_for().get(f"/s/{make_study(consent=consent, title='<i>t</i>').slug}/")
    assert page["Content-Security-Policy"].startswith("default-src 'self';")
    assert "<strong>Bold</strong>" in page.text
    assert not any(markup in page.text for markup in ("<script>alert", 'href="javascript', 'src="http', "<i>"))


def test_debug_is_off_and_unknown_hosts_are_refused(client_for):
    assert not settings.DEBUG
    assert client_for().get("/healthz", headers={"host": "elsewhere.example"}).status_code == 400


def test_the_site_listens_on_one_loopback_address_only(site):
    with pytest.raises(OSError, match=r"refused|timed out"):
        socket.create_connection(("127.0.0.2", int(site.port)), 2)


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "http://127.0.0.1:1", "null"])
def test_a_socket_from_another_origin_is_refused(site, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site, join(make_study()).token, origin)


def test_a_socket_needs_a_participants_token(site):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(site, "no-such-token")


@pytest.mark.parametrize("message", ["not json", "[" * 5000, json.dumps({"type": "claim"}), " " * 70_000], ids=len)
def test_a_malformed_or_oversized_message_closes_only_its_own_socket(site, message):
    person = join(make_study())
    with open_socket(site, person.token) as bad, open_socket(site, person.token) as good:
        bad.send(message)
        with pytest.raises(ConnectionClosed):
            bad.recv(10)
        good.send(json.dumps({"type": "state", "tab": TAB}))
        assert json.loads(good.recv(10))["type"] == "trial"


def routes(patterns, prefix=""):
    for entry in patterns:
        template = prefix + re.sub(r"\\Z|\$|\^", "", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, template)
        else:
            yield template


def addresses(template, values):
    """Every address of a route, with each of its alternative words, and with real objects' names in its gaps."""
    gap = re.search(r"\(\?P<(\w+)>([^()]*)\)|<\w+:(\w+)>", template)
    if not gap:
        return ["/" + template.replace("\\", "")]
    name = gap[1] or gap[3]
    options = [values[name]] if name in values else gap[2].split("|")
    return [url for option in options for url in addresses(template.replace(gap[0], str(option), 1), values)]


def test_every_address_is_shut_to_visitors_other_participants_and_other_researchers(client_for):
    owner = make_researcher()
    name = make_tasks(owner=owner)
    study, task = (
        make_study(owner=owner, tasks=name, title="Confidential title"),
        Task.objects.filter(task_set__name=name)[0],
    )
    person, neighbour = complete(join(study)), client_for()
    neighbour.get(f"/p/{join(study).token}/")
    values = {
        "slug": study.slug,
        "pseudonym": person.pseudonym,
        "number": 1,
        "pk": task.task_set_id,
        "task_id": task.id,
        "account": owner.id,
        "job_id": Job.objects.create(kind="predict", study=study, status="done").id,
    }
    values |= {"token": "a-wrong-token", "folder": task.scene.panoramas["at-0-0"][0], "name": "preview"}
    in_scene = values | {"pk": drafts.copy(task.scene, "private", owner).id}
    urls = [
        url
        for template in routes(get_resolver().url_patterns)
        for url in addresses(template, in_scene if template.startswith("scenes/") else values)
    ]
    assert len(urls) > 55

    def open_to(client):
        answers = [(url, ask(url)) for url in urls if url != "/sign-out/" for ask in (client.get, client.post)]
        assert all(answer.status_code < 500 for _, answer in answers)
        shut = [(403, ""), (404, ""), (405, ""), (302, "/sign-in/")]
        return {url for url, a in answers if (a.status_code, a.get("Location", "").partition("?")[0]) not in shut}

    Study.objects.filter(id=study.id).update(arrivals=None)  # visits to its link are counted, and may be
    before = Study.objects.values().get(id=study.id), Participant.objects.values().get(id=person.id)
    link, image = f"/s/{study.slug}/", f"panoramas/{values['folder']}/preview.webp"
    public = {"/healthz", "/sign-in/", link, f"{link}declined/", f"{link}incompatible/"}
    assert open_to(neighbour) == public | {link + image}
    assert open_to(client_for(enforce_csrf_checks=True)) == public
    anyones = {
        url
        for url in urls
        if not url.startswith(("/studies/", "/p/", "/sign-out", "/accounts/", "/jobs/"))
        and not re.match(r"/(tasks|scenes|models)/\d", url)
    }
    assert open_to(client_for(make_researcher())) == public | anyones
    assert before == (Study.objects.values().get(id=study.id), Participant.objects.values().get(id=person.id))
    pages = [url for url in urls if client_for(owner).get(url).status_code == 200]
    assert len(set(pages) - anyones) > 15  # so the addresses are real ones


def test_the_monitors_socket_serves_only_those_who_may_see_the_study_and_only_for_as_long(site, client_for):
    study, guest = make_study(owner=make_researcher()), make_researcher()

    def monitor(client):
        cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())
        address = f"{site.url.replace('http', 'ws')}/studies/{study.slug}/monitor/socket"
        return connect(address, origin=site.url, additional_headers={"Cookie": cookies}, proxy=None)

    participant = client_for()
    participant.get(f"/p/{join(study).token}/")
    for client in (client_for(), participant, client_for(guest)):
        with pytest.raises(InvalidStatus, match="403"):
            monitor(client)
    study.shared_with.add(guest)
    with monitor(client_for(guest)) as socket:
        assert "Walking now" in socket.recv(10)
        study.shared_with.clear()
        with pytest.raises(ConnectionClosed):
            socket.recv(10)


def test_guessing_a_password_is_slowed_without_locking_out_the_room_or_the_owner_elsewhere(client_for):
    room, name = client_for(REMOTE_ADDR="127.0.0.77"), unique("victim")
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):

        def attempt(client, username):
            return client.post("/sign-in/", {"username": username, "password": "guess"}).status_code

        assert [attempt(room, name) for _ in range(12)] == [200] * 10 + [429] * 2
        assert (attempt(room, unique("classmate")), attempt(client_for(), name)) == (200, 200)


def test_a_classroom_behind_one_address_can_join_but_a_flood_cannot(client_for):
    study = make_study()
    for _ in range(60):
        (student := client_for(REMOTE_ADDR="127.0.0.78")).get(f"/s/{study.slug}/")
        student.post(f"/s/{study.slug}/")
    assert study.participants.count() == 60
    while not limits.JOINS.take("127.0.0.78"):
        pass
    assert 429 in [student.post(f"/s/{study.slug}/").status_code for _ in range(3)]


def test_a_limit_says_how_long_to_wait_and_refills(monkeypatch):
    limit = limits.Limit(burst=3, each_second=2)
    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=iter([0, 0, 0, 0, 0.5]).__next__))
    assert [limit.take("a", 3), limit.take("a"), limit.take("b"), limit.take("a"), limit.take("a")] == [
        0,
        0.5,
        0,
        0.5,
        0,
    ]


def test_an_oversized_upload_is_refused_before_it_is_read(client_for):
    assert client_for().post("/tasks/", CONTENT_LENGTH=str(101 * 1024 * 1024)).status_code == 413


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=8,
)
kinds = st.sampled_from(["show", "move", "look", "open", "choose", "undo", "check", "visibility", "stop", "rate"])
fields = st.sampled_from(["seq", "t", "to", "samples", "highlight", "choice", "visible", "answers", "width", "fov"])


@given(st.lists(st.tuples(kinds, st.dictionaries(fields, json_values, max_size=2)), max_size=4))
def test_whatever_events_arrive_the_log_stays_gapless_and_can_be_exported(events):
    study = make_study(conditions=[SUGGESTIONS])
    person = join(study)
    assert send(person, *[{"kind": kind} | rest for kind, rest in events])["type"] in ("saved", "refused")
    numbers = [row["seq"] for row in event_tables(Selection(study))[0].rows()]
    assert numbers == list(range(len(numbers)))


def test_djangos_deployment_checks_are_clean_behind_a_proxy():
    checked = run("check", "--deploy", "--fail-level", "WARNING", NAVSTUDY_URL="https://study.example.org")
    assert "no issues" in checked.stdout
