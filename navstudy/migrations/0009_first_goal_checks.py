from typing import Any

from django.db import migrations


def add_first_checks(apps: Any, schema_editor: Any) -> None:
    trials = apps.get_model("navstudy", "Trial").objects.filter(progress__has_key="reached")
    for trial in trials.only("progress").iterator(500):
        first = trial.events.filter(kind="check").order_by("seq").first() if trial.progress["checks"] else None
        trial.progress["first_reached"] = first and first.data["reached"]
        trial.save(update_fields=["progress"])


class Migration(migrations.Migration):
    dependencies = [("navstudy", "0008_plans_and_first_checks")]
    operations = [migrations.RunPython(add_first_checks)]
