import json
import logging
import traceback
from time import monotonic

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.secrets import store_secret
from tests.support.dsl import tool, workflow
from tests.support.servers import Answer, Reset
from tools.arguments import check_schema
from tools.bindings import Binding
from tools.changes import ChangeKind, Rehearsal, Unknown
from tools.gateway import Gateway, checked_args, resolve

QUERY, INVOKE = "data_interface_query", "data_interface_invoke"
TOKEN = "s3/cr et+="
SCHEMA = {
    "type": "object",
    "properties": {
        "id": {"$ref": "#/$defs/id"},
        "day": {"type": "string", "format": "date"},
        "name": {"type": "string", "pattern": r"^(\w+\s?)+$"},
        "limit": {"type": "integer", "default": 20},
    },
    "required": ["id"],
    "additionalProperties": False,
    "$defs": {"id": {"type": "integer"}},
}


def test_parameters_fill_the_templates_and_the_rest_go_in_the_query_or_the_body(use, register, partner):
    register("find", "GET /leads/{{id}}?q={{q}}&v=2", headers={"X-Shop": "shop {{ shop }}"})
    register("add", "POST /leads/{{id}}")
    register("drop", "DELETE /leads/{{id}}")
    partner.on("GET", "/leads/..%2Fa%3Fb%23%40%E5%BC%A0", {"n": 1})
    partner.on("POST", "/leads/7", {})
    partner.on("DELETE", "/leads/7", {})
    rest = {"text": 'a"b\\c\n', "lines": [1, True, None], "none": None}

    params = {"id": "../a?b#@张", "q": "x&v=3", "shop": 4, "tag": ["a", "b"], "on": True, "none": None}
    assert use(QUERY, code=" find ", params=params)["body"] == {"n": 1}
    use(INVOKE, code="add", params={"id": 7, **rest})
    use(INVOKE, code="drop", params={"id": 7})

    read, write, removal = partner.requests
    assert read.query == {"q": "x&v=3", "v": "2", "tag": ["a", "b"], "on": "true"}
    assert (read.headers["X-Shop"], read.headers["Idempotency-Key"], read.body) == ("shop 4", None, b"")
    assert (write.json, write.query, removal.body) == (rest, {}, b"")
    assert write.headers["Idempotency-Key"]


def test_a_value_that_would_change_the_requests_shape_is_refused(refusal, register, partner):
    register("find", "GET /a/{{id}}/b?account=1", headers={"X-Shop": "{{shop}}"})
    for params, cause in [
        ({"id": ".."}, "id is part of the URL's path"),
        ({"id": ""}, "id is part of the URL's path"),
        ({"id": None}, "params.id: The URL or a header needs this"),
        ({"id": [1]}, "params.id: The URL or a header needs this"),
        ({"id": "\ud800"}, "surrogate"),
        ({"shop": "1\r\nX-Admin: 1"}, "X-Shop holds a line break"),
        ({"account": 2}, "params.account: The interface's URL sets this"),
        ({"filter": {"a": 1}}, "params.filter: This goes in a query"),
    ]:
        assert cause in refusal(QUERY, code="find", params={"id": 1, "shop": 1, **params}).message
    assert partner.requests == []


def test_parameters_are_checked_against_the_schema_and_take_its_defaults(use, refusal, register, partner):
    register(
        "find", "GET /a", params_schema={"$schema": "https://json-schema.org/draft/2020-12/schema", **SCHEMA}
    )
    partner.on("GET", "/a", {})

    error = refusal(
        QUERY, code="find", params={"day": "1/2/27", "limit": True, "limt": 1, "name": "a" * 80 + "!"}
    )
    found = {each["path"]: each["message"] for each in error.data["problems"]}
    assert "does not match" in found.pop("params.name")
    assert found == {
        "params.day": """"1/2/27" is not a 'date'.""",
        "params.limit": "true is not of type 'integer'.",
        "params.id": "This is required. Add it.",
        "params.limt": "This key is unknown. Choose from: day, id, limit, name.",
    }
    use(QUERY, code="find", params={"id": 1, "name": "a b"})
    assert [each.query for each in partner.requests] == [{"id": "1", "name": "a b", "limit": "20"}]


def test_a_schema_is_never_fetched_and_one_that_cannot_work_is_refused(refusal, register, partner):
    remote = {"properties": {"id": {"$ref": f"{partner.url}/schema"}}}
    check_schema(1, SCHEMA)
    for schema, cause in [
        (remote, "nothing is fetched"),
        ({"$ref": "#/$defs/gone"}, "no schema within"),
        ({"$ref": "#/required", "required": ["id"]}, "no schema within"),
        ({"type": "array"}, "must describe an object"),
        ({"properties": {"id": {"type": "int"}}}, "properties.id.type"),
        ({"properties": {"id": {"pattern": "(?=a)"}}}, "look-around"),
    ]:
        with pytest.raises(PlatformError, match=cause):
            check_schema(1, schema)
    for code, schema in {"remote": remote, "circle": {"$ref": "#"}}.items():
        register(code, "GET /a", params_schema=schema)
        assert refusal(QUERY, code=code, params={"id": 1}).code == "PARAMS_SCHEMA_INVALID"
    assert partner.requests == []


def test_a_secret_is_sent_from_templates_alone_and_shows_nowhere(
    runs, refusal, register, partner, tenant, caplog
):
    caplog.set_level(logging.DEBUG)
    store_secret(tenant.pk, "crm", TOKEN, ["127.0.0.1"])
    headers = {"Authorization": "Bearer {{secret:crm}}", "X-Note": "{{note}}"}
    register("add", "POST /a?key={{secret:crm}}&note={{note}}", headers=headers)
    register("missing", "GET /{{secret:crm}}")
    partner.on("POST", "/a", lambda request: [request.target, request.headers["Authorization"]])

    params = {"note": "{{note}}", "secret:crm": "mine"}
    run = runs.run(
        workflow(tool("add", INVOKE, {"code": "add", "params": params}), inputs="note"), note="{{secret:crm}}"
    )
    error = refusal(QUERY, code="missing")

    sent = partner.requests[0]
    assert sent.query == {"key": TOKEN, "note": "{{secret:crm}}"}
    assert (sent.headers["Authorization"], sent.headers["X-Note"]) == (f"Bearer {TOKEN}", "{{secret:crm}}")
    assert run.state["add"]["body"][1] == "Bearer [secret]"
    assert "/[secret] answered 404" in error.message
    shown = json.dumps([run.state, run.steps]) + caplog.text + "".join(traceback.format_exception(error))
    assert "s3/" not in shown
    assert "s3%2F" not in shown

    store_secret(tenant.pk, "crm", TOKEN, ["crm.example"])
    assert refusal(QUERY, code="missing").code == "SECRET_HOST_DENIED"
    assert len(partner.requests) == 2


def test_the_flag_and_not_the_method_says_what_writes(refusal, register, partner):
    register("search", "POST /a", read_only=True)
    register("order", "GET /a", read_only=False)
    partner.on("POST", "/a", Reset(), Answer(b"\xff"))
    partner.on("GET", "/a", Reset(), Answer(status=503))

    assert refusal(QUERY, code="order").code == "DATA_INTERFACE_WRITES"
    assert partner.requests == []
    assert not refusal(QUERY, code="search").in_doubt
    assert refusal(QUERY, code="search").code == "OUTBOUND_REPLY_BROKEN"
    assert [refusal(INVOKE, code="order").in_doubt for _ in range(2)] == [True, False]
    assert partner.requests[-1].headers["Idempotency-Key"]


def test_a_tenant_sees_and_calls_its_own_interfaces_alone(use, refusal, register, outsider, teammate):
    register("crm", "GET /a", params_schema=SCHEMA, name="CRM")
    listed = use("data_interface_list")
    assert (listed["total"], listed["list"][0]["paramsSchema"], listed["list"][0]["readOnly"]) == (
        1,
        SCHEMA,
        True,
    )
    assert use("data_interface_list", user=outsider) == {"list": [], "total": 0}
    assert refusal(QUERY, user=outsider, code="crm").code == "DATA_INTERFACE_NOT_FOUND"
    assert "Did you mean crm?" in refusal(QUERY, code="CRM").message
    assert refusal(QUERY, code="\ud800").code == "DATA_INTERFACE_NOT_FOUND"
    assert refusal(INVOKE, user=teammate, code="crm").data == {"permission": "agent:interface:invoke"}


def test_a_write_is_bound_to_what_decides_its_request(owner, register, partner):
    store_secret(owner.tenant_id, "crm", "one", ["127.0.0.1"])
    interface = register("add", "POST /a", headers={"X-Key": "{{secret:crm}}"}, idempotent=True)
    partner.on("POST", "/a", {})
    invoke = resolve(owner.tenant_id, INVOKE)
    [binding] = invoke.bindings(owner.tenant_id, {"code": "add"})
    gateway = Gateway(owner.pk, owner.tenant_id, pinned={binding.name: binding.digest})

    def perform():
        return gateway.perform(INVOKE, {"code": "add"}, idempotency_key="k", deadline=monotonic() + 30)

    assert (binding.name, binding.repeatable, invoke.fixed_args) == ("interface:add", True, (("code",),))
    assert [invoke.bindings(owner.tenant_id, args) for args in ({"code": "gone"}, {"code": 1}, {})] == [
        [Binding("interface:gone")],
        [],
        [],
    ]
    store_secret(owner.tenant_id, "crm", "two", ["127.0.0.1"])
    interface.name = "Renamed"
    interface.save()
    assert perform().change.target == "add"
    edits = {"method": "PUT", "url": partner.url, "headers": {}, "params_schema": SCHEMA, "idempotent": False}
    for field, value in edits.items():
        kept = getattr(interface, field)
        setattr(interface, field, value)
        interface.save()
        with pytest.raises(PlatformError, match="The interface add has been edited"):
            perform()
        setattr(interface, field, kept)
    assert len(partner.requests) == 1


def test_a_write_describes_itself_before_its_values_are_known(owner, register, partner):
    register("add", "POST /a/{{id}}?key=typed", params_schema=SCHEMA)
    invoke, late = resolve(owner.tenant_id, INVOKE), Unknown("{{lead}}")

    def describe(**args):
        return invoke.describe(Rehearsal(owner.identity()), checked_args(invoke, args))

    change = describe(code="add", params={"id": late})
    assert (invoke.detail.change_kind, str(change.summary)) == (
        ChangeKind.DATA_INTERFACE,
        "Call the interface add",
    )
    assert change.detail_json == {
        "method": "POST",
        "url": partner.url + "/a/{{id}}",
        "params": {"id": late, "limit": 20},
    }
    assert describe(code="gone", params=late).detail_json == {"params": late}


def test_a_lost_reply_is_repeated_unasked_only_for_an_idempotent_interface(runs, later, register, partner):
    partner.on("POST", "/safe", Reset(), {"ok": True})
    partner.on("POST", "/once", Reset())
    register("safe", "POST /safe", idempotent=True)
    register("once", "POST /once")
    run = runs.run(
        workflow(*(tool(code, INVOKE, {"code": code}, retry={"maxAttempts": 3}) for code in ("safe", "once")))
    )
    later(minutes=5)

    first, second, _other = partner.requests
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]
    assert (run.step("safe")["status"], run.wait_at("once")["kind"]) == ("SUCCESS", "in_doubt")
