from typing import Any

from django.db import migrations, models


def name_notices(apps: Any, _editor: Any) -> None:
    definitions = apps.get_model("workflows", "Definition")._base_manager
    processes = apps.get_model("approvals", "Process")._base_manager
    for notice in apps.get_model("inbox", "Notice")._base_manager.filter(count__gt=0):
        if notice.kind == "APPROVAL_FAILED":
            versions = processes.filter(tenant_id=notice.tenant_id, key=notice.workflow_code)
        else:
            versions = definitions.filter(tenant_id=notice.tenant_id, code=notice.workflow_code)
        notice.name = versions.order_by("-version").values_list("name", flat=True).first() or ""
        notice.save(update_fields=["name"])


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0003_stranded_gates"),
        ("workflows", "0006_execution_endings"),
    ]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="comment",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="notice",
            name="name",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="notice",
            name="row_url",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="notice",
            name="subject",
            field=models.CharField(blank=True, max_length=63),
        ),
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
                    ("REJECTED", "Rejected"),
                    ("TIMED_OUT", "Timed out"),
                    ("CANCELLED", "Cancelled"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddConstraint(
            model_name="notice",
            constraint=models.UniqueConstraint(
                fields=("user", "workflow_code", "kind", "subject"), name="inbox_notice_folding"
            ),
        ),
        # Only now, as MySQL needs one of the two for the foreign key to the user.
        migrations.RemoveConstraint(
            model_name="notice",
            name="inbox_notice_folded",
        ),
        migrations.RunPython(name_notices, migrations.RunPython.noop),
    ]
