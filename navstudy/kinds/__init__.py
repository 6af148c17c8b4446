"""The kinds of trial, one folder each. docs/development.md shows how one is added."""

from navstudy.kinds.base import Kind
from navstudy.kinds.follow import Follow
from navstudy.models.config import StudyConfig

KINDS: dict[str, Kind] = {kind.name: kind for kind in [Follow()]}


def kind_of(config: StudyConfig) -> Kind:
    return KINDS[config.kind]
