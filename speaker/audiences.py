"""Listeners differ in what they know. A profile lists the words that an audience lacks, and its own for them."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navmodels.language.landmarks import plural

PROFILES = Path(__file__).with_name("profiles")
AUDIENCES = tuple(sorted(path.stem for path in PROFILES.glob("*.toml")))
GIBBERISH = "xxx"  # what an unknown word is heard as


@dataclass(frozen=True)
class Audience:
    """It knows neither the `unknown` wordings nor the keys of the two tables."""

    unknown: tuple[str, ...] = ()
    says: Mapping[str, str] = field(default_factory=dict)  # to a wording of its own, which means the key to it
    simpler: Mapping[str, str] = field(default_factory=dict)  # to a wording that means the same to everyone

    def hear(self, instruction: str) -> str:
        """What the audience understands, in the words that listeners were trained on."""
        return self._hearing(instruction)

    def say(self, instruction: str) -> str:
        """The instruction in the audience's own words, where it has any."""
        return self._saying(instruction)

    def knows(self, wording: str) -> bool:
        """Whether there is a way to say this that the audience understands."""
        return GIBBERISH not in self.hear(self.say(wording))

    @cached_property
    def _hearing(self) -> _Replacer:
        understood = [(own, usual) for usual, own in reversed(list(self.says.items()))]
        lacking = [(word, GIBBERISH) for word in (*self.unknown, *self.says, *self.simpler)]
        return _Replacer([*lacking, *understood])

    @cached_property
    def _saying(self) -> _Replacer:
        return _Replacer([*((own, own) for own in self.says.values()), *self.says.items(), *self.simpler.items()])


class _Replacer:
    """Replaces whole wordings and their plurals, the longest first, in one pass. A later pair overrides an earlier."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        exact = {" ".join(old.lower().split()): new for old, new in pairs}
        self.table = {plural(old): new if new == GIBBERISH else plural(new) for old, new in exact.items()} | exact
        wordings = (r"\s+".join(map(re.escape, old.split())) for old in sorted(self.table, key=len, reverse=True))
        self.pattern = re.compile(rf"(?<!\w)(an?\s+)?({'|'.join(wordings) or '(?!)'})(?!\w)", re.IGNORECASE)

    def __call__(self, text: str) -> str:
        return self.pattern.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        article, old = found.groups()
        new = self.table.get(" ".join(old.lower().split()), old)
        if old[0].isupper():
            new = new[0].upper() + new[1:]
        return f"{article[0]}{'n' * (new[0].lower() in 'aeio')} {new}" if article else new


def find_audience(audience: Audience | Path | str | None) -> Audience:
    """A built-in profile by its name, or one from a TOML file. None is an audience that knows every word."""
    if isinstance(audience, Audience):
        return audience
    if not audience:
        return Audience()
    path = PROFILES / f"{audience}.toml" if audience in AUDIENCES else Path(audience)
    with naming(audience):
        try:
            profile = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError:
            raise InputError(f"is neither a built-in audience ({', '.join(AUDIENCES)}) nor a readable file") from None
        except ValueError as error:
            raise InputError(f"is not TOML in UTF-8: {error}") from None
        return _checked(profile)


def _checked(profile: dict[str, Any]) -> Audience:
    unknown, says, simpler = profile.pop("unknown", []), profile.pop("says", {}), profile.pop("simpler", {})
    if profile:
        raise InputError(f"has the key {next(iter(profile))}; a profile has only `unknown`, `says` and `simpler`")
    if not isinstance(unknown, list) or not isinstance(says, dict) or not isinstance(simpler, dict):
        raise InputError("`unknown` should be a list of words, and `says` and `simpler` tables from word to word")
    if not (unknown or says or simpler):
        raise InputError("lists no words")
    for word, other in (*((word, word) for word in unknown), *says.items(), *simpler.items()):
        if word == "unknown" and isinstance(other, list):
            raise InputError("`unknown` should stand above the tables")
        for value in (word, other):
            if not isinstance(value, str) or not value.strip():
                raise InputError(f"{value!r} is not a word{'' if value is word else f', beside {word}'}")
    return Audience(tuple(unknown), *({word: other.strip() for word, other in t.items()} for t in (says, simpler)))
