"""What following adds to an analysis: the use that was made of highlights."""

from collections.abc import Mapping

from navstudy.kinds.base import Findings
from navstudy.kinds.follow.conditions import aids
from navstudy.kinds.follow.highlight_use import VERDICTS, HighlightUse, Share, highlight_use
from navstudy.kinds.follow.measures import SUCCESS
from navstudy.models import Study
from navstudy.statistics.observations import Observations
from navstudy.statistics.tables import Cell, Table, mean_cell


def findings(study: Study, observed: Observations) -> Findings:
    found, uses = Findings(), {}
    for number, condition in enumerate(map(aids, study.config.conditions)):
        use = (
            highlight_use(observed, number, condition.suggestions, not study.logged) if condition.highlighted else None
        )
        found.conditions[condition.name] = {"highlights": use}
        if use and number in observed.sample.condition:
            uses[condition.name] = use
    if uses:
        found.folded["What highlights did"] = highlight_tables(uses)
    return found


def highlight_tables(uses: Mapping[str, HighlightUse]) -> list[Table]:
    counts = Table(
        "What highlights did",
        "Only highlights with suggestions can be opened or corrected. Judging a highlight or a correction needs gold "
        "labels. A dash is unknown or does not apply.",
        ["Condition", "Shown", "On an error, %", "Opened, %", "Corrected, %", "Corrected rightly, %"],
        [
            (name, [Cell(str(u.shown)), *map(_share, (u.hallucinated, u.opened, u.corrected, u.corrected_rightly))])
            for name, u in uses.items()
        ],
    )
    verdicts = [v for v in VERDICTS if v != "unlabelled" or any(use.success[v].n for use in uses.values())]
    meanings = " ".join(f"{verdict.capitalize()}: {VERDICTS[verdict]}." for verdict in verdicts)
    success = Table(
        "Success by what was highlighted",
        f"{meanings} These are different instructions, so a gap between columns is not an effect of the highlights.",
        ["Condition", *(f"{verdict.capitalize()}, %" for verdict in verdicts)],
        [(name, [mean_cell(SUCCESS, use.success[verdict]) for verdict in verdicts]) for name, use in uses.items()],
    )
    reasons = Table(
        "What reasons did",
        "Participants choose whether to open a reason, so a gap between the last two columns is not its effect.",
        ["Condition", "Reasons opened, %", "Success with one opened, %", "Success with none opened, %"],
        [
            (
                name,
                [_share(use.reasons_opened), *(mean_cell(SUCCESS, part) for part in use.success_by_reasons.values())],
            )
            for name, use in uses.items()
            if use.reasons_opened.of
        ],
    )
    return [counts, success, reasons] if reasons.rows else [counts, success]


def _share(share: Share) -> Cell:
    return Cell(SUCCESS.write(share.rate), f"({share.count} of {share.of})" if share.of else "")
