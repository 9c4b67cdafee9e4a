"""Declares API routes as typed functions.

    router = Router("workflow-def")

    @router.post("publish", "agent:workflow:publish")
    def publish(identity: Identity, query: ById) -> Published: ...

    urlpatterns = router.urls

A function takes what it needs by name: `identity`, `query` (a `Query`), `body` (a `Body`), `request`,
and its path's parameters. What it returns is checked against its return type and sent in the envelope,
unless it is a Django response.
"""

import inspect
from collections.abc import Callable
from functools import partialmethod
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, TypeAdapter, ValidationError
from rest_framework.views import APIView

from agent_platform.api.envelope import success
from agent_platform.api.errors import invalid_request
from agent_platform.api.parsing import read_json
from agent_platform.api.schemas import Query
from agent_platform.api.streams import EventStream
from agent_platform.fair_share import Share, charged_to
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.logins import Login
from agent_platform.validation import Problem, problems

F = TypeVar("F", bound=Callable[..., Any])


class Endpoint:
    def __init__(self, function: Callable[..., Any], permission: str | None) -> None:
        self.function = function
        self.permission = permission
        self.hints = get_type_hints(function, include_extras=True)
        self.query: type[BaseModel] = self.hints.get("query", Query)
        self.body: type[BaseModel] | None = self.hints.get("body")
        returns = self.hints["return"]
        kind = get_origin(returns) or returns
        is_response = inspect.isclass(kind) and issubclass(kind, HttpResponseBase)
        self.response_class: type[HttpResponseBase] | None = kind if is_response else None
        self.reply: TypeAdapter[Any] = TypeAdapter(
            next(iter(get_args(returns)), Any) if is_response else returns
        )
        """The type of the envelope's `data`, in the reply or in each of its events."""

    def answer(self, request: HttpRequest, identity: Identity, arguments: dict[str, Any]) -> HttpResponseBase:
        if self.permission is not None:
            identity.require(self.permission)
        given: dict[str, Any] = {"request": request, "identity": identity}
        try:
            given["query"] = self.query.model_validate(_query_values(request.GET, self.query))
            if self.body is not None:
                given["body"] = self.body.model_validate(read_json(request))
        except ValidationError as error:
            raise invalid_request(problems(error)) from None
        result = self.function(**arguments, **{name: given[name] for name in given if name in self.hints})
        if isinstance(result, EventStream):
            result.end_with(Login.of(request), self.permission)
        if isinstance(result, HttpResponseBase):
            return result
        return success(self.reply.validate_python(result, from_attributes=True))


class Router:
    """The routes under `/agent/PREFIX/`, or directly under `/agent/` with no prefix."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._endpoints: dict[str, dict[str, Endpoint]] = {}

    def route(self, method: str, name: str, permission: str | None) -> Callable[[F], F]:
        """Declare a route that needs `permission`. None admits any member, for the function to check."""

        def declare(function: F) -> F:
            route = "/".join(filter(None, ["agent", self._prefix, name]))
            self._endpoints.setdefault(route, {})[method] = Endpoint(function, permission)
            return function

        return declare

    get = partialmethod(route, "get")
    post = partialmethod(route, "post")
    put = partialmethod(route, "put")
    delete = partialmethod(route, "delete")

    @property
    def urls(self) -> list[URLPattern]:
        return [path(route, _view(endpoints)) for route, endpoints in self._endpoints.items()]


def _view(endpoints: dict[str, Endpoint]) -> Any:
    methods = {method: _method(endpoint) for method, endpoint in endpoints.items()}
    view: Any = type(
        "Route", (APIView,), {**methods, "endpoints": endpoints, "http_method_names": [*methods]}
    )
    return view.as_view()


def _method(endpoint: Endpoint) -> Any:
    # openapi.py fills in the request and the responses.
    @extend_schema(request=None, responses=None)
    def method(view: APIView, request: Any, **arguments: Any) -> HttpResponseBase:
        identity = request.user.identity()
        with charged_to(Share(identity.tenant_id)):
            return endpoint.answer(request._request, identity, arguments)

    return method


def _query_values(query: QueryDict, model: type[BaseModel]) -> dict[str, Any]:
    lists = {
        key
        for name, field in model.model_fields.items()
        if any(get_origin(kind) is list for kind in (field.annotation, *get_args(field.annotation)))
        for key in (name, field.alias)
    }
    values: dict[str, Any] = {}
    for key, texts in query.lists():
        given = [text for text in texts if text]
        if given and key in lists:
            values[key] = [item for text in given for item in text.split(",")]
        elif len(given) > 1:
            raise invalid_request([Problem((key,), _("This is given more than once. Give one value."))])
        elif given:
            values[key] = given[0]
    return values
