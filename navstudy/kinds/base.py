"""What a kind of trial supplies. Delivery, slots, pay, statistics and the export call these, and name no kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from navstudy.kinds.stage import Row, Stage
from navstudy.models import Condition, Stimulus, Study, Task, Trial
from navstudy.models.config import StudyConfig
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations
from navstudy.statistics.tables import Table


@dataclass(frozen=True)
class Material:
    """A study's tasks."""

    sources: list[list[Task]]  # for each condition
    practice: list[Task]
    checks: list[Task]

    def by_role(self, condition: Condition) -> Iterator[tuple[str, Task]]:
        roles = (Stimulus.Role.ROUTE, Stimulus.Role.PRACTICE, Stimulus.Role.CHECK)
        for role, tasks in zip(roles, (self.sources[condition.number], self.practice, self.checks), strict=True):
            yield from ((role, task) for task in tasks)


@dataclass(frozen=True)
class Detail:
    """A table of the export with any number of rows for each counted trial."""

    name: str
    about: str
    columns: dict[str, str]  # each one's line in the codebook
    rows: Callable[[Any, Trial], Iterable[Row]]  # from the kind's Stage and the trial


@dataclass(frozen=True)
class Findings:
    """What an analysis says beyond the means and contrasts of the measures."""

    tables: list[Table] = field(default_factory=list)
    numbers: dict[str, Any] = field(default_factory=dict)  # the same, for the JSON


class Kind(ABC):
    """All that concerns a study as a whole. What concerns one trial is in the kind's Stage."""

    name: ClassVar[str]  # as in a study file
    stage: ClassVar[type[Stage]]
    state: ClassVar[type]  # the TypedDict that Stage.told gives
    shows_route: ClassVar[bool]  # if not, participants find their own way, and their walks are the results
    flags: ClassVar[Mapping[str, str]]  # each quality flag's meaning
    event_columns: ClassVar[Mapping[str, str]]  # the codebook's lines for `kind` and for the data of its own events
    details: ClassVar[Sequence[Detail]] = ()

    @abstractmethod
    def problems(self, config: StudyConfig, material: Material) -> Iterator[str]:
        """Why these tasks cannot be used, beyond what holds for every kind."""

    @abstractmethod
    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus] | None:
        """What the condition shows, to be frozen; None while it waits for a model."""

    @abstractmethod
    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        """The kind's own flags for one participant. Each answered trial comes as its progress, with `seconds`."""

    @abstractmethod
    def columns(self, config: StudyConfig) -> dict[str, str]:
        """The codebook's lines for the export's `trials`, after its keys."""

    @abstractmethod
    def measures(self, config: StudyConfig) -> list[Measure]:
        """The first is the one that the analysis leads with."""

    @abstractmethod
    def observe(self, config: StudyConfig, trial: Row, stimulus: Row) -> Iterable[tuple[int, Mapping[str, Any]]]:
        """A counted trial's values by the measures' keys, with the number of the condition that they belong to."""

    def findings(self, study: Study, observed: Observations) -> Findings:
        return Findings()
