"""The analysis plan: what will be tested, stated before anyone takes part. It is frozen with the rest of the design."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from navstudy.models.sections import Markdown, Name, Section, setting

UNFINISHED = "unfinished"  # the one rule for exclusion that is not a quality flag


class AnalysisPlan(Section):
    """The measure is the kind's first if it is left out, and the baseline the first condition."""

    hypothesis: Markdown | None = setting(None, about="What you expect, in your words.", rows=3)
    measure: Name | None = setting(None, "Primary measure", "All others are exploratory.", offers="measures")
    baseline: Name | None = setting(None, about="Each other condition is compared with this one.", offers="conditions")
    # Each is a condition, or a condition and its baseline.
    contrasts: Annotated[list[Name | tuple[Name, Name]], Field(max_length=100)] = setting(
        [], "Or test only these contrasts", offers="pairs"
    )
    # It is stored, and written in a study file, with rates from 0 to 1.
    smallest_effect: Annotated[float, Field(gt=0)] | None = setting(
        None,
        "Smallest effect that matters",
        "In the measure's units, or points for a percentage. It lets you show that there is no such effect.",
    )
    participants: Annotated[int, Field(ge=1, le=100_000)] | None = setting(
        None, "Stop at this many participants", "Who completed, and are not excluded."
    )
    exclude: Annotated[list[Name], Field(max_length=20)] = setting(
        [],
        "Leave a participant out of the results for any of these",
        "This changes nobody's pay or place in the quota.",
        offers="rules",
    )

    def pairs(self, conditions: Sequence[str]) -> list[tuple[str, str]]:
        """Each contrast as (condition, baseline). Unless they are listed, each other condition against the baseline."""
        baseline = self.baseline or conditions[0]
        listed = self.contrasts or [name for name in conditions if name != baseline]
        return list(dict.fromkeys((one, baseline) if isinstance(one, str) else one for one in listed))
