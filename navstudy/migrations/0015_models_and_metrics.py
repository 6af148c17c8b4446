import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("navstudy", "0014_export_jobs"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("annotate", "Running the detector"),
                    ("explain", "Wording reasons"),
                    ("generate", "Writing and ranking instructions"),
                    ("predict", "Running the simulated listeners"),
                    ("run_model", "Running a model"),
                    ("try_model", "Trying the model"),
                    ("launch", "Launching"),
                    ("dry_run", "Simulating participants"),
                    ("scene", "Working on a scene"),
                    ("export", "Exporting"),
                    ("grant_credit", "Granting SONA credit"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="RegisteredModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("endpoint", "Endpoint"),
                            ("detector", "Detector checkpoint"),
                            ("speaker", "Speaker checkpoint"),
                            ("listener", "Listeners checkpoint"),
                        ],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("url", models.CharField(blank=True, max_length=500)),
                ("served_as", models.CharField(blank=True, max_length=200)),
                ("sealed_key", models.TextField(blank=True)),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                ("picture_size", models.PositiveSmallIntegerField(default=512)),
                ("parameters", models.JSONField(default=dict)),
                ("prompts", models.JSONField(default=dict)),
                ("weights", models.BinaryField(default=b"")),
                ("allowed_scenes", models.ManyToManyField(related_name="+", to="navstudy.scene")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Metric",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=120)),
                ("scores", models.JSONField()),
                ("model", models.JSONField(default=dict)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="metrics", to="navstudy.study"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("study", "name"), name="one_metric_of_each_name")],
            },
        ),
    ]
