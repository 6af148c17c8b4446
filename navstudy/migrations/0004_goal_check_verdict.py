from typing import Any

from django.db import migrations


def add_verdicts(apps: Any, schema_editor: Any) -> None:
    """A goal check's answer stands until the next move."""
    trials = apps.get_model("navstudy", "Trial").objects.filter(progress__has_key="reached")
    for trial in trials.only("progress").iterator(500):
        reached = trial.progress["reached"]
        steps = trial.events.filter(kind__in=["check", "move"]).order_by("-seq").values_list("kind", flat=True)
        trial.progress["verdict"] = reached if reached is not None and steps.first() == "check" else None
        trial.save(update_fields=["progress"])


class Migration(migrations.Migration):
    dependencies = [("navstudy", "0003_cancel_jobs_and_keep_dry_runs")]
    operations = [migrations.RunPython(add_verdicts)]
