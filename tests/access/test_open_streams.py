"""A socket or a stream that is open ends with its login, and with its member's right to see the run."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator

from agent_platform.api import streams
from agent_platform.serving.websockets import websocket_application
from agent_platform.tenancy.models import Token, User
from planner.permissions import USE
from tests.access.visits import Visitor
from tests.support.dsl import echo, gate, workflow
from tests.support.runs import RUNS, work
from workflows.api import sockets
from workflows.executions import events

TIMEOUT_SECONDS = 30


def change(user, **fields):
    vars(user).update(fields)
    user.save()


def set_password(user, _visitor):
    user.set_password("another long password")
    user.save()


# By name: how the member is logged in, and what ends their access.
ENDINGS = {
    "logout": ("session", lambda _user, visitor: visitor.client.post("/logout/")),
    "new password": ("session", set_password),
    "deleted token": (
        "token",
        lambda user, _visitor: Token.rows.of(user.tenant_id).filter(user=user).delete(),
    ),
    "deactivation": ("token", lambda user, _visitor: change(user, is_active=False)),
    "lost permission": ("session", lambda user, _visitor: change(user, permissions=[])),
}


@pytest.fixture
def watcher(tenant):
    permissions = ["agent:workflow:query", "agent:workflow:run", USE]
    return User.objects.create_user("watcher", tenant=tenant, permissions=permissions)


def scope(run, visitor, by, end=""):
    cookie = {"Cookie": f"sessionid={visitor.cookies['sessionid'].value}"}
    headers = {"Host": "localhost", **(visitor.token if by == "token" else cookie)}
    return {
        "type": "websocket",
        "path": f"/ws/workflow/execution/{run.id}{end}",
        "query_string": b"",
        "headers": [(name.lower().encode(), value.encode()) for name, value in headers.items()],
    }


@asynccontextmanager
async def connected(scope, until):
    socket = ApplicationCommunicator(websocket_application(), scope)
    await socket.send_input({"type": "websocket.connect"})
    while until not in (await socket.receive_output(TIMEOUT_SECONDS)).get("text", ""):
        pass
    yield socket
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_socket_closes_before_the_next_event(runs, watcher, ending):
    # As an assignee, a member who has lost the permission still sees the run, but less of it.
    run, visitor = (
        runs.run(workflow(gate("ask", assignees=["owner", "watcher"]), echo("next"))),
        Visitor(watcher),
    )
    by, end = ENDINGS[ending]

    @async_to_sync
    async def next_message():
        async with connected(scope(run, visitor, by), until='"waits"') as socket:
            await sync_to_async(end)(watcher, visitor)
            await sync_to_async(run.approve)()
            return await socket.receive_output(TIMEOUT_SECONDS)

    assert next_message() == {"type": "websocket.close", "code": 4404}


def test_a_quiet_progress_socket_closes_after_a_logout(runs, watcher, monkeypatch):
    monkeypatch.setattr(sockets, "QUIET_SECONDS", 0)
    run, visitor = runs.run(workflow(gate("ask"))), Visitor(watcher)

    @async_to_sync
    async def next_message():
        async with connected(scope(run, visitor, "session", "/progress"), until="PROGRESS") as socket:
            await sync_to_async(visitor.client.post)("/logout/")
            return await socket.receive_output(TIMEOUT_SECONDS)

    assert next_message()["type"] == "websocket.close"


def rest_of(response, meanwhile):
    """The chunks of a stream that follow its first, and something that happens after that one."""

    @async_to_sync
    async def read():
        chunks = aiter(response)
        await anext(chunks)
        await sync_to_async(meanwhile)()
        return [json.loads(chunk.rpartition(b"data: ")[2]) async for chunk in chunks]

    return read()


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("stream", ["run", "chat"])
def test_a_stream_ends_with_a_refusal_before_the_next_event(runs, watcher, monkeypatch, stream, ending):
    monkeypatch.setattr(streams, "TRUSTED_SECONDS", 0)
    (by, end), visitor = ENDINGS[ending], Visitor(watcher)
    headers = visitor.token if by == "token" else {}
    if stream == "run":
        response = visitor.client.get(
            RUNS + "execution/stream", {"id": runs.start(workflow(echo("a"))).id}, headers=headers
        )
    else:
        runs.publish(workflow(echo("a")))
        visitor.client.get("/agent/def/list")
        address = "/agent/assistant/run-workflow-stream"
        response = visitor.client.post(address, {"code": "job"}, "application/json", headers=headers)

    [last] = rest_of(response, lambda: (end(watcher, visitor), work()))

    assert last["code"] in ((403, 404) if ending == "lost permission" else (401,))


def test_a_reply_that_was_waited_for_is_refused_if_the_token_is_deleted_meanwhile(
    runs, api, watcher, monkeypatch
):
    run, client = runs.start(workflow(echo("a"))), api(watcher)

    def is_busy(_execution):
        return bool(ENDINGS["deleted token"][1](watcher, None))

    monkeypatch.setattr(events, "is_busy", is_busy)

    assert client.get(RUNS + "execution/get", id=run.id, wait=0.05).status == 401


@pytest.mark.parametrize("error", [OSError, RuntimeError])
def test_a_client_that_leaves_during_a_send_logs_nothing(runs, watcher, caplog, error):
    address = scope(runs.run(workflow(gate("ask"))), Visitor(watcher), "token")

    @async_to_sync
    async def leave():
        incoming, senders = asyncio.Queue(), []

        async def send(message):
            if message["type"] != "websocket.accept":
                senders.append(asyncio.current_task())
                incoming.put_nowait({"type": "websocket.disconnect", "code": 1006})
                raise error

        incoming.put_nowait({"type": "websocket.connect"})
        await websocket_application()(address, incoming.get, send)
        return await asyncio.gather(*senders, return_exceptions=True)

    assert [each for each in leave() if isinstance(each, Exception)] == []
    assert caplog.records == []
