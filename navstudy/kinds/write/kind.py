from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from navstudy.kinds.base import Findings, Material, Page, Summary, Template
from navstudy.kinds.guided.kind import DEBRIEF, GUIDED_FLAGS, SECONDS, GuidedKind, event_columns, trial_columns
from navstudy.kinds.questions import rating_columns, rating_measures, rating_values
from navstudy.kinds.stage import Row
from navstudy.kinds.write.stage import WriteSettings, WriteStage, WriteState, counts_of, instruction_of
from navstudy.kinds.write.writings import writings_of
from navstudy.models import Condition, Stimulus, Study, Trial
from navstudy.models.config import StudyConfig
from navstudy.models.shipped import shipped
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations
from navstudy.statistics.tables import Cell, Table

CONSENT = shipped("""\
You will be led along routes through 360° photographs of buildings, and write directions for each. Other people may \
be shown your directions, so put nothing personal in them.

We record where you move and look, what you type and paste, when this tab is hidden, and your answers. We use no \
camera or microphone. Results are reported under a random code, not your name.

Taking part is voluntary, and you can leave at any time.""")
MEASURES = [
    Measure(
        "words", "Words", "The instruction's length. A Chinese character counts as a word.", places=1, group="Length"
    ),
    Measure("characters", "Characters", "The instruction's length.", places=0, group="Length"),
    SECONDS,
    Measure("pasted", "Pasted", "Instructions with any text pasted from elsewhere.", "%", 1, high=1, group="Effort"),
]


def _review_rows(trials: QuerySet[Trial]) -> Iterator[Row]:
    for writing in writings_of(trials):
        yield {
            "participant": writing.trial.participant.pseudonym,
            "trial": writing.trial.number,
            **{name: getattr(writing, name) for name in ("instruction", "accepted", "followed", "reached")},
        }


class Write(GuidedKind):
    name = "write"
    title = "People write instructions"
    activity = "Writing"
    stage = WriteStage
    state = WriteState
    settings = WriteSettings
    templates = {name: Template(title, "Each is led along routes and describes them. Routes need no text.")}
    defaults = {"consent": CONSENT, "debrief": DEBRIEF, "conditions": [{"name": "writing"}], "questions": []}
    page = Page("writings", "Instructions")
    fixed = GuidedKind.fixed | {"design"}
    shows_text = False
    describes_routes = True
    success = "instruction that led most of its followers to the goal"
    method = "Participants were led along each route, and wrote an instruction for it, which they could revise freely."
    flags = {
        "failed_check": "Pasted in the check task, or used none of its words",
        **GUIDED_FLAGS,
        "pasted": "Pasted text from elsewhere into an instruction",
        "repeated": "Wrote the same instruction for two routes",
    }
    event_columns = event_columns(
        "edit",
        start="For edit: where in the draft, in Unicode code points from 0",
        removed="For edit: how many code points were taken out there",
        text="For edit: what was put in",
        pasted="For edit: 1 if it was pasted or dropped from elsewhere",
    )
    summaries = [
        Summary(
            "instructions",
            "Each instruction among the results, with its review and its followers.",
            {
                "participant": "The writer's pseudonym",
                "trial": "As in trials",
                "instruction": "What they wrote",
                "accepted": "1 if a researcher accepted it and 0 if rejected; empty before review",
                "followed": "Counted trials in which a person followed it, in any study on this site",
                "reached": "Those of them that succeeded",
            },
            _review_rows,
        )
    ]

    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus]:
        """One for each route, however many instructions the tasks have for it."""
        first = {(role, task.route): task for role, task in reversed(list(material.by_role(condition)))}
        tasks = sorted(first.items(), key=lambda item: item[1].id)
        return [Stimulus(condition=condition, task=task, role=role) for (role, _), task in tasks]

    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        yield from super().flag(trials)
        if any(trial["pasted"] for trial in trials):
            yield "pasted"
        if len({instruction_of(trial["draft"]).casefold() for trial in trials}) < len(trials):
            yield "repeated"

    def successes(self, study: Study) -> Counter[int]:
        written = Trial.objects.filter(participant__study=study, stimulus__role=Stimulus.Role.ROUTE, answered=True)
        return Counter(writing.trial.participant_id for writing in writings_of(written) if writing.works)

    def columns(self, config: StudyConfig) -> dict[str, str]:
        return trial_columns(
            instruction="What they wrote, with runs of spaces and line breaks as one space; so far, if unfinished",
            words="Its words; a Chinese character counts as one",
            characters="Its Unicode code points",
            pasted_characters="How many were pasted or dropped from elsewhere, whether or not they were kept",
            **rating_columns(config.questions),
        )

    def measures(self, config: StudyConfig) -> list[Measure]:
        return MEASURES + rating_measures(config.questions)

    def observe(self, config: StudyConfig, trial: Row, stimulus: Row) -> Iterable[tuple[int, Mapping[str, Any]]]:
        progress = trial["progress"]
        values = trial | counts_of(progress) | {"pasted": progress["pasted"] > 0} | rating_values(progress["ratings"])
        return [(stimulus["condition__number"], values)]

    def findings(self, study: Study, observed: Observations) -> Findings:
        counted = {trial["id"] for trial in observed.trials}
        writings = [
            w
            for w in writings_of(Trial.objects.filter(participant__study=study, answered=True))
            if w.trial.id in counted
        ]
        if not writings:
            return Findings()
        reviews = Counter(writing.accepted for writing in writings)
        numbers = {"accepted": reviews[True], "rejected": reviews[False], "unreviewed": reviews[None]}
        numbers |= {name: sum(getattr(writing, name) for writing in writings) for name in ("followed", "reached")}
        table = Table(
            "Review and followers",
            "For success with an interval, see the analysis of the study in which the instructions were followed.",
            ["Instructions", "Accepted", "Rejected", "Unreviewed", "Times followed", "Goals reached"],
            [(f"{len(writings):,} written", [Cell(f"{count:,}") for count in numbers.values()])],
        )
        return Findings([table], {"instructions": numbers})
