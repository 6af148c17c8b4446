from functools import lru_cache

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from navstudy.models import Scene, Study
from navstudy.web.participant.cookies import token_in

IMAGE_PATH = r"panoramas/(?P<folder>[0-9a-f]{20})/(?P<name>preview|[0-5]-[0-3]-[0-3])\.webp\Z"


@login_not_required
@require_safe
def panorama(request: HttpRequest, slug: str, folder: str, name: str) -> HttpResponse:
    """Scene licences forbid publication, so images go only to researchers and to the study's own participants."""
    study = get_object_or_404(Study.objects.defer("stored_config"), slug=slug)
    enrolled = study.participants.filter(token=token_in(request, study)).exists() and folder in _folders(study)
    if not enrolled and not isinstance(request.user, User):
        raise PermissionDenied
    return image(request, folder, name)


def image(request: HttpRequest, folder: str, name: str) -> HttpResponse:
    """As a view of its own, this is for signed-in researchers, who share the imported scenes."""
    try:
        content = (settings.PANORAMA_ROOT / folder / f"{name}.webp").read_bytes()
    except FileNotFoundError:
        raise Http404 from None
    # A folder is named for its pixels, so what is in it never changes.
    return HttpResponse(
        content, content_type="image/webp", headers={"Cache-Control": "private, max-age=604800, immutable"}
    )


@lru_cache(maxsize=32)
def _folders(study: Study) -> frozenset[str]:
    """Someone is enrolled, so the study is launched and its scenes are frozen."""
    scenes = Scene.objects.filter(id__in=Scene.objects.filter(tasks__task_set__uses__study=study))
    return frozenset(folder for stored in scenes.values_list("panoramas", flat=True) for folder, _ in stored.values())
