import re

import pytest
from django.contrib.auth.models import User
from django.test import override_settings

from navstudy.services.accounts import issue_token
from tests.support.factories import make_draft, make_researcher, unique

NEW = {"new_password1": "a long new phrase", "new_password2": "a long new phrase"}


@pytest.fixture(autouse=True)
def quick_hashes(db):
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


def link_in(page):
    return re.search(r'<code id="link">http://127.0.0.1([^<]*)', page.text)[1]


def signed_in(client):
    return client.get("/").status_code == 200


def test_an_admin_invites_resets_and_deactivates(client_for):
    admin, name, guest = client_for(make_researcher(is_superuser=True)), unique("guest"), client_for()
    invitation = link_in(admin.post("/accounts/", {"username": name}, follow=True))
    assert invitation not in admin.get("/accounts/").text
    assert "already an account" in admin.post("/accounts/", {"username": name.upper()}).text
    assert guest.get(invitation).url == "/password/"
    guest.post("/password/", NEW)
    user = User.objects.get(username=name)
    assert user.check_password(NEW["new_password1"])
    assert "old_password" in guest.get("/password/").text
    assert [guest.get("/accounts/").status_code, guest.post(f"/accounts/{user.id}/promote/").status_code] == [403, 403]

    first, second = (link_in(admin.post(f"/accounts/{user.id}/reset/", follow=True)) for _ in range(2))
    assert not signed_in(guest)
    assert guest.get(first).status_code == 403
    assert "old_password" not in guest.get(second, follow=True).text
    admin.post(f"/accounts/{user.id}/deactivate/")
    assert not signed_in(guest)
    admin.post(f"/accounts/{user.id}/reactivate/")
    assert not signed_in(guest)


@pytest.mark.parametrize("action", ["deactivate", "demote", "reset"])
def test_admins_cannot_shut_themselves_out(client_for, action):
    client = client_for(admin := make_researcher(is_superuser=True))
    assert "Another admin must" in client.post(f"/accounts/{admin.id}/{action}/", follow=True).text


def test_a_link_lets_someone_replace_a_password_that_they_have_forgotten(client_for):
    user, client = User.objects.create_user(unique("forgetful"), password="what was it again"), client_for()
    client.get(f"/sign-in/{issue_token(user)}/")
    assert client.post("/password/", NEW).url == "/"


@pytest.mark.parametrize("referer", [True, False])
def test_signing_in_again_after_a_post_leads_to_a_page(client_for, referer):
    user, client = User.objects.create_user(unique("late"), password="the usual phrase"), client_for()
    page = f"/studies/{make_draft(owner=user).slug}/"
    sign_in = client.post(f"{page}launch/", headers={"Referer": f"http://127.0.0.1{page}"} if referer else {}).url
    assert "had expired" in client.get(sign_in).text
    landed = client.post(sign_in, {"username": user.username, "password": "the usual phrase"}, follow=True)
    assert (landed.status_code, landed.request["PATH_INFO"]) == (200, page if referer else "/")
