from datetime import date
from typing import Any, Literal

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.models import AgentConfig
from agent_platform.validation import StrictModel
from tools import gateway as gateway_module
from tools.gateway import Gateway
from tools.registry import Call, Risk, tool


class Line(StrictModel):
    unit_count: int
    size: Literal["SMALL", "LARGE"] = "SMALL"


class Order(StrictModel):
    order_lines: list[Line]
    note: Any = None


class Placed(StrictModel):
    due_date: date
    note: Any


@pytest.fixture(autouse=True)
def calls(scratch_registry):
    made = []

    @tool(risk=Risk.LOW, permissions=["shop:read", "shop:order"])
    def order_place(call: Call, args: Order) -> Placed:
        """Places an order."""
        made.append(call)
        return Placed(due_date=date(2027, 1, 2), note=args.note)

    return made


@pytest.fixture
def now(monkeypatch):
    time = [100.0]
    monkeypatch.setattr(gateway_module, "monotonic", lambda: time[0])
    return time


def refusal(gateway, name="order_place", args=None):
    with pytest.raises(PlatformError) as caught:
        gateway.call(name, args, idempotency_key="k", deadline=0)
    return caught.value


def switch(tenant_id, enabled):
    AgentConfig.rows.of(tenant_id).update(enabled=enabled)


def test_the_checks_run_in_order_and_stop_at_the_first(teammate, outsider, calls):
    user, tenant = teammate.pk, teammate.tenant_id
    switch(tenant, False)
    assert refusal(Gateway(None, None), "nope").code == "AGENT_NO_LOGIN_CONTEXT"
    assert refusal(Gateway(user, None), "nope").code == "AGENT_NO_TENANT_CONTEXT"
    assert refusal(Gateway(outsider.pk, tenant), "nope").code == "AGENT_CROSS_TENANT_DENIED"
    assert refusal(Gateway(user, tenant), "nope").code == "AGENT_DISABLED"
    switch(tenant, True)
    unknown = refusal(Gateway(user, tenant), "order_plase")
    assert (unknown.code, "Did you mean order_place" in unknown.message) == ("AGENT_TOOL_NOT_FOUND", True)
    teammate.permissions = ["shop:read"]
    teammate.save()
    denied = refusal(Gateway(user, tenant))
    assert (denied.code, denied.data) == ("AGENT_PERMISSION_DENIED", {"permission": "shop:order"})
    teammate.permissions = ["shop:read", "shop:order"]
    teammate.save()
    assert Gateway(user, tenant).authorize("order_place").name == "order_place"
    assert refusal(Gateway(user, tenant)).code == "AGENT_TOOL_ARGS_INVALID"
    assert calls == []


@pytest.mark.parametrize("note", [{"b": 10**30, "a": ["\0", "😀", None, 1.5]}, {"\ud800": "\udfff"}])
def test_a_result_is_plain_json_with_its_values_intact(run, note):
    assert run("order_place", orderLines=[], note=note) == {"dueDate": "2027-01-02", "note": note}


def test_a_tool_is_told_who_calls_and_for_which_step(owner, calls):
    gateway = Gateway(owner.pk, owner.tenant_id)
    gateway.call("order_place", {"orderLines": []}, idempotency_key="k", deadline=7.0)
    assert calls == [Call(owner.identity(), "k", 7.0)]


def test_each_bad_argument_is_named_with_its_fix(owner):
    lines = [{"unitCount": "3"}, {"unitCount": True, "size": "large"}, {"unit_count": 1}, {"unitCount": 1.5}]
    error = refusal(Gateway(owner.pk, owner.tenant_id), args={"orderLines": lines})
    assert {each["path"]: each["message"] for each in error.data["problems"]} == {
        "orderLines[0].unitCount": 'Must be a whole number, not "3".',
        "orderLines[1].unitCount": "Must be a whole number, not true.",
        "orderLines[1].size": '"large" is not a valid choice. Did you mean LARGE?',
        "orderLines[2].unitCount": "This is required. Add it.",
        "orderLines[2].unit_count": "This key is unknown. Did you mean unitCount?",
        "orderLines[3].unitCount": "Must be a whole number, not 1.5.",
    }
    assert "orderLines[1].size" in error.message


def test_a_flood_of_bad_arguments_is_counted(owner):
    error = refusal(Gateway(owner.pk, owner.tenant_id), args={"orderLines": [{}] * 500})
    assert error.message.endswith("There are 480 more.")


def test_admission_is_reused_for_a_second_and_no_longer(owner, now, django_assert_num_queries):
    gateway = Gateway(owner.pk, owner.tenant_id)
    gateway.authorize("order_place")
    switch(owner.tenant_id, False)
    now[0] += 0.9
    with django_assert_num_queries(0):
        gateway.call("order_place", {"orderLines": []}, idempotency_key="k", deadline=0)
    now[0] += 0.2
    assert refusal(gateway).code == "AGENT_DISABLED"


def test_a_refresh_holds_even_against_a_look_up_that_was_under_way(owner, now, monkeypatch):
    gateway = Gateway(owner.pk, owner.tenant_id)

    def overtaken(user_id, tenant_id):
        identity = admit(user_id, tenant_id)
        switch(tenant_id, False)
        gateway.refresh()
        return identity

    monkeypatch.setattr(gateway_module, "admit", overtaken)
    gateway.identity()
    assert refusal(gateway).code == "AGENT_DISABLED"
