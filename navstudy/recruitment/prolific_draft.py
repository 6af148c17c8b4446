"""From a study and its listing to the fields of its draft on Prolific."""

import math
from html import escape
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from navstudy.recruitment.prolific import Prolific

if TYPE_CHECKING:
    from navstudy.models.config import StudyConfig

# Prolific's ids of the filters that a listing can use.
COUNTRY, LANGUAGE = "current-country-of-residence", "fluent-languages"
APPROVAL_RATE, EARLIER_STUDIES = "approval_rate", "previous_studies_blocklist"
FROM_THE_DESIGN = ("external_study_url", "is_external_study_url_secure", "maximum_allowed_time", "completion_codes")


class Listing(BaseModel):
    """What a researcher states about a study on Prolific. The rest comes from the study's design."""

    name: str
    description: str  # plain text, with blank lines between paragraphs
    places: int
    reward: int  # cents
    minutes: int
    devices: list[Literal["desktop", "tablet", "mobile"]] = ["desktop"]
    countries: list[str] = []  # this and the next two hold the ids of a filter's choices
    languages: list[str] = []
    earlier_studies: list[str] = []
    approval_rate: int | None = None
    approve_automatically: bool = False

    def filters(self) -> list[dict[str, Any]]:
        chosen = {COUNTRY: self.countries, LANGUAGE: self.languages, EARLIER_STUDIES: self.earlier_studies}
        filters: list[dict[str, Any]] = [
            {"filter_id": name, "selected_values": values} for name, values in chosen.items() if values
        ]
        if self.approval_rate:
            filters.append({"filter_id": APPROVAL_RATE, "selected_range": {"lower": self.approval_rate, "upper": 100}})
        return filters

    def time_limit(self, config: StudyConfig) -> int:
        """The study's own, unless that is below the least that Prolific allows for the estimated time."""
        return math.ceil(max(config.time_limit_minutes, 2 + 2 * self.minutes + 2 * math.sqrt(self.minutes)))


def draft_fields(listing: Listing, config: StudyConfig, study_url: str) -> dict[str, Any]:
    paragraphs = [" ".join(part.split()) for part in listing.description.split("\n\n") if part.strip()]
    review = {"action": "MANUALLY_REVIEW"}
    exits = {
        "completed": ("COMPLETED", {"action": "AUTOMATICALLY_APPROVE"} if listing.approve_automatically else review),
        "no_consent": ("NO_CONSENT", _ask_to_return("You did not consent to take part.")),
        "incompatible": ("INCOMPATIBLE_DEVICE", _ask_to_return("Your browser cannot run the study.")),
        "failed_check": ("FAILED_ATTENTION_CHECK", review),
        "screened_out": ("FIXED_SCREENOUT", _ask_to_return("You did not pass the study's screening.")),
    }
    return {
        "name": listing.name,
        "description": "".join(f"<p>{escape(paragraph, quote=False)}</p>" for paragraph in paragraphs),
        "external_study_url": Prolific(config.recruitment).link(study_url),
        "prolific_id_option": "url_parameters",
        "is_external_study_url_secure": config.recruitment.signed_entry,
        "total_available_places": listing.places,
        "reward": listing.reward,
        "estimated_completion_time": listing.minutes,
        "maximum_allowed_time": listing.time_limit(config),
        "device_compatibility": listing.devices,
        "filters": listing.filters(),
        "completion_codes": [
            {"code": code, "code_type": exits[exit][0], "actions": [exits[exit][1]]} for exit, code in config.codes
        ],
    }


def _ask_to_return(reason: str) -> dict[str, str]:
    return {"action": "REQUEST_RETURN", "return_reason": reason}
