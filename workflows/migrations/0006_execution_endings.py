"""Mark the undone runs that have left a change in place, and the rejected ones that nobody answered."""

import re
from typing import Any

from django.db import migrations, models


def mark_partly_undone(apps: Any, _editor: Any) -> None:
    executions = apps.get_model("workflows", "Execution")._base_manager
    steps = apps.get_model("workflows", "Step")._base_manager
    for execution_id in list(executions.filter(status="COMPENSATED").values_list("pk", flat=True)):
        successes = steps.filter(execution_id=execution_id, kind="step", status="SUCCESS")
        undos = set(successes.filter(path__endswith="#undo").values_list("path", flat=True))
        writes = successes.filter(wrote=True).exclude(path__endswith="#undo").values_list("path", flat=True)
        if any(undos.isdisjoint(_undos_for(path)) for path in writes):
            executions.filter(pk=execution_id).update(partly_undone=True)


def mark_timed_out(apps: Any, _editor: Any) -> None:
    executions = apps.get_model("workflows", "Execution")._base_manager
    answers = apps.get_model("workflows", "Step")._base_manager.filter(kind="answer").order_by("seq")
    for execution_id in list(executions.filter(status="REJECTED").values_list("pk", flat=True)):
        last = answers.filter(execution_id=execution_id).values_list("detail", flat=True).last()
        if last and last["answer"].get("timeout"):
            executions.filter(pk=execution_id).update(timed_out=True)


def _undos_for(path: str) -> list[str]:
    """Return the paths of a step's own undo, and of those of the blocks around it."""
    blocks = [path[: end.start()] for end in re.finditer(r"(\[[0-9]+\]#?)?/", path)]
    return [f"{each}#undo" for each in (path, *blocks)]


class Migration(migrations.Migration):
    dependencies = [("workflows", "0005_definition_request_key")]

    operations = [
        migrations.AddField(
            model_name="execution",
            name="partly_undone",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="execution",
            name="timed_out",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.RunPython(mark_partly_undone, migrations.RunPython.noop),
        migrations.RunPython(mark_timed_out, migrations.RunPython.noop),
    ]
