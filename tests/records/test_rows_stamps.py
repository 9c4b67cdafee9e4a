"""Who added a row, and when it was added and last changed."""

import csv
from datetime import UTC, datetime

import pytest

from agent_platform import clock
from tests.sandbox.conftest import SANDBOX, Tried, events_of
from tests.support import dsl
from tests.support.runs import work
from workflows.models import Execution

ADDED, CHANGED = "2027-01-31T10:00:00Z", "2027-02-01T08:30:00Z"


@pytest.fixture
def stamps(use, make_form, owner, monkeypatch):
    """Adds row 1, changes it the next day, and gives its stamps."""
    make_form()
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: datetime.fromisoformat(ADDED))
        use("form_data_create", code="orders", data={"sku": "a"})
        patch.setattr(clock, "now", lambda: datetime.fromisoformat(CHANGED))
        use("form_data_update", code="orders", pk=1, data={"quantity": 2})
    return {"creator": owner.pk, "create_time": ADDED, "update_time": CHANGED}


def test_tools_api_and_export_give_a_rows_stamps(stamps, use, api, owner, client):
    row = {"id": 1, "sku": "a", "quantity": 2, "price": None, **stamps}
    that_day = [{"field": "create_time", "value": "2027-01-31"}]

    assert use("form_data_get", code="orders", pk=1) == row
    assert use("form_data_page", code="orders", conditions=that_day, sortField="update_time")["list"] == [row]
    assert api(owner).get("/agent/form-data/get", code="orders", id=1).ok() == row
    client.force_login(owner)
    exported = b"".join(client.get("/agent/form-data/export?code=orders")).decode("utf-8-sig")
    [line] = csv.DictReader(exported.splitlines())
    assert {name: line[name] for name in stamps} == {name: str(value) for name, value in stamps.items()}


def test_a_row_can_be_written_back_or_copied_as_it_was_read_and_its_stamps_cannot_be_set(
    stamps, use, refused, dry
):
    row = use("form_data_get", code="orders", pk=1)

    assert dry.describe("form_data_update", code="orders", pk=1, data=row).after.keys().isdisjoint(stamps)
    use("form_data_update", code="orders", pk=1, data=row | {"quantity": 3})
    use("form_data_create", code="orders", data={"sku": "b", **stamps})

    first, copy = use("form_data_page", code="orders")["list"]
    assert (first["quantity"], first["create_time"]) == (3, ADDED)
    assert first["update_time"] != CHANGED
    assert copy["create_time"] != ADDED
    error = refused("form_data_update", code="orders", pk=1, data={"create_time": CHANGED})
    assert "cannot be set" in error.data["problems"][0]["message"]


def test_a_form_event_has_the_row_as_it_is_read(stamps, use, runs, tenant):
    trigger = {"type": "trigger.form_event", "config": {"formCode": "orders", "eventType": "update"}}
    trigger["config"]["inputVar"] = "event"
    runs.publish(dsl.workflow(dsl.script("row", "return state.event.data"), trigger=trigger))

    use("form_data_update", code="orders", pk=1, data={"quantity": 3})
    work()

    run = runs.client.get("/agent/workflow/execution/get", id=Execution.rows.of(tenant.pk).get().pk).ok()
    assert run["state"]["row"] == use("form_data_get", code="orders", pk=1)
    assert run["state"]["row"]["create_time"] == ADDED


def test_a_trial_gives_the_stamps_of_real_and_simulated_rows(stamps, runs, owner):
    trial = dsl.workflow(
        dsl.tool("add", "form_data_create", {"code": "orders", "data": {"sku": "b"}}),
        dsl.tool("new", "form_data_get", {"code": "orders", "pk": "{{add.id}}"}),
        dsl.tool("old", "form_data_get", {"code": "orders", "pk": 1}),
    )

    state = Tried(events_of(runs.client.post(SANDBOX, {"dsl": trial}))).state

    assert stamps.items() <= state["old"].items()
    assert state["new"]["creator"] == owner.pk
    assert datetime.fromisoformat(state["new"]["create_time"]).tzinfo is UTC
