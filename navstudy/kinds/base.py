"""What a kind of trial supplies. Delivery, slots, pay, statistics and the export call these, and name no kind."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import GenericAlias
from typing import Any, ClassVar

from django.db.models import QuerySet
from pydantic import ConfigDict, Field, create_model

from navstudy.kinds.stage import Row, Stage
from navstudy.models import Condition, Stimulus, Study, Task, Trial
from navstudy.models.config import ConditionConfig, StudyConfig
from navstudy.models.sections import Section
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations
from navstudy.statistics.tables import Table


class PlainCondition(ConditionConfig):
    """A kind whose conditions have more keys extends this."""

    model_config = ConfigDict(extra="forbid")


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
    """A card on the page for a new study."""

    name: str
    about: str
    values: Mapping[str, Any] = field(default_factory=dict)  # where it differs from the kind's defaults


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
    folded: dict[str, list[Table]] = field(default_factory=dict)  # tables for a closer look, under their headings
    conditions: dict[str, dict[str, Any]] = field(default_factory=dict)  # for the JSON of each condition, by its name


class Kind(ABC):
    """All that concerns a study as a whole. What concerns one trial is in the kind's Stage."""

    name: ClassVar[str]  # as in a study file
    title: ClassVar[str]
    activity: ClassVar[str]  # what a participant is doing, for the monitor
    placing: ClassVar[str] = ""  # where a trial's condition stands, if the trial shows others too
    stage: ClassVar[type[Stage]]
    state: ClassVar[type]  # the TypedDict that Stage.told gives
    settings: ClassVar[type[Section]] = Section  # the study file's `settings`
    condition: ClassVar[type[PlainCondition]] = PlainCondition  # each of its `conditions`
    defaults: ClassVar[Mapping[str, Any]]  # for keys that a study file leaves out
    fixed: ClassVar[frozenset[str]] = frozenset()  # the fields of the design form that mean nothing for this kind
    templates: ClassVar[Mapping[str, Template]]  # by their names in the address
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

    @cached_property
    def design(self) -> type[StudyConfig]:
        """A study's model with this kind's settings and conditions. It checks study files and the design form."""
        own: dict[str, Any] = {
            "settings": (self.settings, Field(default_factory=self.settings, title="The task")),
            "conditions": (GenericAlias(list, self.condition), StudyConfig.model_fields["conditions"]),
        }
        return create_model("Design", __base__=StudyConfig, **own)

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

    def labelled_sets(self, config: StudyConfig) -> Collection[str]:
        """The task sets whose gold labels make a difference to its trials."""
        return config.task_set_names if self.shows_text else ()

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

    def baseline(self, config: StudyConfig) -> ConditionConfig:
        """What the others are compared with, where there is no plan."""
        return config.conditions[0]

    def summary(self, condition: ConditionConfig) -> dict[str, str]:
        """The condition's own cells in the overview, by their headings."""
        return {}

    @abstractmethod
    def display(self, condition: Condition) -> str:
        """What the condition showed, to follow "showed" in the methods paragraph."""

    def scoring(self, study: Study, recorded: Sequence[Measure]) -> Iterable[str]:
        """The methods paragraph's sentences on how trials were scored."""
        return ()

    def findings(self, study: Study, observed: Observations) -> Findings:
        return Findings()
