from django.db import migrations, models

import agent_platform.db.fields


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="task",
            name="reassigned_by",
            field=models.CharField(blank=True, editable=False, max_length=150),
        ),
        migrations.AddField(
            model_name="task",
            name="reassigned_to",
            field=agent_platform.db.fields.JSONTextField(default=list, editable=False),
        ),
        migrations.AlterField(
            model_name="task",
            name="status",
            field=models.CharField(
                choices=[
                    ("OPEN", "Open"),
                    ("APPROVED", "Approved"),
                    ("REJECTED", "Rejected"),
                    ("CANCELLED", "Closed undecided"),
                    ("REASSIGNED", "Reassigned"),
                ],
                db_index=True,
                default="OPEN",
                max_length=12,
                verbose_name="status",
            ),
        ),
    ]
