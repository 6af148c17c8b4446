from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("navstudy", "0006_fill_sources_and_uses")]

    operations = [
        migrations.RemoveField(
            model_name="task",
            name="detection",
        ),
        migrations.RemoveField(
            model_name="task",
            name="reasons",
        ),
        migrations.RemoveField(
            model_name="task",
            name="reasons_reviewed",
        ),
    ]
