"""What is wrong with a study's settings, in plain words and with the place of each fault."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from navcore.errors import InputError

Place = tuple[str | int, ...]  # such as ("conditions", 0, "name"); empty for the study as a whole

CAUSES = {
    "extra_forbidden": "is not a setting of this kind of study; see docs/studies.md",
    "missing": "is missing",
    "greater_than": "must be more than {gt:,g}",
    "greater_than_equal": "must be at least {ge:,g}",
    "less_than": "must be less than {lt:,g}",
    "less_than_equal": "must be at most {le:,g}",
    "string_too_short": "cannot be empty",
    "string_too_long": "can have at most {max_length:,} characters",
    "too_short": "needs at least {min_length}",
    "too_long": "can have at most {max_length}",
    "literal_error": "must be {expected}",
    "string_type": "must be text, in quotes",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "must be a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false"),
}
PATTERNS = {  # by how the pattern begins
    "^[a-z][a-z0-9_]": "must be at most 30 small letters, digits and underscores, starting with a letter: how_easy",
    "^[A-Za-z0-9][A-Za-z0-9_-]": "must be letters, digits, hyphens and underscores, starting with a letter or digit",
    "^[A-Za-z0-9][A-Za-z0-9-]": "must be letters, digits and hyphens, with no dots",
    "^[A-Za-z0-9_-]": "must be at most 64 letters, digits, hyphens and underscores",
    "^https://": "must be an address that starts with https://",
    r"^[^\x00-\x1f]": "must be one line of text",
}


class SettingsError(InputError):
    """Its message gives the first fault. A form shows each of `faults` beside its field."""

    def __init__(self, faults: Sequence[tuple[Place, str]], message: str = "") -> None:
        self.faults = faults
        place, cause = faults[0]
        named = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in place)
        super().__init__(message or (f"{named}: {cause}" if named else cause))


def in_plain_words(invalid: ValidationError) -> SettingsError:
    errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")  # a typo explains the rest
    return SettingsError([(error["loc"], _cause(error)) for error in errors])


def _cause(error: Any) -> str:
    context = error.get("ctx", {})
    if error["type"] == "string_pattern_mismatch":
        rules = (rule for start, rule in PATTERNS.items() if context["pattern"].startswith(start))
        return next(rules, "has a character that cannot be used here")
    if error["type"] in CAUSES:
        return CAUSES[error["type"]].format(**context)
    return str(error["msg"]).removeprefix("Value error, ")
