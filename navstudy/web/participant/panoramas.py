from collections.abc import Sequence
from datetime import timedelta
from itertools import batched

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from navstudy.models import Participant, Scene
from navstudy.services.caching import built_once
from navstudy.web.participant.cookies import all_tokens

IMAGE_PATH = r"panoramas/(?P<folder>[0-9a-f]{20})/(?P<name>preview|[0-5]-[0-3]-[0-3])\.webp\Z"
CACHE_CONTROL = "private, max-age=604800, immutable"  # a folder is named for its pixels, so its files never change
TOKENS_A_QUERY = 500
LAST_REQUESTS = timedelta(seconds=30)  # may still be on their way when someone finishes


@login_not_required
@require_safe
def panorama(request: HttpRequest, slug: str, folder: str, name: str) -> HttpResponse:
    """Scene licences forbid publication, so images go only to researchers and to the study's own participants."""
    if folder not in folders_for([(slug, all_tokens(request))])[0] and not isinstance(request.user, User):
        raise PermissionDenied
    return image(request, folder, name)


def image(request: HttpRequest, folder: str, name: str) -> HttpResponse:
    """As a view of its own, this is for signed-in researchers, who share the imported scenes."""
    try:
        content = (settings.PANORAMA_ROOT / folder / f"{name}.webp").read_bytes()
    except FileNotFoundError:
        raise Http404 from None
    return HttpResponse(content, content_type="image/webp", headers={"Cache-Control": CACHE_CONTROL})


def folders_for(browsers: Sequence[tuple[str, Sequence[str]]]) -> list[frozenset[str]]:
    """The panoramas that each browser may fetch, from the slug that it asks under and its tokens: those of its study,
    until that has ended for its participant."""
    taking_part = Q(finished_at=None) | Q(finished_at__gt=timezone.now() - LAST_REQUESTS)
    studies: dict[tuple[str, str], int] = {}
    for tokens in batched((token for _, own in browsers for token in own), TOKENS_A_QUERY, strict=False):
        people = Participant.objects.filter(taking_part, token__in=tokens).order_by()
        studies |= {(slug, token): pk for slug, token, pk in people.values_list("study__slug", "token", "study_id")}
    return [
        next((_folders(studies[slug, token]) for token in own if (slug, token) in studies), frozenset())
        for slug, own in browsers
    ]


@built_once(32)
def _folders(study_id: int) -> frozenset[str]:
    """Someone is enrolled, so the study is launched and its scenes are frozen."""
    scenes = Scene.objects.filter(id__in=Scene.objects.filter(tasks__task_set__uses__study=study_id))
    return frozenset(folder for stored in scenes.values_list("panoramas", flat=True) for folder, _ in stored.values())
