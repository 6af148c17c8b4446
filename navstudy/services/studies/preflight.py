"""What must be true of a study's tasks before anyone is paid to walk them."""

from collections.abc import Iterator

from django.conf import settings

from navstudy.kinds import kind_of
from navstudy.kinds.base import Material
from navstudy.models import Scene, Study, Task
from navstudy.models.config import StudyConfig
from navstudy.models.sections import label_of
from navstudy.services.languages.catalogues import language_problems
from navstudy.services.studies.analysis_plans import plan_faults
from navstudy.services.tasks.sources import with_verdicts
from navstudy.statistics.tables import counted


def study_tasks(study: Study) -> dict[str, list[Task]]:
    """The tasks of each set that the study names, with their verdicts; none for a set that has been deleted."""
    sets = {name: with_verdicts(found.tasks.all(), current_only=True) for name, found in study.task_sets.items()}
    return {name: sets.get(name, []) for name in study.config.task_set_names}


def material_of(config: StudyConfig, sets: dict[str, list[Task]]) -> Material:
    practice, checks = (sets[name] if name else [] for name in (config.practice, config.check_tasks))
    return Material([sets[config.source(condition)] for condition in config.conditions], practice, checks)


def launch_problems(study: Study) -> list[str]:
    config, sets = study.config, study_tasks(study)
    if unknown := [name for name, tasks in sets.items() if not tasks]:
        return [f"task set {name} has been deleted or is empty; choose another under Design" for name in unknown]
    scene_ids = {task.scene_id for tasks in sets.values() for task in tasks}
    problems = list(_image_problems(scene_ids))
    problems += _route_problems(config, sets)
    problems += kind_of(config).problems(config, material_of(config, sets))
    count = len(config.conditions)
    problems += quota_problems(config) + language_problems(config.language)
    problems += [cause for _, cause in plan_faults(config)]
    if config.design == "within" and config.routes_per_participant < count:
        problems.append(f"to see all {count} conditions, each participant needs at least {count} routes")
    return list(dict.fromkeys(problems))


def quota_problems(config: StudyConfig) -> list[str]:
    count, quota = len(config.conditions), config.quota or 0
    even = quota + count - quota % count
    return [f"a quota of {quota} cannot be shared evenly among {count} conditions; use {even}"] if quota % count else []


def _image_problems(scene_ids: set[int]) -> Iterator[str]:
    scenes = Scene.objects.filter(id__in=scene_ids).order_by("name")
    for name, panoramas, scale_known in scenes.values_list("name", "panoramas", "scale_known"):
        if not scale_known:
            yield f"the scale of scene {name} is unknown, and success is measured in metres; type one distance in it"
        lost = [at for at, (folder, _) in panoramas.items() if not (settings.PANORAMA_ROOT / folder).is_dir()]
        if not panoramas:
            yield f"scene {name} has no panoramas; import its images"
        elif lost:
            yield f"the panorama of viewpoint {lost[0]} in scene {name} is missing; import the scene again"


def _route_problems(config: StudyConfig, sets: dict[str, list[Task]]) -> Iterator[str]:
    sources = list(dict.fromkeys(map(config.source, config.conditions)))
    routes = {task.route: task for name in sources for task in sets[name]}
    for name in sources:
        if absent := routes.keys() - {task.route for task in sets[name]}:
            yield f"task set {name} has no instruction for the route of {routes[min(absent)].instr_id}"
    if config.routes_per_participant > len(routes):
        yield (
            f"“{label_of(StudyConfig, ['routes_per_participant'])}” is {config.routes_per_participant}, but the tasks "
            f"have {counted(len(routes), 'distinct route')} and nobody may see one twice"
        )
    for name in filter(None, [config.practice, config.check_tasks]):
        if shared := [task for task in sets[name] if task.route in routes]:
            yield f"task {shared[0].instr_id} of {name} has a route that the study uses elsewhere"
        routes |= {task.route: task for task in sets[name]}
