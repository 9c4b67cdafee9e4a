"""Every route, as three strangers and then as the owner, for whom the same request must work.

A new route needs a line in api_visits.py, page_visits.py or admin_visits.py.
"""

from dataclasses import replace

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.urls import get_resolver, path, resolve

from agent_platform.api.router import Router
from agent_platform.api.schemas import ById
from agent_platform.pages import CONTENT_POLICY
from agent_platform.serving.websockets import websocket_application, websocket_routes
from agent_platform.tenancy.models import Role, User
from tests.access.admin_visits import Filled, FormValues, admin_visits
from tests.access.api_visits import api_visits
from tests.access.page_visits import page_visits
from tests.access.snapshot import Snapshot
from tests.access.visits import OK, Visit, Visitor, read, write
from tests.access.world import MARK

STRANGERS = "anonymous", "member", "outsider"


@pytest.fixture
def visitors(owner, outsider):
    """The member is staff, so that it is each page that refuses them, and not the admin's door."""
    member = User.objects.create_user("member", tenant=owner.tenant, is_staff=True)
    users = {"anonymous": None, "member": member, "outsider": outsider, "owner": owner}
    return {name: Visitor(user) for name, user in users.items()}


def faults(visits, visitors, tenant):
    snapshot, shown = Snapshot(tenant), {}
    for visit in visits:
        if isinstance(visit.body, Filled):
            page = shown.get(visit.path) or visitors["owner"].send(Visit("GET", visit.path))
            visit = replace(visit, body=FormValues(page.response.text).values | visit.body)
        for name in STRANGERS:
            if getattr(visit, name) is not None:
                reply = visitors[name].send(visit)
                yield from _unexpected(visit, name, reply)
                if MARK in reply.text.lower():
                    yield f"{visit}: {name} saw the tenant's text"
        if changed := snapshot.restore():
            yield f"{visit}: a stranger changed {', '.join(sorted(changed))}"

        reply = visitors["owner"].send(visit)
        yield from _unexpected(visit, "owner", reply)
        changed = visit.method != "GET" and snapshot.restore()
        if not {"sees": MARK in reply.text, "changes": changed, None: True}[visit.proof]:
            yield f"{visit}: the owner {visit.proof} nothing, so the refusals prove nothing"
        if visit.method == "GET":
            shown[visit.path] = reply


def _unexpected(visit, name, reply):
    if reply.outcome != getattr(visit, name):
        yield f"{visit}: {name} got {reply.outcome}, not {getattr(visit, name)}"
    is_ours = 'href="/static/agent_platform/page.css"' in reply.text
    if is_ours and reply.response.get("Content-Security-Policy") != CONTENT_POLICY:
        yield f"{visit}: the page has no content policy"


def routes(patterns, prefix=""):
    """Each with its method, where the route declares them."""
    for pattern in patterns:
        route = prefix + (str(pattern.pattern).removeprefix("^") if prefix else str(pattern.pattern))
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            methods = getattr(getattr(pattern.callback, "cls", None), "endpoints", [None])
            yield from ((route, method) for method in methods)


def unvisited(patterns, visits):
    known = {
        (resolve(visit.path).route, method) for visit in visits for method in (visit.method.lower(), None)
    }
    return {*routes(patterns)} - known


@pytest.mark.one_pass
@pytest.mark.parametrize("visits", [api_visits, page_visits, admin_visits])
def test_strangers_see_and_change_nothing_where_the_owner_does(world, visitors, tenant, visits):
    found = list(faults(list(visits(world)), visitors, tenant))
    assert not found, "\n".join(found)


def test_the_walk_knows_every_route_and_would_notice_a_new_one(world):
    visits = [*api_visits(world), *page_visits(world), *admin_visits(world)]
    patterns = [*get_resolver().url_patterns, path("new/", print)]
    assert unvisited(patterns, visits) == {("new/", None)}


def test_a_careless_route_would_be_caught(visitors, tenant, settings):
    role, router = Role.rows.of(tenant.pk).create(tenant=tenant, name=MARK), Router("careless")

    @router.get("get", "agent:role:query")
    def get(query: ById) -> str:
        return Role.rows.across_tenants().get(pk=query.id).name

    @router.post("clear", None)
    def clear() -> None:
        Role.rows.across_tenants().update(name="")

    @router.post("idle", "agent:role:update")
    def idle() -> None:
        pass

    settings.ROOT_URLCONF = tuple(router.urls)
    visits = [
        read("/agent/careless/get", {"id": role.pk}),
        write("/agent/careless/clear", outsider=OK),
        write("/agent/careless/idle", outsider=OK),
    ]
    assert [fault.partition(": ")[2] for fault in faults(visits, visitors, tenant)] == [
        "outsider got let in, not 404",
        "outsider saw the tenant's text",
        "member got let in, not 403",
        "a stranger changed tenancy_role",
        "the owner changes nothing, so the refusals prove nothing",
    ]


@async_to_sync
async def first_message(url, headers):
    """None if the socket is refused."""
    pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    scope = {
        "type": "websocket",
        "path": url,
        "query_string": b"",
        "headers": [(b"host", b"localhost"), *pairs],
    }
    socket, message = ApplicationCommunicator(websocket_application(), scope), None
    await socket.send_input({"type": "websocket.connect"})
    if (await socket.receive_output(30))["type"] == "websocket.accept":
        message = (await socket.receive_output(30))["text"]
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    return message


def test_every_websocket_admits_the_owner_alone_by_token_or_by_session(world, visitors, tenant):
    urls = [f"/ws/workflow/execution/{world.run}{end}" for end in ("", "/progress")]
    for route in websocket_routes():
        assert any(route.resolve(url[1:]) for url in urls), f"Nothing visits {route}."
    snapshot = Snapshot(tenant)
    for url in urls:
        for name, visitor in visitors.items():
            session = {"Cookie": "; ".join(f"{key}={each.value}" for key, each in visitor.cookies.items())}
            for credentials in visitor.token, session:
                assert (first_message(url, credentials) is not None) == (name == "owner"), (url, name)
    assert snapshot.restore() == set()
