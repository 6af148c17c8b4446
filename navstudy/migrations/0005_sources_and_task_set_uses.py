import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("navstudy", "0004_goal_check_verdict"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="TaskSetUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(max_length=120)),
                ("spans", models.JSONField(default=list)),
                ("threshold", models.FloatField()),
                ("version", models.CharField(blank=True, max_length=200)),
                ("evidence", models.CharField(blank=True, max_length=100)),
                ("error", models.TextField(blank=True)),
                ("model", models.JSONField(default=dict)),
                ("reasons", models.JSONField(null=True)),
                ("reasons_reviewed", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="task",
            name="object_id",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="task",
            name="tags",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="taskset",
            name="name",
            field=models.CharField(max_length=100),
        ),
        migrations.AddConstraint(
            model_name="taskset",
            constraint=models.UniqueConstraint(fields=("owner", "name"), name="one_set_of_each_name_for_an_owner"),
        ),
        migrations.AddConstraint(
            model_name="taskset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner", None)), fields=("name",), name="one_common_set_of_each_name"
            ),
        ),
        migrations.AddField(
            model_name="tasksetuse",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="task_set_uses", to="navstudy.study"
            ),
        ),
        migrations.AddField(
            model_name="tasksetuse",
            name="task_set",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uses", to="navstudy.taskset"
            ),
        ),
        migrations.AddField(
            model_name="verdict",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="verdicts", to="navstudy.task"
            ),
        ),
        migrations.AddConstraint(
            model_name="tasksetuse",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_set_for_each_name_in_a_study"),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(fields=("task", "source"), name="one_verdict_from_each_source"),
        ),
    ]
