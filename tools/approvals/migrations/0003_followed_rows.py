import django.db.models.deletion
from django.db import migrations, models

import agent_platform.db.fields


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0002_reassigned_tasks"),
        ("records", "0002_forms"),
    ]

    operations = [
        migrations.AddField(
            model_name="instance",
            name="columns",
            field=agent_platform.db.fields.JSONTextField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="instance",
            name="form",
            field=models.ForeignKey(
                db_constraint=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="records.form",
            ),
        ),
        migrations.AddField(
            model_name="instance",
            name="restarted",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="instance",
            name="table",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="records.table",
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="step",
            field=models.PositiveSmallIntegerField(editable=False, null=True),
        ),
    ]
