from unicodedata import normalize

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from navstudy.services.accounts import redeem_token
from navstudy.web.limits import GUESSES, SIGN_INS, address, too_many
from navstudy.web.researcher.access import researcher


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
    if user := redeem_token(token):
        login(request, user)
    elif not request.user.is_authenticated:
        return render(request, "researcher/link_used.html", status=403)
    return redirect("studies")


def password(request: HttpRequest) -> HttpResponse:
    user = researcher(request)
    form = (PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("studies")
    return render(request, "researcher/password.html", {"form": form})
