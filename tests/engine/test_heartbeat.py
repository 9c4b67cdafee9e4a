"""The renewal of leases. test_row_locks.py has what happens at a locked row."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.dsl import note, workflow
from workflows.engine import heartbeat, leases
from workflows.engine.driver import drive
from workflows.models import Execution


@pytest.fixture
def hold(runs):
    """A function that returns the hold on a new run, whose lease was last renewed so many seconds ago."""
    runs.publish(workflow(note("row")))

    def hold(age):
        held = heartbeat.Hold(leases.claim(runs.start("job").id), bool)
        held.renewed_at -= age
        return held

    return hold


def lease_ends():
    return list(Execution.rows.across_tenants().order_by("pk").values_list("lease_until", flat=True))


def test_one_statement_renews_the_leases_that_are_due_or_nearly_but_not_one_that_is_lost(hold):
    holds = [hold(11), hold(11), hold(6), hold(0), lost := hold(11)]
    Execution.rows.across_tenants().filter(pk=lost.execution.pk).update(lease=99)
    before = lease_ends()

    with CaptureQueriesContext(connection) as queries:
        heartbeat.renew_due(holds)

    assert [new > old for old, new in zip(before, lease_ends(), strict=True)] == [True] * 3 + [False] * 2
    assert sum(query["sql"].startswith("UPDATE") for query in queries) == 1


def test_a_worker_that_could_not_renew_a_lease_does_not_take_the_run_from_its_own_driver(
    hold, later, monkeypatch
):
    monkeypatch.setattr(heartbeat, "renew_due", lambda holds: None)
    late = hold(31)
    later(seconds=31, and_work=False)

    with heartbeat.beating(late):
        assert not drive(late.execution.pk)
    assert drive(late.execution.pk)
