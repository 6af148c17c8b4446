"""Adds the ledger, and fills it from the payments, approvals and credits that are already recorded."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models
from django.utils.crypto import salted_hmac

import navstudy.models.participants

ACTIONS = {"sent": "bonus_sent", "paid": "bonus_paid", "exported": "bonus_handed_over"}


def fill_ledger(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":  # which alters no table while checks on it are pending
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    entries = []

    def enter(person: Any, action: str, at: Any, **fields: Any) -> None:
        entries.append({"study_id": person.study_id, "participant": person, "action": action, "at": at} | fields)

    def payee_of(person: Any) -> str:
        return salted_hmac(f"payee {person.study_id}", person.external_id, algorithm="sha256").hexdigest()

    for payment in apps.get_model("navstudy", "Payment").objects.select_related("study"):
        payment.currency = payment.study.stored_config.get("recruitment", {}).get("currency", "USD")
        payment.save()
        note = f"Payment {payment.remote_id}" if payment.remote_id else f"CSV {payment.id}"
        for bonus in payment.bonuses.select_related("participant"):
            bonus.study_id, bonus.payee = payment.study_id, payee_of(bonus.participant)
            bonus.paid = payment.status == "paid"
            bonus.save()
            if action := ACTIONS.get(payment.status):
                money = {"cents": bonus.cents, "currency": payment.currency}
                enter(bonus.participant, action, payment.changed_at, payee=bonus.payee, note=note, **money)
    approvals = apps.get_model("navstudy", "Decision").objects.filter(action="Approved on Prolific")
    for decision in approvals.select_related("participant"):
        person = decision.participant
        enter(person, "approval_sent", decision.at, payee=payee_of(person), user_id=decision.user_id)
    for person in apps.get_model("navstudy", "Participant").objects.filter(platform_status="CREDITED"):
        enter(person, "credited", person.finished_at or django.utils.timezone.now())
    ledger = apps.get_model("navstudy", "LedgerEntry")
    ledger.objects.bulk_create(ledger(**fields) for fields in sorted(entries, key=lambda fields: fields["at"]))


class Migration(migrations.Migration):
    dependencies = [
        ("navstudy", "0010_reviews"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("payee", models.CharField(blank=True, max_length=64)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("approval_sent", "Approval sent"),
                            ("approved", "Reward approved"),
                            ("rejected", "Rejected"),
                            ("return_requested", "Asked to return"),
                            ("bonus_sent", "Bonus sent"),
                            ("bonus_paid", "Bonus paid"),
                            ("bonus_not_paid", "Bonus not paid"),
                            ("bonus_handed_over", "Bonus handed over as CSV"),
                            ("credited", "SONA credit granted"),
                            ("erased", "Data erased"),
                        ],
                        max_length=20,
                    ),
                ),
                ("cents", models.PositiveIntegerField(null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("note", models.CharField(blank=True, max_length=200)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ProlificStudy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("busy_until", models.DateTimeField(null=True)),
                ("workspace", models.CharField(blank=True, max_length=64)),
                ("project", models.CharField(blank=True, max_length=64)),
                ("options", models.JSONField(default=dict)),
                ("listing", models.JSONField(null=True)),
                ("marker", models.CharField(default=navstudy.models.participants.new_code, max_length=12)),
                ("asked_project", models.CharField(blank=True, max_length=64)),
                ("asked_at", models.DateTimeField(null=True)),
                ("made_id", models.CharField(blank=True, max_length=64)),
                ("seen_id", models.CharField(blank=True, max_length=64)),
                ("status", models.CharField(blank=True, max_length=50)),
                ("places", models.PositiveIntegerField(default=0)),
                ("reward", models.PositiveIntegerField(null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("strays", models.JSONField(default=list)),
                ("checked_at", models.DateTimeField(null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.AlterModelOptions(
            name="bonus",
            options={"ordering": ["id"]},
        ),
        migrations.AddField(
            model_name="bonus",
            name="paid",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="bonus",
            name="payee",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="bonus",
            name="purpose",
            field=models.CharField(choices=[("bonus", "Bonus"), ("reward", "Reward")], default="bonus", max_length=10),
        ),
        migrations.AddField(
            model_name="bonus",
            name="study",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="bonuses", to="navstudy.study"
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="currency",
            field=models.CharField(default="", max_length=3),
        ),
        migrations.AlterField(
            model_name="bonus",
            name="participant",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="bonuses",
                to="navstudy.participant",
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="status",
            field=models.CharField(
                choices=[
                    ("prepared", "Awaiting your confirmation"),
                    ("sent", "Outcome unknown"),
                    ("accepted", "Being paid"),
                    ("paid", "Paid"),
                    ("exported", "Handed over as CSV"),
                ],
                default="prepared",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="participant",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="ledger",
                to="navstudy.participant",
            ),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="ledger", to="navstudy.study"
            ),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="user",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="prolificstudy",
            name="study",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="navstudy.study"
            ),
        ),
        migrations.RunPython(fill_ledger),
        migrations.AlterField(model_name="bonus", name="payee", field=models.CharField(max_length=64)),
        migrations.AlterField(
            model_name="bonus",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="bonuses", to="navstudy.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="bonus",
            constraint=models.UniqueConstraint(fields=("study", "payee", "purpose"), name="one_bonus_for_each_person"),
        ),
    ]
