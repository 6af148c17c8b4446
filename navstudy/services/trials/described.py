"""Someone who has described a route knows its goal, so they are never given it to find."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet

from navstudy.kinds import KINDS, kind_of
from navstudy.models import Participant, Study, Trial
from navstudy.services.prepared import prepared
from navstudy.services.studies.plans import Route, plan_of


class KnowsTheRoutes(Exception):
    """Too few of the study's routes are new to this person."""


@prepared
def _writing_studies() -> QuerySet[Any, Any]:
    kinds = [name for name, kind in KINDS.items() if kind.describes_routes]
    return Study.objects.filter(stored_config__kind__in=kinds).values_list("id")


def known_routes(study: Study, external_id: str, tokens: Collection[str]) -> frozenset[Route]:
    """A person is recognised by their id on the platform, or by their browser's `tokens` for other studies."""
    if kind_of(study.config).shows_route or not (external_id or tokens):
        return frozenset()
    if not (writing := [pk for (pk,) in _writing_studies()]):  # as in most labs
        return frozenset()
    same = Q(token__in=tokens) | (Q(external_id=external_id) & ~Q(external_id=""))
    writers = Participant.objects.filter(same, study__in=writing, kind=Participant.Kind.PERSON)
    begun = Trial.objects.filter(participant__in=writers, started_at__isnull=False)
    routes = begun.values_list("stimulus__task__scene__name", "stimulus__task__path")
    known = frozenset((scene, *path) for scene, path in routes)
    if known and (plan := plan_of(study)).conditions and len(plan.new_routes(known)) < plan.design.routes_each:
        raise KnowsTheRoutes
    return known
