from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0001_initial"),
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
                ],
                max_length=20,
            ),
        ),
    ]
