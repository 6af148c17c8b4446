"""What a kind of trial supplies. Delivery, slots, pay, statistics and the export call these, and name no kind."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.db.models import QuerySet

from navstudy.kinds.stage import Row, Stage
from navstudy.models import Condition, Stimulus, Study, Task, Trial
from navstudy.models.config import StudyConfig
from navstudy.models.sections import Section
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
class Summary:
    """A table of the export whose rows draw on several trials."""

    name: str
    about: str
    columns: dict[str, str]
    rows: Callable[[QuerySet[Trial]], Iterator[Row]]  # from the counted trials


@dataclass(frozen=True)
class Template:
    """The kind's card on the page for a new study."""

    name: str
    about: str
    conditions: Sequence[str]


@dataclass(frozen=True)
class Page:
    """The kind's own tab in a study."""

    view: str  # the name of its URL
    label: str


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
    settings: ClassVar[type[Section]] = Section  # the study file's `settings`; the design form derives from it
    defaults: ClassVar[Mapping[str, Any]]  # for keys that a study file leaves out
    fixed: ClassVar[frozenset[str]] = frozenset()  # the fields of the design form that mean nothing for this kind
    template: ClassVar[Template | None] = None
    page: ClassVar[Page | None] = None

    shows_route: ClassVar[bool]  # if not, participants find their own way, and their walks are the results
    shows_text: ClassVar[bool] = True  # if not, its tasks need no instructions
    describes_routes: ClassVar[bool] = False  # if so, its participants are never given those routes to find
    success: ClassVar[str] = ""  # what `successes` counts, to follow "for each"; empty if bonuses can only be flat
    method: ClassVar[str] = ""  # what participants did, for the methods paragraph

    flags: ClassVar[Mapping[str, str]]  # each quality flag's meaning
    event_columns: ClassVar[Mapping[str, str]]  # the codebook's lines for `kind` and for the data of its own events
    details: ClassVar[Sequence[Detail]] = ()
    summaries: ClassVar[Sequence[Summary]] = ()

    def completed(self, config: StudyConfig) -> StudyConfig:
        """The design as it is stored. Raises InputError if it does not suit the kind."""
        return config

    def problems(self, config: StudyConfig, material: Material) -> Iterator[str]:
        """Why these tasks cannot be used."""
        tasks = [task for tasks in (*material.sources, material.practice, material.checks) for task in tasks]
        if self.shows_text and (blank := [task for task in tasks if not task.instruction.strip()]):
            yield f"task {blank[0].instr_id} has no instruction, so it can only be used where people write one"

    @abstractmethod
    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus] | None:
        """What the condition shows, to be frozen; None while it waits for a model."""

    @abstractmethod
    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        """The kind's own flags for one participant.

        Each answered trial comes as its progress, with its `seconds` and its stimulus's `content`.
        """

    def successes(self, study: Study) -> Counter[int]:
        """What bonuses are paid for, by participant id."""
        return Counter()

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
