"""The analysis plan: what will be tested, stated before anyone takes part. It is frozen with the rest of the design."""

from collections.abc import Sequence

from pydantic import Field

from navstudy.models.sections import Markdown, Name, Section

UNFINISHED = "unfinished"  # the one rule for exclusion that is not a quality flag


class AnalysisPlan(Section):
    hypothesis: Markdown | None = None
    measure: Name | None = None  # the primary one; if left out, the first of the study's kind
    baseline: Name | None = None  # if left out, the first condition
    contrasts: list[Name | tuple[Name, Name]] = Field(default=[], max_length=100)  # a condition, or it and its baseline
    smallest_effect: float | None = Field(default=None, gt=0)  # in the measure's units, with rates from 0 to 1
    participants: int | None = Field(default=None, ge=1, le=100_000)  # the study stops when this many have completed
    exclude: list[Name] = Field(default=[], max_length=20)

    def pairs(self, conditions: Sequence[str]) -> list[tuple[str, str]]:
        """Each contrast as (condition, baseline). Unless they are listed, each other condition against the baseline."""
        baseline = self.baseline or conditions[0]
        listed = self.contrasts or [name for name in conditions if name != baseline]
        return list(dict.fromkeys((one, baseline) if isinstance(one, str) else one for one in listed))
