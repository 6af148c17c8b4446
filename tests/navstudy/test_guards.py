import json
import socket

import pytest
from django.conf import settings
from django.utils import timezone
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from navstudy.models import Scene, SignInLink
from navstudy.services.accounts import ensure_user, issue_token
from tests.support.factories import TAB, join, make_researcher, make_study, unique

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
