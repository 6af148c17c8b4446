"""HEAR's released trials, stored as a closed study. They were published without times, so their events have none."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from navcore.errors import InputError, naming
from navcore.formats.hear import ReleasedTrial
from navcore.tasks import Task as CoreTask
from navstudy.kinds.events import Refused
from navstudy.kinds.follow.conditions import NO_HIGHLIGHTS
from navstudy.kinds.follow.stage import FollowStage
from navstudy.models import Participant, Stimulus, Study, Trial
from navstudy.models.tasks import IMPORTING
from navstudy.services.discarding import discarded_on_failure, hidden_name
from navstudy.services.studies.freezing import freeze_conditions
from navstudy.services.studies.lifecycle import create_study
from navstudy.services.studies.study_file import parse_config
from navstudy.services.tasks.task_sets import import_tasks, is_taken
from navstudy.services.trials.event_store import EventRow, import_events
from navstudy.services.trials.recording import take
from navstudy.services.trials.replay import answer_fields
from navstudy.services.trials.staging import stage_of
from navstudy.services.writing import create_in_turns

TOLERANCE = 1e-6


def import_results(tasks: Sequence[CoreTask], released: Sequence[ReleasedTrial], slug: str) -> tuple[Study, list[str]]:
    """The study, and a line for each trial whose walk does not give its published scores."""
    if not released:
        raise InputError("holds no trials")
    names = list(dict.fromkeys(trial.condition for trial in released))
    conditions = [_condition(name, [trial for trial in released if trial.condition == name]) for name in names]
    by_worker: dict[str, list[ReleasedTrial]] = {}
    for trial in released:
        by_worker.setdefault(trial.worker, []).append(trial)
    sizes = sorted(map(len, by_worker.values()))
    values = {"slug": slug, "title": slug, "tasks": f"{slug} tasks", "routes_per_participant": sizes[len(sizes) // 2]}
    config = parse_config(values | {"conditions": conditions})
    with discarded_on_failure() as made:
        is_new = not is_taken(config.tasks, None)
        made += [import_tasks(tasks, config.tasks)] * is_new
        with transaction.atomic():  # it is hidden until the last transaction gives it its slug
            study = create_study(config)
            study.status, study.imported, study.launched_at = Study.Status.CLOSED, True, timezone.now()
            study.slug = hidden_name(IMPORTING)
            study.save()
        made.append(study)
        freeze_conditions(study)
        differences = _store_trials(study, by_worker)
        study.slug, study.origin = slug, {"rescored": differences}
        try:
            study.save()
        except IntegrityError:
            raise InputError(f"a study with the slug {slug} already exists") from None
    return study, differences


def _store_trials(study: Study, by_worker: dict[str, list[ReleasedTrial]]) -> list[str]:
    rows = Stimulus.objects.filter(condition__study=study)
    stimuli = {
        (name, instr_id): pk for pk, name, instr_id in rows.values_list("id", "condition__name", "task__instr_id")
    }
    condition_ids = dict(study.conditions.values_list("name", "id"))
    people, logs, differences = [], [], []
    for worker, trials in by_worker.items():
        seen = {trial.condition for trial in trials}
        participant = Participant(
            study=study,
            external_id=worker,
            condition_id=condition_ids[seen.pop()] if len(seen) == 1 else None,
            status=Participant.Status.COMPLETED,
            joined_at=None,
        )
        people.append(participant)
        for number, source in enumerate(trials, 1):
            place = f"{source.condition}, {source.task.instr_id}"  # reports and exports show it, so it names nobody
            with naming(f"{place}, worker {worker}"):
                stimulus_id = stimuli[source.condition, source.task.instr_id]
                row = Trial(participant=participant, stimulus_id=stimulus_id, number=number)
                logs.append((row, _rescore(row, source)))
            if changed := [
                f"{metric} {getattr(row, metric):.4g} (published {value:.4g})"
                for metric, value in source.published.items()
                if abs(getattr(row, metric) - value) > TOLERANCE
            ]:
                differences.append(f"{place}: its path gives {', '.join(changed)}")
    create_in_turns(Participant, people)
    create_in_turns(Trial, (row for row, _ in logs))
    import_events((event._replace(trial_id=row.id, t=None), None) for row, events in logs for event in events)
    return differences


def _condition(name: str, trials: list[ReleasedTrial]) -> dict[str, Any]:
    shown = [trial for trial in trials if trial.highlights]
    return {
        "name": name,
        "highlights": next(iter(shown[0].task.highlights)) if shown else NO_HIGHLIGHTS,
        "max_highlights": max([3, *(len(trial.highlights) for trial in shown)]),
        "suggestions": any(span.suggestions for trial in shown for span in trial.highlights),
    }


def _rescore(trial: Trial, source: ReleasedTrial) -> list[EventRow]:
    """Fills in the trial, and gives its events."""
    stage = stage_of(trial.stimulus_id)
    assert isinstance(stage, FollowStage)
    progress = stage.progress({})
    try:
        events = [
            take(0, stage, progress, stage.events.validate_python({"seq": seq, "t": 0} | event))
            for seq, event in enumerate(_events(stage, source))
        ]
    except Refused as error:
        raise InputError(str(error)) from None
    progress.phase, progress.ratings = "done", source.ratings
    for name, value in answer_fields(stage, progress, events).items():
        setattr(trial, name, value)
    trial.progress, trial.checks, trial.seconds, trial.finished = vars(progress), source.checks, None, True
    return events


def _events(stage: FollowStage, source: ReleasedTrial) -> Iterator[dict[str, Any]]:
    if not source.path or source.path[0] != stage.task.path[0]:
        raise InputError("the walk does not begin at the route's start")
    for viewpoint in stage.scene.walk(source.path)[1:]:
        yield {"kind": "move", "to": viewpoint}
    # The file does not tell an untouched highlight from one whose original was chosen, so neither is an event.
    for number, (span, words) in enumerate(zip(stage.highlights, source.choices, strict=False)):
        if words is None:
            yield {"kind": "choose", "highlight": number, "choice": "none"}
        elif words in span.suggestions:
            yield {"kind": "choose", "highlight": number, "choice": span.suggestions.index(words)}
        elif words != span.text(stage.task.instruction):
            raise InputError(f"the correction {words!r} is not among the highlight's top three suggestions")
    yield {"kind": "stop"}
    if source.ratings.keys() == {question.id for question in stage.questions}:
        yield {"kind": "rate", "answers": source.ratings}
