"""What was written in a study, and how people fared who followed it."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from navstudy.kinds.write.stage import instruction_of
from navstudy.models import Participant, Trial


@dataclass
class Writing:
    trial: Trial
    instruction: str
    accepted: bool | None  # None until a researcher has reviewed it
    followed: int = 0  # counted trials, by people, in any study
    reached: int = 0

    @property
    def works(self) -> bool:
        """Unlike a count of goals reached, this does not favour an instruction that happened to be followed often."""
        return 2 * self.reached > self.followed


def writings_of(trials: QuerySet[Trial]) -> list[Writing]:
    """Followers are found by the route and the text, so a task set may be copied, or downloaded and uploaded again."""
    writings, by_task = [], defaultdict(list)
    for trial in trials.select_related("participant", "stimulus__task", "acceptance"):
        accepted = trial.acceptance.accepted if hasattr(trial, "acceptance") else None
        writings.append(writing := Writing(trial, instruction_of(trial.progress["draft"]), accepted))
        by_task[trial.stimulus.task.route, writing.instruction].append(writing)
    walks = Trial.objects.counted().filter(
        participant__kind=Participant.Kind.PERSON,
        success__isnull=False,
        stimulus__task__scene__in={scene for (scene, _), _ in by_task},
    )
    fields = ("stimulus__task__scene_id", "stimulus__task__path", "stimulus__task__instruction")
    totals = walks.order_by().values_list(*fields).annotate(Count("id"), reached=Count("id", filter=Q(success=True)))
    for scene, path, instruction, followed, reached in totals:
        for writing in by_task.get(((scene, tuple(path)), instruction), []):
            writing.followed += followed
            writing.reached += reached
    return writings


@dataclass
class Writer:
    participant: Participant
    written: int = 0
    accepted: int = 0
    working: int = 0
    followed: int = 0
    reached: int = 0

    @property
    def success(self) -> float | None:
        return self.reached / self.followed if self.followed else None


def writers_of(writings: list[Writing]) -> list[Writer]:
    writers: dict[int, Writer] = {}
    for writing in writings:
        writer = writers.setdefault(writing.trial.participant_id, Writer(writing.trial.participant))
        writer.written += 1
        writer.accepted += bool(writing.accepted)
        writer.working += writing.works
        writer.followed += writing.followed
        writer.reached += writing.reached
    return list(writers.values())
