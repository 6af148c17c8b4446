"""Each task's one detection becomes its verdict from the source "detector", and studies hold their sets by key."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    Study, Task, TaskSet, TaskSetUse, Verdict = (
        apps.get_model("navstudy", name) for name in ("Study", "Task", "TaskSet", "TaskSetUse", "Verdict")
    )
    verdicts = (
        Verdict(
            task=task,
            source="detector",
            **{key: task.detection[key] for key in ("spans", "threshold", "version", "evidence")},
            error=task.detection["error"] or "",
            reasons=task.reasons,
            reasons_reviewed=task.reasons_reviewed,
        )
        for task in Task.objects.filter(detection__isnull=False).iterator()
    )
    Verdict.objects.bulk_create(verdicts, batch_size=500)
    for study in Study.objects.filter(earlier_design_of=None):
        config = study.stored_config
        used = {condition.get("tasks") or config["tasks"] for condition in config["conditions"]}
        used |= {config.get("practice"), config.get("check_tasks")}
        for task_set in TaskSet.objects.filter(name__in=used - {None}):
            TaskSetUse.objects.create(study=study, task_set=task_set, name=task_set.name)


class Migration(migrations.Migration):
    dependencies = [("navstudy", "0005_sources_and_task_set_uses")]

    operations = [migrations.RunPython(fill)]
