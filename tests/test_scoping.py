"""Rows are reached through their tenant. The few places that aren't are listed here, each with its reason."""

import re
from pathlib import Path

from django.apps import apps

from agent_platform.tenancy.scoping import Rows

ROOT = Path(__file__).parent.parent
UNSCOPED = re.compile(r"\bacross_tenants\(|\._unscoped\.|\._(default|base)_manager\b|\bUser\.objects\b")

ALLOWED = {
    "agent_platform/backups/keys.py": "counts the secrets that no key opens, for all",
    "agent_platform/llm/usage_log.py": "finds the requests whose process died, for all",
    "agent_platform/llm/metrics.py": "counts the model calls of all, for the operator",
    "agent_platform/llm/quotas.py": "adds, by id, to the tallies that it has found for one tenant",
    "agent_platform/tenancy/admin.py": "superusers manage every tenant's members",
    "agent_platform/tenancy/admission.py": "finds out which tenant a user is in",
    "agent_platform/tenancy/models.py": "deletes, by their members' ids, the tokens of the deactivated",
    "agent_platform/tenancy/scoping.py": "is the entry point",
    "agent_platform/tenancy/time_zones.py": "stores, by their id, the zone of the member who is logged in",
    "agent_platform/tenancy/tokens.py": "finds a user by a token",
    "tools/approvals/tasks.py": "finds the approvals whose approvers are gone, for all",
    "tools/knowledge/tasks.py": "finds the documents that wait to be read or embedded, for all",
    "workflows/inbox/notices.py": "clears away the dismissed notices, for all",
    "workflows/inbox/outbox.py": "finds whose mail is due for all",
    "workflows/inbox/stranded_gates.py": "finds the gates that nobody can answer, for all",
    "workflows/executions/reassignment.py": "a subquery, tied to the tenant of each wait",
    "workflows/executions/watching.py": "subqueries, tied to a tenant's own runs",
    "workflows/triggers/due.py": "finds the triggers that are due, for all",
    "workflows/triggers/webhook/addresses.py": "finds a webhook by its path",
    "workflows/engine/tickets.py": "finds the keys to review for all, and locks their runs by id",
    "workflows/engine/overlap.py": "finds the schedules that have queued firings, for all",
    "workflows/engine/leases.py": "a nudge names only the execution",
    "workflows/engine/lifecycle.py": "locks, by id, the runs that its caller has chosen to delete",
    "workflows/engine/run_queue.py": "finds the runs that are due, for all",
    "workflows/engine/sweep.py": "finds what is due for all",
    "workflows/engine/restores.py": "marks the runs of a restored backup, for all",
    "workflows/triggers/restores.py": "marks the triggers of a restored backup, for all",
    "workflows/metrics.py": "counts the runs and waits of all, for the operator",
    "workflows/receivers.py": "erases, by its id, the prompts of a run that has been deleted",
    "workflows/executions/retention.py": "clears away what is old for all",
    "workflows/models/executions.py": "the steps of an execution that is already in hand",
}


def unscoped_in(root):
    packages = {config.name.partition(".")[0] for config in apps.get_app_configs()} - {"tests"}
    files = (path for package in packages for path in (root / package).rglob("*.py"))
    # A migration always works on every tenant's rows.
    found = (path for path in files if path.parent.name != "migrations" and UNSCOPED.search(path.read_text()))
    return {path.relative_to(root).as_posix() for path in found}


def test_unscoped_reads_are_where_they_are_known_to_be():
    assert unscoped_in(ROOT) == ALLOWED.keys()


def test_a_new_unscoped_read_would_be_noticed(tmp_path):
    (tmp_path / "workflows").mkdir()
    (tmp_path / "workflows" / "leak.py").write_text("Execution.rows.across_tenants()")

    assert unscoped_in(tmp_path) == {"workflows/leak.py"}


def test_every_model_is_scoped_but_those_that_no_tenant_owns():
    ours = [model for model in apps.get_models() if not model.__module__.startswith("django.")]

    assert [model.__name__ for model in ours if not isinstance(getattr(model, "rows", None), Rows)] == [
        "Tenant",
        "LoginAttempt",
        "Submission",
        "ArchivedLogEntry",
        "Process",
        "KeyLock",
    ]
