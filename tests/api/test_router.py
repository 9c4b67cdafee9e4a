import json

import pytest
from asgiref.sync import async_to_sync

from agent_platform.tenancy.models import Role

ECHO = "/agent/sample/echo"


def test_a_reply_is_in_the_envelope_with_camel_case_keys_and_iso_times(api, teammate):
    answer = api(teammate).post(ECHO, {"ownerId": 3})
    data = {"ownerId": 3, "payload": {}, "sentAt": "2027-01-02T03:04:05Z"}
    assert answer.envelope == {"code": 0, "data": data, "msg": ""}


def test_awkward_json_survives_the_way_in_and_out(api, teammate):
    payload = {"z": 10**40, "a": "nul\x00", "\ud800": ["\udc00", None, 1.5, True], "名": "张三"}
    answer = api(teammate).post(ECHO, {"payload": payload})
    assert list(answer.ok()["payload"].items()) == list(payload.items())
    assert "张三".encode() in answer.response.content


def test_a_body_with_a_byte_order_mark_is_read_like_a_clean_one(api, teammate):
    assert api(teammate).post(ECHO, b'\xef\xbb\xbf{"ownerId": 3}').ok()["ownerId"] == 3


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"ownerID": 1}, "ownerID", "Did you mean ownerId?"),
        ({"ownerId": True}, "ownerId", "whole number"),
        ({"ownerId": 10**30}, "ownerId", "at most"),
        ({"title": "\ud800"}, "title", "surrogate"),
        ({"payload": []}, "payload", "an object"),
        ([], "", "an object"),
    ],
)
def test_a_bad_body_is_refused_naming_the_field(api, teammate, body, field, words):
    answer = api(teammate).post(ECHO, body)
    assert (answer.status, answer.envelope["code"], answer.error) == (400, 400, "REQUEST_INVALID")
    assert [error["field"] for error in answer.data["errors"]] == [field]
    assert words in answer.msg


def test_an_unknown_key_that_is_no_valid_text_is_refused_like_any_other(api, teammate):
    assert api(teammate).post(ECHO, {"\ud800": 1}).error == "REQUEST_INVALID"


def test_a_flood_of_problems_is_counted_rather_than_listed(api, teammate):
    answer = api(teammate).post(ECHO, {f"key{n}": n for n in range(50)})
    assert len(answer.data["errors"]) == 20
    assert "30 more" in answer.msg


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({}, "id: This is required"),
        ({"id": ""}, "id: This is required"),
        ({"id": "x"}, "id: "),
        ({"id": 0}, "at least 1"),
        ({"id": 2**63}, "at most"),
        ({"id": [1, 2]}, "more than once"),
        ({"id": 1, "idd": 1}, "Did you mean id?"),
    ],
)
def test_a_bad_query_is_refused_naming_the_parameter(api, owner, query, words):
    answer = api(owner).get("/agent/sample/get", **query)
    assert (answer.status, answer.error) == (400, "REQUEST_INVALID")
    assert words in answer.msg


def test_a_route_without_parameters_refuses_them(api, owner):
    assert api(owner).get("/agent/sample/me", wait=1).error == "REQUEST_INVALID"


def test_a_list_parameter_is_separated_by_commas_or_repeated(api, owner):
    assert api(owner).delete("/agent/sample/delete-list", ids=["1,2", "3"]).ok() == [1, 2, 3]
    assert api(owner).delete("/agent/sample/delete-list", ids=1, dryRun="true").ok() == []


def test_a_row_is_returned_with_only_the_declared_fields_and_only_to_its_tenant(api, owner, outsider):
    role = Role.rows.of(owner.tenant_id).create(tenant=owner.tenant, name="Clerk")
    assert api(owner).get("/agent/sample/get", id=role.pk).ok() == {"id": role.pk, "name": "Clerk"}
    answer = api(outsider).get("/agent/sample/get", id=role.pk)
    assert (answer.status, answer.error) == (404, "ROLE_NOT_FOUND")


def test_pages_come_newest_first_with_the_total(api, owner):
    for name in "abcde":
        Role(tenant=owner.tenant, name=name).save()
    client = api(owner)
    second = client.get("/agent/sample/page", pageNo=2, pageSize=2).ok()
    assert ([item["name"] for item in second["list"]], second["total"]) == (["c", "b"], 5)
    assert client.get("/agent/sample/page", pageNo=10**9, pageSize=1000).ok() == {"list": [], "total": 5}
    assert client.get("/agent/sample/page", pageSize=1001).status == 400


def test_a_route_may_take_path_parameters_and_answer_with_its_own_response(api, owner):
    assert api(owner).get("/agent/sample/file/report").response.content == b"report"


def test_an_event_is_one_line_in_the_envelope_with_its_id(api, owner):
    response = api(owner, {"Accept": "text/event-stream"}).get("/agent/sample/stream").response

    async def read():
        return b"".join([chunk async for chunk in response])

    event_id, data, *end = async_to_sync(read)().decode().split("\n")
    assert (response["Content-Type"], event_id, end) == ("text/event-stream", "id: 7", ["", ""])
    assert json.loads(data.removeprefix("data: ")) == {"code": 0, "data": {"text": "a\nb"}, "msg": ""}


def test_a_plain_drf_view_gets_the_same_envelope_and_errors(api, owner):
    assert api(owner).post("/agent/sample/drf", {"amounts": [1]}).ok() == {"amounts": [1]}
    answer = api(owner).post("/agent/sample/drf", {"amounts": [1, "x"]})
    assert (answer.error, answer.data["errors"][0]["field"]) == ("REQUEST_INVALID", "amounts[1]")
