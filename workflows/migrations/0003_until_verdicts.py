"""Record what each stored loop's `until` decided.

A journal is read by running its loops again. Conditions compare by another rule from here on, so a loop
could otherwise end before items that it has run, or fail after it has succeeded.
"""

import re
from typing import Any

from django.db import migrations
from django.db.models import Q


def record_verdicts(apps: Any, _editor: Any) -> None:
    executions = apps.get_model("workflows", "Execution")._base_manager
    steps = apps.get_model("workflows", "Step")._base_manager
    with_until = Q(definition__dsl__contains='"until"') | Q(bundle__workflows__contains='"until"')
    for execution_id in list(executions.filter(with_until).values_list("pk", flat=True)):
        journal = steps.filter(execution_id=execution_id, kind="step")
        loops = journal.filter(node_type="iteration")
        verdicts = _items_that_were_followed(journal.values_list("path", flat=True))
        for end in loops.filter(status="SUCCESS"):
            if end.path in verdicts:
                verdicts[end.path].append(end.writes[f"{end.node_id}_ended"] == "until")
        for opening in loops.filter(status="RUNNING"):
            if verdicts.get(opening.path):
                opening.detail = {**(opening.detail or {}), "verdicts": verdicts[opening.path]}
                opening.save(update_fields=["detail"])


def _items_that_were_followed(paths: Any) -> dict[str, list[bool]]:
    """Return a False for each item after which another item, or the pause before it, has begun."""
    counts: dict[str, int] = {}
    for path in paths:
        for item in re.finditer(r"\[(\d+)\](#?)/", path):
            loop = path[: item.start()]
            counts[loop] = max(counts.get(loop, 0), int(item[1]) + len(item[2]))
    return {loop: [False] * count for loop, count in counts.items()}


class Migration(migrations.Migration):
    dependencies = [("workflows", "0002_webhook_secrets")]

    operations = [migrations.RunPython(record_verdicts, migrations.RunPython.noop)]
