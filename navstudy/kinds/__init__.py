"""The kinds of trial, one folder each. docs/development.md shows how one is added."""

from navstudy.kinds.base import Kind
from navstudy.kinds.compare import Compare
from navstudy.kinds.follow import Follow
from navstudy.kinds.mark import Marking
from navstudy.kinds.rate import Rate
from navstudy.kinds.write import Write
from navstudy.models.config import StudyConfig

KINDS: dict[str, Kind] = {kind.name: kind for kind in [Follow(), Write(), Rate(), Compare(), Marking()]}


def kind_of(config: StudyConfig) -> Kind:
    return KINDS[config.kind]
