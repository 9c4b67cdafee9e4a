"""Cancelling a run in the admin."""

import pytest

from agent_platform.tenancy.models import User
from tests.support.dsl import boom, gate, note, workflow
from tests.support.runs import notes, work


@pytest.mark.parametrize(
    ("form", "status", "left"), [({"compensate": "on"}, "COMPENSATED", []), ({}, "CANCELLED", ["row"])]
)
def test_a_failed_run_is_cancelled_with_or_without_its_undos(runs, client, owner, form, status, left):
    owner.is_staff = True
    owner.save()
    client.force_login(owner)
    run = runs.run(workflow(note("row", compensation={"builtin": True}), boom("fail")))
    page = f"/admin/workflows/execution/{run.id}/"
    assert page + "cancel/" in client.get(page + "change/").text

    client.post(page + "cancel/", form)
    work()

    assert (run.status, notes()) == (status, left)
    assert page + "cancel/" not in client.get(page + "change/").text


def test_someone_who_saw_a_run_only_while_it_waited_is_led_to_the_list(runs, client, tenant):
    permissions = ["agent:workflow:cancel"]
    client.force_login(
        User.objects.create_user("other", tenant=tenant, is_staff=True, permissions=permissions)
    )
    run = runs.run(workflow(gate("ask")))

    reply = client.post(f"/admin/workflows/execution/{run.id}/cancel/")

    assert (reply.url, run.status) == ("/admin/workflows/execution/", "CANCELLED")
