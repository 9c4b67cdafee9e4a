"""Give stored approvals their form, table and columns, and the tasks of waiting steps their index."""

import json
from typing import Any

from django.db import migrations
from django.db.models import Min, Q


def trace_rows(apps: Any, _editor: Any) -> None:
    forms = apps.get_model("records", "Form")._base_manager
    instances = apps.get_model("approvals", "Instance")._base_manager
    for process in apps.get_model("approvals", "Process")._base_manager.exclude(form_code=""):
        for form in forms.filter(tenant=process.tenant_id, key=process.form_code.lower()):
            # A decided approval that is older than the form was for another form with that code.
            its_own = Q(create_time__gte=form.create_time) | Q(status="RUNNING")
            columns = {field["field"]: field["column"] for field in json.loads(form.published or "[]")}
            instances.filter(its_own, process=process, data_id__isnull=False).update(
                form=form.pk, table=form.table_id, columns=columns
            )


def number_tasks(apps: Any, _editor: Any) -> None:
    tasks = apps.get_model("approvals", "Task")._base_manager
    waiting = tasks.filter(status="OPEN").values_list("instance", "instance__step")
    for instance_id, step, asked in list(waiting.annotate(Min("create_time"))):
        # A step's tasks all close before the next step's are made.
        tasks.filter(Q(end_time=None) | Q(end_time__gt=asked), instance=instance_id).update(step=step)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0003_followed_rows")]

    operations = [
        migrations.RunPython(trace_rows, migrations.RunPython.noop),
        migrations.RunPython(number_tasks, migrations.RunPython.noop),
    ]
