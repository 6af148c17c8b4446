"""Researchers' sign-ins, and what becomes of a form that is sent without one."""

from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme


def referring_page(request: HttpRequest) -> str:
    """The path and query of our own page that the request came from, or nothing."""
    page = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(page, request.get_host()):
        return ""
    return "/" + urlsplit(page)._replace(scheme="", netloc="").geturl().lstrip("/\\")


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        """A form's address may take nothing but POST, so signing in leads back to the page that held the form."""
        if request.method in ("GET", "HEAD"):
            return super().handle_no_permission(request, view_func)
        query = urlencode({"next": referring_page(request) or reverse("studies"), "expired": 1})
        return HttpResponseRedirect(f"{reverse('sign-in')}?{query}")

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Tell the browser that it can forget its copy of a form (static/src/researcher/drafts.ts).

        A view redirects when it has saved, and otherwise shows the form again or sets `refused` on its response.
        """
        saved = request.method == "POST" and response.status_code == 302 and not getattr(response, "refused", False)
        if saved and request.user.is_authenticated and (draft := request.POST.get("draft")):
            response.set_cookie("saved_draft", quote(draft[:1000], safe=""), samesite="Lax")
        return response
