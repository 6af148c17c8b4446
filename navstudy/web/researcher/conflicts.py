"""Two people editing one thing. A form carries the values that it began from, so a save can tell what each changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core import signing
from django.http import HttpRequest

from navstudy.models.sections import Section, label_of
from navstudy.services.studies.setting_errors import Place

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Change:
    """A setting that someone else changed."""

    name: str
    theirs: str
    contested: bool  # this person changed it too, to something else


class Conflict(Exception):
    """`merged` has both people's changes, and this person's where they disagree."""

    def __init__(self, merged: Values, changes: list[Change]) -> None:
        self.merged, self.changes = merged, changes


def base_token(values: Values) -> str:
    """For the form's hidden field `base`. Equal values give equal tokens."""
    return signing.Signer(salt="base").sign_object(values, compress=True)


def check_unchanged(request: HttpRequest, mine: Values, stored: Values, model: type[Section] | None = None) -> None:
    """Raises Conflict if saving `mine` would undo what was stored after the form was opened. Call it under a lock.

    Changes are named by the labels in `model`, if the values have one.
    """
    try:
        base = signing.Signer(salt="base").unsign_object(request.POST.get("base", ""))
    except signing.BadSignature:
        return
    changes: list[tuple[Place, str, bool]] = []
    merged = _merge(base, mine, stored, (), changes)
    if changes:
        raise Conflict(merged, [Change(label_of(model, place), theirs, both) for place, theirs, both in changes])


def _merge(base: Any, mine: Any, theirs: Any, place: Place, changes: list[tuple[Place, str, bool]]) -> Any:
    if theirs in (base, mine):
        return mine
    sides = (base, mine, theirs)
    if all(isinstance(side, Mapping) for side in sides):
        return {
            key: _merge(base.get(key), mine.get(key), theirs.get(key), (*place, key), changes)
            for key in {**mine, **theirs}
        }
    if all(isinstance(side, list) and len(side) == len(base) for side in sides):
        rows = enumerate(zip(*sides, strict=True))
        return [_merge(was, own, other, (*place, number), changes) for number, (was, own, other) in rows]
    changes.append((place, _written(theirs), mine != base))
    return theirs if mine == base else mine


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_written(item)}" for key, item in value.items() if item not in (None, False, []))
    if isinstance(value, list):
        return ("\n" if value and isinstance(value[0], Mapping) else " / ").join(map(_written, value)) or "(none)"
    return {None: "(empty)", True: "yes", False: "no"}[value] if isinstance(value, bool | None) else str(value)
