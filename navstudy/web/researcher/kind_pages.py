from functools import wraps

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from navstudy.kinds import kind_of
from navstudy.models import Study
from navstudy.web.researcher.access import View, study_view


def kind_page(view: View) -> View:
    """A study's view that exists only for the kind whose `page` names it."""

    @wraps(view)
    def wrapper(request: HttpRequest, study: Study) -> HttpResponseBase:
        page = kind_of(study.config).page
        if page is None or page.view != view.__name__:
            raise Http404
        return view(request, study)

    return study_view(wrapper)
