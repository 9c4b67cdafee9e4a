"""Forms, values that a template puts into a body, and the charset that a body is sent in."""

import csv
import io
import json
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pytest

from tests.support.dsl import boom, gate, post, script, tool, workflow
from tools.interfaces.models import DataInterface
from tools.models import ToolDef

FORM = "application/x-www-form-urlencoded"
INVOKE = "data_interface_invoke"
AWKWARD = ["R&D +1", "a \"b\" \\ 'c' <d>, e;\r\n\t名", "]]>", ">", "x]]", "100%25", ""]


@pytest.fixture(autouse=True)
def accepting(partner):
    partner.on("POST", "/a", {})


def request(partner, content_type=None, **args):
    return {"method": "POST", "url": partner.url + "/a", "headers": {"content-TYPE": content_type}, **args}


@pytest.fixture
def send(runs, partner):
    """Run one request for each value, as `v`, and return the runs."""

    def run(content_type, body, *values):
        runs.publish(
            workflow(tool("a", "http_request", request(partner, content_type, body=body)), inputs="v")
        )
        return [runs.run("job", v=value) for value in values]

    return run


def cells(body, separator=","):
    [row] = csv.reader(io.StringIO(body, newline=""), delimiter=separator)
    return row


@pytest.mark.parametrize(
    ("content_type", "body", "read"),
    [
        (FORM, "a=1&note={{v}}", lambda body: dict(parse_qsl(body, keep_blank_values=True))["note"]),
        ("application/json", '{"a\\"": 1, "note": "{{v}}"}', lambda body: json.loads(body)["note"]),
        ("application/vnd.api+json", '{"note": {{v}}}', lambda body: json.loads(body)["note"]),
        ("text/xml", "<a><!-- it's -->{{v}}</a>", lambda body: ElementTree.fromstring(body).text or ""),
        ("application/soap+xml", "<a b='{{v}}'/>", lambda body: ElementTree.fromstring(body).get("b")),
        ("text/xml", "<a><![CDATA[]]{{v}} ]]></a>", lambda body: ElementTree.fromstring(body).text[2:-1]),
        ("text/xml", "<a><![CDATA[{{v}}>]]></a>", lambda body: ElementTree.fromstring(body).text[:-1]),
        ("text/csv", "7,{{v}}", lambda body: cells(body)[1]),
        ("text/csv", "7;{{v}};8", lambda body: cells(body, ";")[1]),
        ("text/csv", '7,"Re: {{v}}"', lambda body: cells(body)[1][4:]),
        (None, "Note: {{v}}", lambda body: body[6:]),
    ],
)
def test_a_value_in_a_body_arrives_as_it_was(send, partner, content_type, body, read):
    send(content_type, body, *AWKWARD)
    assert [read(each.body.decode()) for each in partner.requests] == AWKWARD


def test_a_value_outside_quotes_keeps_its_json_type(send, partner):
    send("application/json", '[{{v}}, "{{v}}", {{v.gone?}}, "{{v.gone?}}"]', {"n": [1]})
    assert partner.requests[0].json == [{"n": [1]}, '{"n":[1]}', None, ""]


@pytest.mark.parametrize("body", ["{{v}}", "{{v}}\n"])
def test_a_body_that_is_one_placeholder_is_sent_as_it_is(send, partner, body):
    send("text/xml", body, "<a>&amp;</a>")
    assert partner.requests[0].body.strip() == b"<a>&amp;</a>"


def test_a_value_cannot_add_a_header_to_a_multipart_body(send, partner):
    start = '--edge\r\nContent-Disposition: form-data; name="'
    send("multipart/form-data; boundary=edge", start + '{{v}}"\r\n\r\n{{v}}\r\n--edge--', 'a"\nb')
    assert partner.requests[0].body.decode() == start + 'a%22%0Ab"\r\n\r\na"\nb\r\n--edge--'


@pytest.mark.parametrize(
    ("content_type", "body", "value", "cause"),
    [
        ("text/xml", "<a>{{v}}</a>", "\x07", "cannot hold the character"),
        ("text/html", "<a href={{v}}>", "x onclick=y", "Put quotes around"),
        ("text/csv", "7,Re: {{v}}", "a,b", "Quote that cell"),
        ("text/csv", "7,{{v}}{{v}}", "a,b", "Quote that cell"),
        ("multipart/mixed; boundary=edge", "--edge\r\n\r\n{{v}}\r\n--edge--", "\r\n--edge", "boundary"),
        (f"{FORM}; charset=ISO-8859-1", "a={{v}}", "名", "ISO-8859-1 cannot carry"),
        ("text/plain; charset=ISO-8859-1", "Pay {{v}}", "€5", "ISO-8859-1 cannot carry"),
    ],
)
def test_a_value_that_its_place_cannot_hold_is_refused(send, partner, content_type, body, value, cause):
    [run] = send(content_type, body, value)
    assert (run.status, partner.requests) == ("FAILED", [])
    assert cause in run.step("a")["errorMsg"]


def test_a_gate_shows_the_body_that_is_then_sent(runs, partner):
    call = tool("a", "http_request", request(partner, FORM, body="note={{v}}"))
    run = runs.run(workflow(gate("ask"), call, inputs="v"), v="R&D +1")
    shown = json.dumps(run.wait_at("ask"))
    assert run.approve().status == "SUCCEEDED"
    assert partner.requests[0].body == b"note=R%26D+%2B1"
    assert '"body": "note=R%26D+%2B1"' in shown


def test_a_body_is_unsettled_while_its_content_type_is(runs, partner):
    call = tool("a", "http_request", request(partner, "{{kind}}", body="note={{v}}"))
    run = runs.run(workflow(gate("ask"), script("kind", "return 'text/csv'"), call, inputs="v"), v="R&D")
    assert '"body": {"$unknown": "note={{v}}"}' in json.dumps(run.wait_at("ask"))


def test_an_undo_and_headers_from_a_variable_encode_too(runs, partner):
    args = request(partner, body="note={{v}}") | {"headers": "{{h}}"}
    pay = post(
        "pay", partner.url + "/a", compensation={"compensate_ref": "http_request", "before_image": args}
    )
    dsl = workflow(pay, boom("bad"), inputs="v h", recovery="compensate")
    runs.run(dsl, v="R&D +1", h={"Content-Type": FORM})
    assert partner.requests[-1].body == b"note=R%26D+%2B1"


@pytest.mark.parametrize(
    ("content_type", "args", "sent"),
    [
        (None, {"form": {"a": "R&D +1", "b": [1, True], "c": None}}, b"a=R%26D+%2B1&b=1&b=true"),
        (f"{FORM}; charset=GBK", {"form": {"名": "张"}}, b"%C3%FB=%D5%C5"),
        ("application/json; charset=gbk", {"json": ["张"]}, b'["\xd5\xc5"]'),
        ('text/plain; charset="ISO-8859-1"', {"body": "café"}, b"caf\xe9"),
        ("text/xml", {"body": '<?xml encoding="GBK"?>张'}, b'<?xml encoding="GBK"?>\xd5\xc5'),
    ],
)
def test_a_body_is_sent_in_the_charset_that_it_names(use, partner, content_type, args, sent):
    use("http_request", **request(partner, content_type, **args))
    [arrived] = partner.requests
    assert (arrived.body, arrived.headers.get_all("Content-Type")) == (sent, [content_type or FORM])


@pytest.mark.parametrize(
    ("content_type", "args", "cause"),
    [
        (FORM, {"json": {"a": 1}}, "Give the fields in form"),
        ("multipart/form-data", {"json": {"a": 1}}, "the body is JSON"),
        ("application/json", {"form": {"a": 1}}, "Remove the header"),
        (None, {"form": {"a": 1}, "body": "b"}, "not both"),
        ("text/plain; charset=klingon", {"body": "a"}, "no charset named"),
    ],
)
def test_a_body_that_is_not_what_its_header_says_is_refused(refusal, partner, content_type, args, cause):
    assert cause in refusal("http_request", **request(partner, content_type, **args)).message


@pytest.mark.parametrize(
    ("name", "args", "fix"),
    [
        ("http_get", {"url": "https://a.example", "headers": {"X-Key": "{{secret:crm}}"}}, "Sign in"),
        ("http_get", {"url": "https://a.example/?key={{ secret: crm }}"}, "Sign in"),
        (
            "http_request",
            {"method": "PUT", "url": "https://a.example", "json": ["{{secret:crm}}"]},
            "Sign in",
        ),
        (INVOKE, {"code": "add", "params": {"key": "{{secret:crm}}"}}, "interface's own URL"),
    ],
)
def test_a_secret_in_braces_fails_validation_and_says_where_it_goes(runs, name, args, fix):
    [error] = runs.validate(workflow(tool("a", name, args)))["errors"]
    assert "{{secret:crm}} is not filled in" in error["message"]
    assert fix in str(list(error.values())).replace("\\'", "'")


def test_a_secret_in_braces_is_never_sent_in_a_header(refusal, partner):
    error = refusal("http_request", **request(partner) | {"headers": {"X-Key": "Bearer {{secret:crm}}"}})
    assert ('"auth"' in error.message, partner.requests) == (True, [])


def test_an_interface_sends_a_form_if_its_header_or_the_call_says_so(use, register, partner, tenant):
    register("legacy", "POST /a", headers={"Content-Type": f"{FORM}; charset=GBK"})
    register("plain", "POST /{{path}}", params_schema={"properties": {"n": {"default": 1}}})
    register("search", "POST /a", read_only=True)
    ToolDef(tenant=tenant, tool_key="add", interface_code="legacy").save()
    use(INVOKE, code="legacy", params={"note": "张&"})
    use("add", note="R&D +1")
    use(INVOKE, code="plain", params={"path": "a"}, form={"note": "R&D +1"})
    use("data_interface_query", code="search", form={"tag": ["a", "b"]})
    sent = [each.body for each in partner.requests]
    assert sent == [b"note=%D5%C5%26", b"note=R%26D+%2B1", b"note=R%26D+%2B1&n=1", b"tag=a&tag=b"]
    assert {each.headers.get_content_type() for each in partner.requests} == {FORM}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"code": "add", "form": {"n": "one"}}, "form.n"),
        ({"code": "add", "form": {"n": 1, "deep": {"a": 1}}}, "plain values"),
        ({"code": "add", "params": {"n": 1}, "form": {"n": 2}}, "Give it once"),
        ({"code": "find", "form": {"n": 1}}, "has no body"),
    ],
)
def test_a_form_that_an_interface_cannot_take_is_refused_early(runs, refusal, register, args, cause):
    register("add", "POST /a", params_schema={"properties": {"n": {"type": "integer"}}, "required": ["n"]})
    register("find", "GET /a")
    assert cause in refusal(INVOKE, **args).message
    assert cause in str(runs.validate(workflow(tool("a", INVOKE, args)))["errors"])


def test_the_manifest_shows_an_interfaces_form(runs, register):
    register("add", "POST /a", params_schema={"properties": {"n": {"default": 1}}, "required": ["note"]})
    known = tool("a", INVOKE, {"code": "add", "form": {"n": 2, "note": "R&D"}})
    late = tool("b", INVOKE, {"code": "add", "form": "{{v}}"})
    first, second = (each["detail"] for each in runs.manifest(workflow(known, late, inputs="v"))["changes"])
    assert (first["params"], first["contentType"]) == ({"n": 2, "note": "R&D"}, FORM)
    assert "$unknown" in second["form"]


def test_the_admin_switches_an_interface_between_json_and_a_form(client, owner, tenant):
    client.force_login(owner)
    pages, rows = "/admin/interfaces/datainterface/", DataInterface.rows.of(tenant.pk)
    typed = {"code": "add", "method": "POST", "url": "https://crm.example/", "headers": "X-A: 1"}
    assert "has no body" in client.post(pages + "add/", typed | {"form": "on", "method": "GET"}).text
    assert "body is JSON" in client.post(pages + "add/", typed | {"headers": "Content-Type: text/xml"}).text
    client.post(pages + "add/", typed | {"form": "on"})
    assert rows.get().headers == {"X-A": "1", "Content-Type": FORM}

    page = f"{pages}{rows.get().pk}/change/"
    assert client.get(page).context["adminform"].form["form"].value() is True
    client.post(page, typed | {"headers": f"X-A: 1\ncontent-type: {FORM}"})
    assert rows.get().headers == {"X-A": "1"}
