"""A call of a data interface: its request, and how that reads in a manifest."""

import re
from dataclasses import replace
from typing import Any

import httpx2
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agent_platform.errors import PlatformError, suggestion
from agent_platform.guards import jsontext, outbound
from agent_platform.validation import Problem
from tools import bodies, web
from tools.arguments import invalid_arguments, schema_problems, with_defaults
from tools.bindings import Binding
from tools.changes import Change, Late, Phrase, Unknown
from tools.interfaces import placeholders
from tools.interfaces.models import CODE, DataInterface
from tools.interfaces.placeholders import SECRET
from tools.registry import Call


def get_interface(tenant_id: int, code: Any) -> DataInterface | None:
    if not isinstance(code, str) or not re.match(CODE, code.strip()):
        return None
    return DataInterface.rows.of(tenant_id).filter(code=code.strip()).first()


def find_interface(tenant_id: int, code: str) -> DataInterface:
    if interface := get_interface(tenant_id, code):
        return interface
    codes = DataInterface.rows.of(tenant_id).values_list("code", flat=True)
    raise PlatformError(
        "DATA_INTERFACE_NOT_FOUND",
        _("There is no data interface %(code)r. %(fix)s")
        % {"code": code[:100], "fix": suggestion(code, codes)},
        status=404,
    )


def bindings(tenant_id: int, code: Any) -> list[Binding]:
    if interface := get_interface(tenant_id, code):
        return [interface.binding]
    return [Binding(f"interface:{code.strip()}")] if isinstance(code, str) else []


def describe(code: str, interface: DataInterface | None, params: Late[dict[str, Any]]) -> Change:
    detail: dict[str, Any] = {"params": params}
    if interface:
        # The query and the headers are left out, as someone may have typed a credential into them.
        detail = {"method": interface.method, "url": interface.url.partition("?")[0], **detail}
        if not isinstance(params, Unknown):
            detail["params"] = with_defaults(interface.params_schema, params)
    return Change(Phrase(gettext_noop("Call the interface %(code)s"), {"code": code}), code, detail)


def query(call: Call, code: str, params: dict[str, Any]) -> web.HttpResult:
    interface = find_interface(call.identity.tenant_id, code)
    if not interface.read_only:
        message = _("The interface %(code)s writes, so a read-only tool cannot call it. Use one that writes.")
        raise PlatformError("DATA_INTERFACE_WRITES", message % {"code": interface.code}, status=409)
    return _send(call, interface, params)


def invoke(call: Call, code: str, params: dict[str, Any]) -> web.HttpResult:
    interface = find_interface(call.identity.tenant_id, code)
    call.verify(interface.binding)
    call.change = describe(interface.code, interface, params)
    return _send(call, interface, params)


def _send(call: Call, interface: DataInterface, given: dict[str, Any]) -> web.HttpResult:
    params = with_defaults(interface.params_schema, given)
    named = placeholders.names([interface.url, *interface.headers.values()])
    used = [name for name in named if not name.startswith(SECRET)]
    rest = {name: value for name, value in params.items() if name not in used}
    found = schema_problems(interface.params_schema, params) or _unfit(interface, params, used, rest)
    if found:
        raise invalid_arguments(
            interface.code, [replace(each, path=("params", *each.path)) for each in found]
        )

    host = placeholders.host_of(interface.url)
    secrets = {
        name: web.secret_for(interface.tenant_id, name.removeprefix(SECRET), host)
        for name in named
        if name.startswith(SECRET)
    }
    values = {name: jsontext.as_text(params[name]) for name in used} | secrets
    url = web.with_query(
        placeholders.fill_url(interface.url, values), rest if interface.method == "GET" else {}
    )
    own = {name: placeholders.fill(template, values) for name, template in interface.headers.items()}
    headers, content = {} if interface.read_only else {"idempotency-key": call.idempotency_key}, None
    if interface.method != "GET" and (rest or interface.method != "DELETE"):
        headers["content-type"], content = _payload(interface, rest, bodies.ContentType.of(own))
    reply = outbound.send(
        interface.method,
        url,
        headers=headers | own,
        content=content,
        deadline=call.deadline,
        secrets=[
            each for value in secrets.values() for each in (value, placeholders.encoded(value, "secret"))
        ],
        writes=not interface.read_only,
    )
    if interface.read_only and reply.unread:
        raise PlatformError("OUTBOUND_REPLY_BROKEN", reply.unread, status=502)
    return web.HttpResult.of(reply)


def _payload(
    interface: DataInterface, params: dict[str, Any], content_type: bodies.ContentType
) -> tuple[str, bytes]:
    if _sends_form(interface):
        return bodies.FORM, bodies.form_content(params, content_type)
    return bodies.JSON, bodies.json_content(params, _("The argument params"), content_type)


def _sends_form(interface: DataInterface) -> bool:
    return bodies.ContentType.of(interface.headers).name == bodies.FORM


def _unfit(
    interface: DataInterface, params: dict[str, Any], used: list[str], rest: dict[str, Any]
) -> list[Problem]:
    """Values that the schema allows, and their place in the request doesn't."""
    found = [
        Problem((name,), _("The URL or a header needs this. Give text, a number, or true or false."))
        for name in used
        if not isinstance(params.get(name), str | int | float)
    ]
    if interface.method == "GET":
        fixed = httpx2.QueryParams(interface.url.partition("?")[2])
        found += [
            Problem((name,), _("The interface's URL sets this. Remove it.")) for name in rest if name in fixed
        ]
        nested = _("This goes in a query, which takes plain values or a list of them.")
    elif _sends_form(interface):
        nested = _("This goes in a form, which takes plain values or a list of them.")
    else:
        return found
    for name, value in rest.items():
        if any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value])):
            found.append(Problem((name,), nested))
    return found
