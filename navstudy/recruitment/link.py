import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from navstudy.models import Participant

if TYPE_CHECKING:
    from navstudy.models.config import Recruitment


@dataclass(frozen=True)
class Entry:
    """Who a link says that someone is."""

    external_id: str = ""
    submission_id: str = ""


ANONYMOUS = Entry()


class BadEntry(Exception):
    """The link lacks what its platform always puts in it."""


class PlainLink:
    """A link that researchers hand out themselves, with an optional id. The other platforms change parts of this."""

    name = "Plain link"
    id_parameter = "participant"
    id_pattern = r"[^\x00-\x1f]{0,200}"
    submission_parameter = ""
    submission_pattern = r"[A-Za-z0-9_-]{0,64}"

    def __init__(self, settings: Recruitment) -> None:
        self.settings = settings
        self.id_parameter = settings.id_parameter or self.id_parameter
        self.submission_parameter = settings.submission_parameter or self.submission_parameter

    def link(self, url: str) -> str:
        """What the researcher pastes into the platform."""
        return url

    def entry(self, query: Mapping[str, str]) -> Entry:
        """Parameter names match in any letter case."""
        given = {key.lower(): value.strip() for key, value in query.items() if key}
        entry = Entry(given.get(self.id_parameter.lower(), ""), given.get(self.submission_parameter.lower(), ""))
        if re.fullmatch(self.id_pattern, entry.external_id) and re.fullmatch(
            self.submission_pattern, entry.submission_id
        ):
            return entry
        raise BadEntry

    def reopens(self, known: Participant, entry: Entry) -> bool:
        """Whether the link alone, in another browser, is enough to carry on as this participant."""
        return known.submission_id == entry.submission_id

    def exit_url(self, exit: str, code: str) -> str | None:
        return None
