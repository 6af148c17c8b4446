"""Signing in, passwords, and the page on which admins manage accounts."""

import time
from unicodedata import normalize

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from navcore.errors import InputError
from navstudy.services import accounts
from navstudy.web.limits import GUESSES, SIGN_INS, address, too_many
from navstudy.web.researcher.access import researcher

PROVEN_SECONDS = 3600
CHANGES = {
    "deactivate": ({"is_active": False}, "is signed out and cannot sign in. Their studies keep running."),
    "reactivate": ({"is_active": True}, "is active again, and needs a new link to sign in."),
    "promote": ({"is_superuser": True}, "is now an admin."),
    "demote": ({"is_superuser": False}, "is no longer an admin."),
}


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    """Guesses count against an account at an address, so a stranger cannot lock its owner out from elsewhere."""
    if request.method == "POST":
        account = normalize("NFKC", request.POST.get("username", "")[:200]).strip().casefold()
        if wait := SIGN_INS.take(address(request)) or GUESSES.take((address(request), account)):
            return too_many(request, wait)
    return LoginView.as_view(template_name="researcher/sign_in.html")(request)


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    if wait := SIGN_INS.take(address(request)):
        return too_many(request, wait)
    if user := accounts.redeem_token(token):
        login(request, user)
        request.session["linked_at"] = time.time()
    elif not request.user.is_authenticated:
        return render(request, "researcher/link_used.html", status=403)
    return redirect("password" if user and "password" in request.GET else "studies")


def password(request: HttpRequest) -> HttpResponse:
    """A link proves who someone is, so for a while afterwards they need not know their old password."""
    user = researcher(request)
    proven = not user.has_usable_password() or time.time() < request.session.get("linked_at", 0) + PROVEN_SECONDS
    form = (SetPasswordForm if proven else PasswordChangeForm)(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("linked_at", None)
        messages.success(request, "Your password is set.")
        return redirect("studies")
    return render(request, "researcher/password.html", {"form": form})


class InviteForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="Letters, digits and @ . + - _")
    admin = forms.BooleanField(required=False, label="Admin: sees every study and manages accounts")


def account_list(request: HttpRequest) -> HttpResponse:
    _require_admin(request)
    form = InviteForm(request.POST or None)
    if form.is_valid():
        try:
            user = accounts.invite(**form.cleaned_data)
        except InputError as error:
            form.add_error("username", str(error))
        else:
            return _show_link(request, user, accounts.issue_token(user))
    context = {
        "form": form,
        "accounts": User.objects.order_by("-is_active", Lower("username")),
        "link": request.session.pop("new_link", None),
    }
    return render(request, "researcher/accounts.html", context)


@require_POST
def change_account(request: HttpRequest, account: int, action: str) -> HttpResponse:
    admin = _require_admin(request)
    user = get_object_or_404(User, id=account)
    try:
        if action == "reset" and user != admin:
            return _show_link(request, user, accounts.reset(user))
        flags, outcome = CHANGES.get(action, ({}, ""))
        accounts.change_account(user, admin, **flags)
        messages.success(request, f"{user} {outcome}")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("accounts")


def _require_admin(request: HttpRequest) -> User:
    if not researcher(request).is_superuser:
        raise PermissionDenied
    return researcher(request)


def _show_link(request: HttpRequest, user: User, token: str) -> HttpResponse:
    """The link waits in the session for the next page, so reloading that page makes no second link."""
    path = f"{reverse('sign-in')}{token}/?password"
    address = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    request.session["new_link"] = {"username": user.username, "address": address}
    return redirect("accounts")
