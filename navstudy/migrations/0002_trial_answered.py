from django.apps.registry import Apps
from django.db import migrations, models


def fill(apps: Apps, schema_editor: object) -> None:
    """Until now every trial was a walk, which is answered when it is scored and passes when it succeeds."""
    scored = apps.get_model("navstudy", "Trial").objects.filter(success__isnull=False)
    scored.update(answered=True, passed=models.F("success"))


class Migration(migrations.Migration):
    dependencies = [("navstudy", "0001_initial")]

    operations = [
        migrations.AddField("trial", "answered", models.BooleanField(default=False)),
        migrations.AddField("trial", "passed", models.BooleanField(null=True)),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
