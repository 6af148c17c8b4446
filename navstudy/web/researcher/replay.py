from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from navstudy.models import Study, Trial
from navstudy.services.scenes.store import viewer_scene
from navstudy.services.trials.staging import stage_of
from navstudy.web.researcher.access import study_view
from navstudy.web.researcher.floor_map import floor_map

UNTIMED_STEP_MS = 1200  # the pace for an imported trial, which has no times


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
    context = {
        "study": study,
        "trial": trial,
        "stage": stage,
        "untimed": any(event.t is None for event in events),
        "map": floor_map(stage.scene, stage.task.path, walked),
        "data": {
            "scene": viewer_scene(stage.scene_id),
            **stage.told(stage.progress({})),
            "start": stage.start,
            "heading": stage.heading,
            "events": log,
        },
    }
    return render(request, "researcher/replay.html", context)
