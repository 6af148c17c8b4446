"""Conditions that would show people the very same thing. That is nearly always a slip, but an A/A test means it."""

from collections import defaultdict

from navstudy.models import Study, Task


def identical_conditions(study: Study) -> list[list[str]]:
    """The names in each group of conditions with the same settings and the same instructions, from whichever sets."""
    config = study.config
    by_settings = defaultdict(list)
    for condition in config.conditions:
        by_settings[condition.model_dump_json(exclude={"name", "tasks"})].append(condition)
    groups = defaultdict(list)
    for settings, conditions in by_settings.items():
        sources = set(map(config.source, conditions))
        contents = {source: _content(study, source) if len(sources) > 1 else None for source in sources}
        for condition in conditions:
            groups[settings, contents[config.source(condition)]].append(condition.name)
    return [names for names in groups.values() if len(names) > 1]


def _content(study: Study, source: str) -> frozenset[str]:
    tasks = Task.objects.filter(task_set=study.task_sets.get(source))
    return frozenset(map(repr, tasks.values_list("scene", "path", "heading", "instruction", "gold")))
