from collections.abc import Iterator, Sequence

from navstudy.kinds.base import Kind, Material
from navstudy.kinds.columns import CONDUCT, EFFORT, ROUTE, VISIBLE
from navstudy.kinds.flags import FLAGS, walking_flags
from navstudy.kinds.stage import Row
from navstudy.models import Condition, Stimulus
from navstudy.models.config import StudyConfig
from navstudy.models.shipped import shipped
from navstudy.statistics.measures import Measure

CONSENT = shipped("""\
You will be led along routes through 360° photographs of buildings, and judge written directions for them.

We record where you move and look, what you click and type, when this tab is hidden, and your answers. We use no \
camera or microphone. Results are reported under a random code, not your name.

Taking part is voluntary, and you can leave at any time.""")
DEBRIEF = shipped("This study helps us to understand what makes directions accurate and easy to follow.")
SECONDS = Measure("seconds", "Time", "From the first view to handing in the answer.", "s", 1, group="Effort")
# The view turns by itself as participants are led, so how much it turned says nothing of them.
GUIDED_FLAGS = {name: meaning for name, meaning in FLAGS.items() if name != "no_looking"}


def event_columns(kinds: str = "", **own: str) -> dict[str, str]:
    return {
        "kind": f"show (also after a reload), move, look, visibility, answer{kinds and ', '}{kinds} or submit",
        "step": "For move: its place on the route, where the start is 0",
        "question": "For answer: the question's id",
        "value": "For answer: the point on the scale, from 1, or the text",
        **own,
        **VISIBLE,
    }


def trial_columns(**own: str) -> dict[str, str]:
    return {
        **ROUTE,
        **own,
        "passed": "For a practice or check task, 1 if it was passed",
        **EFFORT,
        "seconds": "From the first view to handing in the answer",
        **CONDUCT,
        "path": "The viewpoints seen, in order, separated by spaces",
    }


class GuidedKind(Kind):
    shows_route = True
    fixed = frozenset({"success_radius"})

    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus] | None:
        return [
            Stimulus(condition=condition, task=task, role=role, gold=task.gold)
            for role, task in material.by_role(condition)
        ]

    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        return (flag for flag in walking_flags(trials) if flag in GUIDED_FLAGS)

    def display(self, condition: Condition) -> str:
        source = condition.study.config.source(condition.config)
        return f"instructions from “{source}”" if self.shows_text else "the routes alone"

    def unlabelled_checks(self, material: Material) -> Iterator[str]:
        if unlabelled := [task for task in material.checks if task.gold is None]:
            yield f"check task {unlabelled[0].instr_id} needs gold labels, to say whether its instruction is right"
