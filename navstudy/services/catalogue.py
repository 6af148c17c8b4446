"""The models that researchers can choose besides ours: registered endpoints and checkpoints, and installed packages.

A choice is written `model:<key>` or `package:<name>`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from navcore.errors import InputError
from navmodels import plugins
from navmodels.endpoint.address import Endpoint, PicturesNotAllowed
from navmodels.endpoint.model import EndpointModel
from navmodels.endpoint.prompts import PROMPTS
from navmodels.protocols import Role
from navstudy.models import Job, RegisteredModel, Scene
from navstudy.services import jobs
from navstudy.services.pay.credentials import seal, unseal

Kind = RegisteredModel.Kind
CHECKPOINT_FILES = {
    Kind.DETECTOR: "detector.safetensors",
    Kind.SPEAKER: "speaker.safetensors",
    Kind.LISTENER: "listeners.safetensors",
}


def registered() -> QuerySet[RegisteredModel]:
    return RegisteredModel.objects.defer("weights")


def choices(role: Role) -> list[tuple[str, str]]:
    """Each with its name."""
    listed = [(f"model:{row.id}", row.name) for row in registered().filter(kind__in=[Kind.ENDPOINT, role])]
    return listed + [(f"package:{name}", name) for name in plugins.installed(role)]


def chosen_row(choice: str) -> RegisteredModel | None:
    """None for ours and for a package."""
    if not choice.startswith("model:"):
        return None
    if row := registered().filter(id=int(choice.removeprefix("model:"))).first():
        return row
    raise InputError("That model has been removed from the Models page.")


def chosen_endpoint(choice: str) -> RegisteredModel | None:
    row = chosen_row(choice)
    return row if row and row.kind == Kind.ENDPOINT else None


def prompt_of(row: RegisteredModel, role: Role) -> str:
    return row.prompts.get(role) or PROMPTS[role]


def endpoint_model(
    row: RegisteredModel, role: Role, prompt: str = "", cache: Path | None = None, **more: Any
) -> EndpointModel:
    key = unseal(row.sealed_key) if row.sealed_key else ""
    if row.sealed_key and not key:
        raise InputError(f"The key of {row.name} cannot be read with this site's secret. An admin must enter it again.")
    allowed = set(row.allowed_scenes.values_list("name", flat=True))
    endpoint = Endpoint(row.url, row.served_as, key, row.concurrency, row.picture_size, row.parameters, allowed)
    return EndpointModel(endpoint, role, cache or settings.HOME, prompt=prompt or prompt_of(row, role), **more)


class _Counted(Exception):
    pass


def count_calls(row: RegisteredModel, role: Role, prompt: str, run: Callable[[EndpointModel], object]) -> str:
    """How many calls `run` would make, in words. It is stopped before the first."""

    def stop(calls: str) -> None:
        raise _Counted(calls)

    try:
        with explaining_refusal(row):
            run(endpoint_model(row, role, prompt, announce=stop))
    except _Counted as counted:
        return f"{counted}."
    return "no calls."


@contextmanager
def explaining_refusal(row: RegisteredModel) -> Iterator[None]:
    try:
        yield
    except PicturesNotAllowed as error:
        raise InputError(f"{row.name}: {error}. An admin can allow that on the Models page.") from None


@transaction.atomic
def save_endpoint(row: RegisteredModel, key: str, allowed: Iterable[Scene]) -> bool:
    """An empty `key` keeps the stored one. Says whether the address changed: the key and the scenes that were given
    to one address never go to another, so they are then forgotten."""
    Endpoint(row.url, row.served_as, key, row.concurrency, row.picture_size, row.parameters)
    moved = RegisteredModel.objects.filter(id=row.id).exclude(url=row.url).exists()
    if key or moved:
        row.sealed_key = seal(key) if key else ""
    row.kind = Kind.ENDPOINT
    row.save()
    row.allowed_scenes.set([] if moved else allowed)
    return moved


def add_checkpoint(name: str, kind: str, weights: bytes) -> RegisteredModel:
    """Only a worker can tell whether the weights load, so this looks no further than the header."""
    try:
        header = orjson.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
        orjson.loads(header["__metadata__"]["navstudy"])
    except ValueError, KeyError, TypeError:
        names = ", ".join(CHECKPOINT_FILES.values())
        raise InputError(f"That is not one of the files that navstudy's training commands write: {names}.") from None
    return RegisteredModel.objects.create(name=name, kind=kind, weights=weights)


def trials_of(row: RegisteredModel) -> QuerySet[Job]:
    return Job.objects.filter(kind=Job.Kind.TRY_MODEL, arguments__model=row.id)


@transaction.atomic
def start_trying(row: RegisteredModel, user: User) -> None:
    RegisteredModel.objects.select_for_update().values("id").get(id=row.id)
    if not trials_of(row).filter(status__in=jobs.PENDING).exists():
        trials_of(row).delete()
        jobs.enqueue(Job.Kind.TRY_MODEL, owner=user, arguments={"model": row.id})
