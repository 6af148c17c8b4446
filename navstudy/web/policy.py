from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)

MAX_REQUEST_BYTES = 100 * 1024 * 1024

View = Callable[[HttpRequest], HttpResponse]


def page_policy(get_response: View) -> View:
    """No page loads from another host or runs inline script, Back shows no stale page, and uploads are bounded."""

    def middleware(request: HttpRequest) -> HttpResponse:
        size = request.headers.get("Content-Length", "")
        if size.isdecimal() and (len(size) > 18 or int(size) > MAX_REQUEST_BYTES):
            return HttpResponse("The upload is larger than the limit of 100 MB.", content_type="text/plain", status=413)
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware
