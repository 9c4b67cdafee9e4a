"""Routes that use each feature of the router, in front of the product's own."""

from datetime import UTC, datetime
from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import create_model
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.response import Response

from agent_platform import urls
from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, ById, Id, Page, PageQuery, Query, Reply
from agent_platform.api.streams import EventStream, event
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Role
from agent_platform.tenancy.scoping import find

router = Router("sample")


class Note(Body):
    owner_id: Id | None = None
    title: str = ""
    payload: dict[str, Any] = {}


class Echo(Reply):
    owner_id: int | None
    payload: dict[str, Any]
    sent_at: datetime = datetime(2027, 1, 2, 3, 4, 5, tzinfo=UTC)


class RoleItem(Reply):
    id: int
    name: str


class Selection(Query):
    ids: list[Id]
    dry_run: bool = False


Namesake = create_model("Note", __base__=Body, other=(int, ...))


@router.post("echo", None)
def echo(body: Note) -> Echo:
    """Sends the note back."""
    return Echo(owner_id=body.owner_id, payload=body.payload)


@router.put("echo", None)
def echo_namesake(body: Namesake) -> int:
    return body.other


@router.get("me", None)
def me(identity: Identity) -> str:
    return identity.username


@router.get("get", "agent:role:query")
def get(identity: Identity, query: ById) -> RoleItem:
    return find(Role.rows.of(identity.tenant_id), "ROLE_NOT_FOUND", id=query.id)


@router.get("page", "agent:role:query")
def page(identity: Identity, query: PageQuery) -> Page[RoleItem]:
    return Page[RoleItem].of(Role.rows.of(identity.tenant_id), query)


@router.delete("delete-list", None)
def delete_list(query: Selection) -> list[int]:
    return [] if query.dry_run else query.ids


@router.get("file/<str:name>", None)
def file(name: str) -> HttpResponse:
    return HttpResponse(name, content_type="text/plain")


@router.get("stream", None)
def stream() -> EventStream:
    async def events():
        yield event({"text": "a\nb"}, 7)

    return EventStream(events())


@router.get("broken", None)
def broken() -> None:
    raise RuntimeError("a private detail")


class Order(serializers.Serializer):
    amounts = serializers.ListField(child=serializers.IntegerField())


@extend_schema(exclude=True)
@api_view(["POST"])
def plain_drf(request):
    order = Order(data=request.data)
    order.is_valid(raise_exception=True)
    return Response(order.validated_data)


urlpatterns = [
    *router.urls,
    path("agent/sample/drf", plain_drf),
    path("agent/sample/django", lambda request: HttpResponse()),
    *urls.urlpatterns,
]
handler400, handler500 = urls.handler400, urls.handler500
