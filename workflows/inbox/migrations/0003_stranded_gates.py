import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0002_schedule_notices"),
        ("tenancy", "0002_revoke_inactive_members"),
        ("workflows", "0004_reassignments"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="kind",
            field=models.CharField(
                choices=[
                    ("RUN_FAILED", "Run failed"),
                    ("UNDO_FAILED", "Undo failed"),
                    ("TRIGGER_SKIPPED", "Trigger skipped"),
                    ("SCHEDULE_INVALID", "Schedule invalid"),
                    ("QUOTA_WARNED", "Quota warning"),
                    ("NO_ASSIGNEE", "Nobody can answer"),
                    ("APPROVAL_FAILED", "Approval failed"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="StrandedGate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenancy.tenant",
                        verbose_name="tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "wait",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="workflows.wait"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
    ]
