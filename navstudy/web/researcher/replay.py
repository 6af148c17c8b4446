from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from navstudy.kinds import kind_of
from navstudy.kinds.stage import Stage
from navstudy.models import Event, Study, Trial
from navstudy.services.scenes.store import viewer_scene
from navstudy.services.trials.staging import stage_of
from navstudy.web.researcher.access import study_view
from navstudy.web.researcher.floor_map import floor_map

UNTIMED_STEP_MS = 1200  # the pace for an imported trial, which has no times
MOST_SNAPSHOTS = 1000


@study_view
def replay(request: HttpRequest, study: Study, pseudonym: str, number: str) -> HttpResponse:
    trials = Trial.objects.filter(participant__study=study, participant__pseudonym=pseudonym)
    trial = get_object_or_404(trials.select_related("participant"), number=int(number))
    stage, events = stage_of(trial.stimulus_id), list(trial.events.all())
    log = [
        {"kind": event.kind, "t": (event.seq + 1) * UNTIMED_STEP_MS if event.t is None else event.t, **event.data}
        | ({"to": stage.scene.index[event.data["to"]]} if event.kind == "move" else {})
        for event in events
    ]
    walked = [stage.task.path[0], *(event.data["to"] for event in events if event.kind == "move")]
    guided = kind_of(study.config).shows_route
    context = {
        "study": study,
        "trial": trial,
        "stage": stage,
        "untimed": any(event.t is None for event in events),
        "map": floor_map(stage.scene, stage.task.path, () if guided else walked),
        "data": {
            "scene": viewer_scene(stage.scene_id),
            **({"work": _work(stage, events)} if guided else stage.told(stage.progress({}))),
            "start": stage.start,
            "heading": stage.heading,
            "events": log,
        },
    }
    return render(request, "researcher/replay.html", context)


def _work(stage: Stage, events: list[Event]) -> list[tuple[int, str]]:
    """The answer as it stood, each time that it changed. A long log is thinned, but never loses its end."""
    progress, every = stage.progress({}), len(events) // MOST_SNAPSHOTS + 1
    work = [(0, stage.outcome(vars(progress)))]
    for event in events:
        stage.apply(progress, stage.from_log(event.seq, event.t or 0, event.kind, event.data))
        if (len(events) - progress.seq) % every == 0 and (answer := stage.outcome(vars(progress))) != work[-1][1]:
            work.append((progress.t, answer))
    return work
