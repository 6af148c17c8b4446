"""A scene's graph, as a file that the browser fetches once and keeps."""

import gzip
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NotRequired, TypedDict

import orjson
from django.contrib.auth.decorators import login_not_required
from django.db.models import BigIntegerField
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from navstudy.models import Scene, Trial
from navstudy.services.prepared import prepared
from navstudy.services.scenes.store import viewer_scene


class Viewpoint(TypedDict):
    position: tuple[float, float, float]
    height: float
    links: list[int]
    folder: str
    grid: int
    turn: NotRequired[float]  # where heading 0 of its tiles points
    rings: NotRequired[list[tuple[int, float, float]]]  # a neighbour, and the heading and elevation of its ring


@dataclass(frozen=True)
class Graph:
    scene_id: int
    revision: int
    viewpoints: list[dict[str, Any]]
    gzipped: bytes

    def url(self, token: str) -> str:
        """The revision makes it a new address whenever the scene changes."""
        return f"{reverse('graph', args=[token, self.scene_id])}?revision={self.revision}"


_revision = prepared(lambda pk: Scene.objects.filter(id=pk).values_list("revision"))
_trial_in = prepared(
    lambda token, scene: Trial.objects.filter(participant__token=token, stimulus__task__scene=scene).values_list("id")[
        :1
    ]
)


def graph_of(scene_id: int) -> Graph:
    ((revision,),) = _revision(scene_id)
    return _graph(scene_id, revision)


@lru_cache(maxsize=128)
def _graph(scene_id: int, revision: int) -> Graph:
    viewpoints = viewer_scene(scene_id)
    return Graph(scene_id, revision, viewpoints, gzip.compress(orjson.dumps(viewpoints), 6))


@login_not_required
@require_safe
def graph(request: HttpRequest, token: str, pk: int) -> HttpResponse:
    """Only for a participant who has a trial in that scene."""
    if pk > BigIntegerField.MAX_BIGINT or not _trial_in(token, pk):
        raise Http404
    content = graph_of(pk).gzipped
    headers = {"Cache-Control": "private, max-age=604800, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        content = gzip.decompress(content)
    return HttpResponse(content, content_type="application/json", headers=headers)
