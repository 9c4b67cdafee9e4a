import json

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.core.handlers.asgi import ASGIHandler
from django.test import Client

from agent_platform.api.body_limit import limit_bodies
from agent_platform.tenancy.models import User
from agent_platform.tenancy.tokens import issue_token

ECHO, ME = "/agent/sample/echo", "/agent/sample/me"


def outcome(response):
    body = response.json()
    assert body["code"] == response.status_code
    assert body["msg"]
    return response.status_code, body["error"]


def test_a_request_without_credentials_is_401_even_when_it_asks_for_a_stream(api, db):
    response = api(None, {"Accept": "text/event-stream"}).get("/agent/sample/stream").response
    assert outcome(response) == (401, "NOT_AUTHENTICATED")
    assert response["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer", "bearer é"])
def test_a_bad_token_is_401_even_beside_a_good_session(client, owner, header):
    client.force_login(owner)
    assert outcome(client.get(ME, headers={"Authorization": header})) == (401, "TOKEN_INVALID")


def test_the_token_of_a_member_who_was_deactivated_fails(api, teammate):
    client = api(teammate)
    assert client.get(ME).ok() == "teammate"
    teammate.is_active = False
    teammate.save()
    assert outcome(client.get(ME).response) == (401, "TOKEN_INVALID")


def test_a_missing_permission_is_named_before_the_request_is_read(api, teammate):
    answer = api(teammate).get("/agent/sample/get", id="x")
    assert outcome(answer.response) == (403, "AGENT_PERMISSION_DENIED")
    assert answer.data == {"permission": "agent:role:query"}


def test_a_superuser_without_a_tenant_is_refused(api, db):
    root = User.objects.create_superuser("root")
    assert outcome(api(root).get(ME).response) == (403, "AGENT_NO_TENANT_CONTEXT")


def test_a_session_needs_its_csrf_token_to_post(owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    client.get("/login/")
    assert client.get(ME).json()["data"] == "owner"
    assert outcome(client.post(ECHO, {}, "application/json")) == (403, "CSRF_FAILED")
    assert outcome(client.post("/agent/sample/django")) == (403, "CSRF_FAILED")
    headers = {"X-CSRFToken": client.cookies["csrftoken"].value}
    assert (
        client.post(ECHO, {"ownerId": 1}, "application/json", headers=headers).json()["data"]["ownerId"] == 1
    )


def test_an_unknown_route_is_404_whatever_the_method(api, owner):
    assert outcome(api(owner).post("/agent/sample/nothing", {}).response) == (404, "ROUTE_NOT_FOUND")


def test_a_wrong_method_is_405_and_names_the_right_ones(api, owner):
    answer = api(owner).get(ECHO)
    assert outcome(answer.response) == (405, "METHOD_NOT_ALLOWED")
    assert "POST, PUT" in answer.msg


def test_a_body_that_is_not_declared_as_json_is_415(api, owner):
    response = api(owner).client.post(ECHO, "{}", "application/x-www-form-urlencoded")
    assert outcome(response) == (415, "UNSUPPORTED_MEDIA_TYPE")


def test_broken_json_is_refused_with_its_line_and_column(api, owner):
    answer = api(owner).post(ECHO, b'{\n  "title": }')
    assert outcome(answer.response) == (400, "JSON_INVALID")
    assert "line 2, column 12" in answer.msg


def test_a_body_that_is_too_deep_or_too_large_is_refused(api, owner, settings):
    assert outcome(api(owner).post(ECHO, b"[" * 100_000).response) == (400, "LIMIT_EXCEEDED")
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert outcome(api(owner).post(ECHO, {"title": "x" * 100}).response) == (413, "LIMIT_EXCEEDED")


def test_a_host_that_is_not_allowed_is_400(api, owner):
    assert outcome(api(owner, {"Host": "elsewhere.test"}).get(ME).response) == (400, "REQUEST_INVALID")


def test_a_fault_is_logged_and_answered_without_its_details(api, owner, caplog):
    client = api(owner)
    client.client.raise_request_exception = False
    answer = client.get("/agent/sample/broken")
    assert outcome(answer.response) == (500, "INTERNAL_ERROR")
    assert "a private detail" not in answer.msg
    assert "a private detail" in caplog.text


@async_to_sync
async def post_over_asgi(headers, chunks, *, finished):
    scope = {"type": "http", "method": "POST", "path": ECHO, "server": ("testserver", 80)}
    scope["headers"] = [(b"content-type", b"application/json"), *headers]
    server = ApplicationCommunicator(limit_bodies(ASGIHandler()), scope)
    for chunk in chunks:
        await server.send_input({"type": "http.request", "body": chunk, "more_body": True})
    if finished:
        await server.send_input({"type": "http.request"})
    start, body = await server.receive_output(30), await server.receive_output(30)
    await server.wait(30)
    return start["status"], json.loads(body["body"])


@pytest.mark.parametrize(
    ("headers", "chunks"),
    [([(b"content-length", b"101")], []), ([], [b"x" * 60, b"x" * 60])],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_has_all_arrived(transactional_db, settings, headers, chunks):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    status, body = post_over_asgi(headers, chunks, finished=False)
    assert (status, body["error"]) == (413, "LIMIT_EXCEEDED")


def test_a_chunked_body_is_read_although_it_declares_no_length(owner):
    credentials = (b"authorization", f"Bearer {issue_token(owner)}".encode())
    status, body = post_over_asgi([credentials], [b'{"owner', b'Id": 3}'], finished=True)
    assert (status, body["data"]["ownerId"]) == (200, 3)
