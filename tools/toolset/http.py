"""Tools that call any web address."""

import re
from typing import Annotated, Any, Literal, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field, field_validator, model_validator

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound
from agent_platform.guards.redaction import CREDENTIAL, MASK, without_credentials
from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.changes import Change, Late, Phrase, Rehearsal, Unknown, is_known
from tools.http import bodies
from tools.http import calls as http_calls
from tools.http.calls import HttpResult, Scalar
from tools.http.details import RequestDetail
from tools.registry import Body, Call, Fixed, JsonBody, Risk, Url, tool
from tools.simulation import Simulation

Fields = Late[dict[str, Late[Scalar | list[Late[Scalar]]]]]


class Auth(StrictModel):
    secret_name: Annotated[
        Fixed, Hint("Secret", "One of the stored secrets.", names="secrets", sent_to="url")
    ]
    header: Annotated[Late[str], Hint(help="The header that carries it.", advanced=True)] = "Authorization"
    prefix: Annotated[Late[str], Hint(help="Put before the secret.", advanced=True)] = "Bearer "


class HttpGet(StrictModel):
    url: Annotated[Late[Url], Hint("Address", "It begins with https:// or http://.")]
    query: Annotated[Fields, Hint(advanced=True)] = {}
    """Added to the URL's own query. A list repeats the name, and null leaves it out."""
    headers: Annotated[Late[dict[str, Late[Scalar]]], Hint(help="Sent with the request.", advanced=True)] = {}
    auth: Annotated[Auth | None, Hint("Sign in")] = None
    """Sends a stored secret, if the URL's host is listed on it."""


class HttpRequest(HttpGet):
    method: Annotated[
        Late[Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]],
        Hint(help="POST usually creates, PUT and PATCH change."),
    ]
    json_value: Annotated[JsonBody, Hint("JSON body", widget="json")] = Field(None, alias="json")
    """Any value, sent as JSON."""
    form: Annotated[
        Fields | None,
        Hint("Form body", "In place of JSON: fields, as a web form sends them.", advanced=True),
    ] = None
    """Fields, sent URL-encoded as `query` is."""
    body: Annotated[
        Late[Body | None],
        Hint(
            "Text body",
            "In place of JSON. Name its Content-Type in the headers.",
            widget="text",
            advanced=True,
        ),
    ] = None
    """Text. Name its Content-Type in `headers`."""

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="after")
    def _one_payload(self) -> Self:
        payloads = {"json": self.json_value, "form": self.form, "body": self.body}
        if len(given := [name for name, value in payloads.items() if value is not None]) > 1:
            raise ValueError(_("Give %(one)s or %(other)s, not both.") % {"one": given[0], "other": given[1]})
        # Encoding it here lets validation, a dry run and a trial refuse what the real call would.
        if is_known([self.headers, *payloads.values()]):
            try:
                self.payload()
            except PlatformError as error:
                raise ValueError(error.message) from None
        return self

    @property
    def sends_json(self) -> bool:
        """`"json": null` is sent too, unless there is another body."""
        return "json_value" in self.model_fields_set and self.form is None and self.body is None

    def payload(self: Any) -> tuple[str, bytes] | None:
        """Return the body's default Content-Type and its bytes, if there is a body."""
        content_type = bodies.ContentType.of(self.headers)
        if self.form is not None:
            return bodies.FORM, bodies.form_content(self.form, content_type)
        if self.body is not None:
            return bodies.TEXT, bodies.text_content(self.body, content_type)
        if self.sends_json:
            return bodies.JSON, bodies.json_content(self.json_value, _("The argument json"), content_type)
        return None


@tool(title="Read a web address", risk=Risk.READ_ONLY, permissions=["agent:http:get"])
def http_get(call: Call, args: HttpGet) -> HttpResult:
    """Reads a web address. A status of 400 or more is a failure."""
    return _send(call, "GET", args, {}, None)


def _describe(rehearsal: Rehearsal, args: HttpRequest) -> Change:
    url = _masked_url(str(args.url).strip())
    detail: dict[str, Any] = {
        "method": args.method,
        "url": Unknown(url) if isinstance(args.url, Unknown) else url,
        "query": without_credentials(args.query),
        "headers": without_credentials(args.headers),
        "auth": args.auth and {"secretName": args.auth.secret_name},
        "form": args.form,
        "body": args.body,
    }
    detail = {name: value for name, value in detail.items() if value}
    if args.sends_json:
        detail["json"] = args.json_value
    address = url.partition("?")[0]
    summary = Phrase(gettext_noop("Send %(method)s to %(url)s"), {"method": str(args.method), "url": address})
    return Change(summary, address, RequestDetail(**detail))


@tool(
    title="Send a web request",
    risk=Risk.HIGH,
    permissions=["agent:http:request"],
    detail=RequestDetail,
    describe=_describe,
    announces_send=True,
    simulation=Simulation(placeholder=http_calls.EMPTY_RESULT),
)
def http_request(call: Call, args: HttpRequest) -> HttpResult:
    """Sends a request that may change something at a web address. A status of 400 or more is a failure."""
    headers, content = {}, None
    if args.method not in outbound.READING_METHODS:
        headers["idempotency-key"] = call.idempotency_key
    if payload := args.payload():
        headers["content-type"], content = payload
    return _send(call, str(args.method), args, headers, content)


def _send(call: Call, method: str, args: Any, defaults: dict[str, str], content: bytes | None) -> HttpResult:
    # A body is data, which may well mention a placeholder. A step checks the template that it is made from.
    addressing = [args.url, args.query, args.headers, args.auth and args.auth.prefix]
    if name := http_calls.secret_named_in(jsontext.dumps(addressing)):
        raise http_calls.secret_not_filled_in(name)
    url = http_calls.with_query(args.url, args.query)
    # Of names that differ only in case, the last is sent.
    headers = defaults | {
        name: jsontext.as_text(value) for name, value in args.headers.items() if value is not None
    }
    secrets = []
    if args.auth:
        http_calls.check_holds_secret(args.auth.header)
        secrets.append(http_calls.secret_for(call.identity.tenant_id, args.auth.secret_name, url.host))
        headers = {name: value for name, value in headers.items() if name.lower() != args.auth.header.lower()}
        headers[args.auth.header] = args.auth.prefix + secrets[0]
    reply = outbound.send(
        method,
        url,
        headers=headers,
        content=content,
        deadline=call.deadline,
        secrets=secrets,
        tenant_id=call.identity.tenant_id,
        # http_request is a write whatever its method, and is never repeated unasked.
        resendable=not isinstance(args, HttpRequest),
    )
    return HttpResult.of(reply)


def _masked_url(url: str) -> str:
    """Mask the credentials in a URL. It works on the text, which may be a template or invalid."""
    address, mark, query = url.partition("#")[0].partition("?")
    pairs = [pair.partition("=") for pair in query.split("&")]
    query = "&".join(
        name + sign + (MASK if sign and CREDENTIAL.search(name) else value) for name, sign, value in pairs
    )
    return re.sub(r"^(\w+://)[^/]*@", rf"\1{MASK}@", address) + mark + query
