"""How participants arrive from each platform and go back to it, and the platforms' APIs. Nothing here writes."""

from navstudy.models import Study
from navstudy.recruitment.connect import Connect
from navstudy.recruitment.link import ANONYMOUS, BadEntry, Entry, PlainLink
from navstudy.recruitment.prolific import Prolific
from navstudy.recruitment.sona import Sona

__all__ = ["ANONYMOUS", "PLATFORMS", "BadEntry", "Entry", "platform_of"]

PLATFORMS = {"link": PlainLink, "prolific": Prolific, "connect": Connect, "sona": Sona}


def platform_of(study: Study) -> PlainLink:
    return PLATFORMS[study.config.recruitment.platform](study.config.recruitment)
