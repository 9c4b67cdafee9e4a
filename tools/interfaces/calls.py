"""A call of a data interface: its request, and how that reads in a manifest."""

import re
from dataclasses import replace
from typing import Any, NoReturn

import httpx2
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from agent_platform.errors import PlatformError, suggestion
from agent_platform.guards import jsontext, outbound
from agent_platform.resources import KINDS
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import Problem
from tools.arguments import invalid_arguments, schema_problems, with_defaults
from tools.bindings import Binding
from tools.changes import Change, ChangeKind, Late, NotProbed, Phrase, Rehearsal, Unknown
from tools.details import Detail
from tools.http import bodies
from tools.http import calls as http_calls
from tools.interfaces import placeholders
from tools.interfaces.models import CODE, DataInterface
from tools.interfaces.placeholders import SECRET
from tools.registry import Call
from tools.simulation import SimulatedCall

Values = dict[str, Any]


def get_interface(tenant_id: int, code: Any) -> DataInterface | None:
    if not isinstance(code, str) or not re.match(CODE, code.strip()):
        return None
    return DataInterface.rows.of(tenant_id).filter(code=code.strip()).first()


def find_interface(identity: Identity, code: str) -> DataInterface:
    if interface := get_interface(identity.tenant_id, code):
        return interface
    codes = [each.code for each in KINDS["interfaces"].known_to(identity)]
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


def merged(params: Late[Values], form: Late[Values | None]) -> Any:
    """Return all of a call's parameters, or None if either part is not an object yet."""
    if form is None:
        return params
    return params | form if isinstance(params, dict) and isinstance(form, dict) else None


def placed(problems: list[Problem], form: Late[Values | None]) -> list[Problem]:
    """Put each problem with the merged parameters under the argument that it concerns."""
    fields = form if isinstance(form, dict) else {}
    return [
        replace(each, path=("form" if each.path and each.path[0] in fields else "params", *each.path))
        for each in problems
    ]


class InterfaceDetail(Detail, name="interface.call", kind=ChangeKind.DATA_INTERFACE):
    """`method` and `url` are left out if the interface isn't registered."""

    method: str | None = None
    url: str | None = None
    params: Late[Values]
    form: Late[Values] | None = None
    """Present only where it cannot be merged into `params`, as one of the two is Unknown."""
    content_type: str | None = None

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("call %(count)d interface", "call %(count)d interfaces", count)


def describe(
    code: str, interface: DataInterface | None, params: Late[Values], form: Late[Values | None] = None
) -> Change:
    given = merged(params, form)
    detail: Values = {"params": params, "form": form} if given is None else {"params": given}
    if interface:
        # The query and the headers are left out, as someone may have typed a credential into them.
        detail = {"method": interface.method, "url": interface.url.partition("?")[0], **detail}
        if isinstance(given, dict):
            detail["params"] = with_defaults(interface.params_schema, given)
    if form is not None or (interface and interface.sends_form):
        detail["contentType"] = bodies.FORM
    summary = Phrase(gettext_noop("Call the interface %(code)s"), {"code": code})
    return Change(summary, code, InterfaceDetail(**detail))


def query(call: Call, code: str, params: Values, form: Values | None = None) -> http_calls.HttpResult:
    interface = find_interface(call.identity, code)
    if not interface.read_only:
        message = _("The interface %(code)s writes, so a read-only tool cannot call it. Use one that writes.")
        raise PlatformError("DATA_INTERFACE_WRITES", message % {"code": interface.code}, status=409)
    return _send(call, interface, params, form)


def invoke(call: Call, code: str, params: Values, form: Values | None = None) -> http_calls.HttpResult:
    interface = find_interface(call.identity, code)
    call.verify(interface.binding)
    call.change = describe(interface.code, interface, params, form)
    return _send(call, interface, params, form)


def simulate(call: SimulatedCall, code: str, params: Values, form: Values | None = None) -> NoReturn:
    """Make the checks that `invoke` makes before it sends. The result cannot be predicted."""
    interface = find_interface(call.rehearsal.identity, code)
    if found := problems(interface, params, form):
        raise invalid_arguments(interface.code, found)
    call.change = describe(interface.code, interface, params, form)
    raise NotProbed


def validate(rehearsal: Rehearsal, code: Any, params: Late[Values], form: Any = None) -> list[Problem]:
    """Return a call's `problems`. It has none if its interface is missing, which is another finding."""
    if not isinstance(code, str):
        return []
    interface = rehearsal.read(("interface", code), lambda: get_interface(rehearsal.tenant_id, code))
    return problems(interface, params, form) if interface else []


def problems(interface: DataInterface, given: Late[Values], form: Late[Values | None]) -> list[Problem]:
    """Return what is wrong with a call, whatever its Unknown values turn out to be."""
    if form is not None and interface.method == "GET":
        return [Problem(("form",), _("The interface is a GET, which has no body. Use params."))]
    if not isinstance(params := merged(given, form), dict):
        return []
    params = with_defaults(interface.params_schema, params)
    found = schema_problems(interface.tenant_id, interface.params_schema, params)
    found = found or _unfit(interface, params, form is not None)
    return placed(found, form)


def _send(call: Call, interface: DataInterface, given: Values, form: Values | None) -> http_calls.HttpResult:
    if found := problems(interface, given, form):
        raise invalid_arguments(interface.code, found)
    params = with_defaults(interface.params_schema, merged(given, form))
    named = placeholders.names([interface.url, *interface.headers.values()])
    used = [name for name in named if not name.startswith(SECRET)]
    rest = {name: value for name, value in params.items() if name not in used}

    host = placeholders.host_of(interface.url)
    secrets = {
        name: http_calls.secret_for(interface.tenant_id, name.removeprefix(SECRET), host)
        for name in named
        if name.startswith(SECRET)
    }
    values = {name: jsontext.as_text(params[name]) for name in used} | secrets
    url = http_calls.with_query(
        placeholders.fill_url(interface.url, values), rest if interface.method == "GET" else {}
    )
    own = {name: placeholders.fill(template, values) for name, template in interface.headers.items()}
    headers, content = {} if interface.read_only else {"idempotency-key": call.idempotency_key}, None
    if interface.method != "GET" and (rest or interface.method != "DELETE"):
        headers["content-type"], content = payload(rest, bodies.ContentType.of(own), form is not None)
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
        tenant_id=interface.tenant_id,
        resendable=interface.read_only,
    )
    if interface.read_only and reply.unread:
        raise PlatformError("OUTBOUND_REPLY_BROKEN", reply.unread, status=502)
    return http_calls.HttpResult.of(reply)


def payload(params: Values, content_type: bodies.ContentType, as_form: bool = False) -> tuple[str, bytes]:
    """Return the body's default Content-Type and its bytes."""
    if as_form or content_type.name == bodies.FORM:
        return bodies.FORM, bodies.form_content(params, content_type)
    return bodies.JSON, bodies.json_content(params, _("The argument params"), content_type)


def _unfit(interface: DataInterface, params: Values, as_form: bool) -> list[Problem]:
    """Find the values that the schema allows, and their place in the request doesn't."""
    named = placeholders.names([interface.url, *interface.headers.values()])
    rest = {name: value for name, value in params.items() if name not in named}
    found = [
        Problem((name,), _("The URL or a header needs this. Give text, a number, or true or false."))
        for name in named
        if not name.startswith(SECRET) and not isinstance(params.get(name), str | int | float | Unknown)
    ]
    if interface.method == "GET":
        fixed = httpx2.QueryParams(interface.url.partition("?")[2])
        found += [
            Problem((name,), _("The interface's URL sets this. Remove it.")) for name in rest if name in fixed
        ]
        nested = _("This goes in a query, which takes plain values or a list of them.")
    elif as_form or interface.sends_form:
        nested = _("This goes in a form, which takes plain values or a list of them.")
    else:
        return found
    for name, value in rest.items():
        if any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value])):
            found.append(Problem((name,), nested))
    return found
