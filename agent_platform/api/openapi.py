"""The OpenAPI document. drf-spectacular finds the routes, and their types describe them."""

import inspect
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.templatetags.static import static
from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularSwaggerView
from pydantic import TypeAdapter
from rest_framework.exceptions import NotAuthenticated

from agent_platform.api.router import Endpoint
from agent_platform.api.schemas import COMPONENTS
from agent_platform.api.streams import EventStream

_COMPONENT = "#/components/schemas/{model}"
_FAILURE = {
    "type": "object",
    "required": ["code", "error", "data", "msg"],
    "properties": {
        "code": {"type": "integer", "description": "The HTTP status."},
        "error": {"type": "string", "description": "A stable name, such as REQUEST_INVALID."},
        "data": {"description": "Details, or null."},
        "msg": {"type": "string"},
    },
}


class _Bearer(OpenApiAuthenticationExtension):
    target_class = "agent_platform.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class _Session(SessionScheme):
    target_class = "agent_platform.api.authentication.SessionAuthentication"
    name = "session"


class DocsView(SpectacularSwaggerView):
    @extend_schema(exclude=True)
    def get(self, *args: Any, **kwargs: Any) -> Any:
        response = super().get(*args, **kwargs)
        # In place of the library's inline script, which the content policy forbids.
        response.data["script_url"] = static("agent_platform/api-docs.js")
        return response

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, NotAuthenticated) and "text/html" in self.request.headers.get("Accept", ""):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(exc)


def describe_endpoints(result: dict[str, Any], generator: Any, **_context: Any) -> dict[str, Any]:
    """Fill in each route's types, as a post-processing hook, and return the document.

    All types go to pydantic together, which keeps namesakes apart.
    """
    operations: dict[Endpoint, dict[str, Any]] = {
        callback.cls.endpoints[method.lower()]: result["paths"][path][method.lower()]
        for path, _regex, method, callback in generator.endpoints
        if hasattr(callback.cls, "endpoints")
    }
    types: list[Any] = [(endpoint, "serialization", endpoint.reply) for endpoint in operations]
    types += [
        (endpoint, "validation", TypeAdapter(endpoint.body)) for endpoint in operations if endpoint.body
    ]
    types += [(endpoint.query, "validation", TypeAdapter(endpoint.query)) for endpoint in operations]
    types += [(kind, "serialization", TypeAdapter(kind)) for kind in COMPONENTS]
    schemas, shared = TypeAdapter.json_schemas(types, ref_template=_COMPONENT)
    components = shared.get("$defs", {})

    queries = set()
    for endpoint, operation in operations.items():
        query_name = schemas[endpoint.query, "validation"]["$ref"].rpartition("/")[2]
        queries.add(query_name)
        operation["parameters"] = operation.get("parameters", []) + _parameters(components[query_name])
        operation["description"] = _description(endpoint)
        if endpoint.body is not None:
            is_required = any(field.is_required() for field in endpoint.body.model_fields.values())
            operation["requestBody"] = {"required": is_required, **_json(schemas[endpoint, "validation"])}
        operation["responses"] = {
            "200": {"description": "Success", **_success(endpoint, schemas[endpoint, "serialization"])},
            "default": {"description": "Failure", **_json({"$ref": _COMPONENT.format(model="Failure")})},
        }
    named = {name: schema for name, schema in components.items() if name not in queries}
    result["components"].setdefault("schemas", {}).update(named, Failure=_FAILURE)
    return result


def _description(endpoint: Endpoint) -> str:
    needs = f"Needs `{endpoint.permission}`." if endpoint.permission else None
    return "\n\n".join(filter(None, [inspect.getdoc(endpoint.function), needs]))


def _parameters(query: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        for name, schema in query["properties"].items()
    ]


def _success(endpoint: Endpoint, data: dict[str, Any]) -> dict[str, Any]:
    properties = {"code": {"const": 0}, "data": data, "msg": {"type": "string"}}
    envelope = {"type": "object", "required": [*properties], "properties": properties}
    if endpoint.response_class is None:
        return _json(envelope)
    if issubclass(endpoint.response_class, EventStream):
        return {
            "content": {"text/event-stream": {"schema": {**envelope, "description": "Each `data:` line."}}}
        }
    return {"content": {"*/*": {"schema": {"type": "string"}}}}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
