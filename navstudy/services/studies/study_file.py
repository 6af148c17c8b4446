"""From a TOML file, or a form's values, to a checked study configuration."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from django.utils.text import slugify
from pydantic import ValidationError

from navcore.errors import InputError, naming
from navcore.formats.text import read_text
from navstudy.kinds import KINDS
from navstudy.models.config import StudyConfig
from navstudy.services.studies.setting_errors import SettingsError, in_plain_words


def read_study_file(path: Path) -> StudyConfig:
    with naming(path):
        try:
            values = tomllib.loads(read_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"is not valid TOML ({error})") from None
        values = _lower_keys(values)
        slug = values.get("slug", slugify(path.stem))
        return parse_config({"slug": slug, "title": slug} | values)


def study_file_text(config: StudyConfig, without: set[str] | None = None) -> str:
    return tomli_w.dumps(config.model_dump(mode="json", exclude=without, exclude_none=True), multiline_strings=True)


def parse_config(values: dict[str, Any]) -> StudyConfig:
    """The kind supplies what is left out, and checks its own settings and conditions."""
    kind = KINDS.get(str(values.get("kind", "follow")).strip().lower())
    if kind is None:
        raise SettingsError([(("kind",), f"must be one of {', '.join(KINDS)}")])
    values = {**kind.defaults, **_first_source(values), **values, "kind": kind.name}
    try:
        checked = kind.design.model_validate(values)
    except ValidationError as invalid:
        raise in_plain_words(invalid) from None
    return kind.completed(StudyConfig.model_validate(checked.model_dump(mode="json")))


def _first_source(values: dict[str, Any]) -> dict[str, Any]:
    """A study whose conditions all name their tasks need name none itself."""
    match values.get("conditions"):
        case [{"tasks": str(first)}, *others] if all(isinstance(other, dict) and "tasks" in other for other in others):
            return {"tasks": first}
    return {}


def _lower_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = {key.strip().lower(): _lower_keys(item) for key, item in value.items()}
    if len(lowered) < len(value):
        raise InputError("gives one key twice, in different letter cases")
    return lowered
