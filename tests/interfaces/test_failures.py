"""What a failing status, or a reply's charset, means for a run."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

from agent_platform import clock
from agent_platform.tenancy.secrets import store_secret
from tests.support.dsl import boom, echo, post, script, tool, workflow
from tests.support.servers import Answer
from tools.models import ToolDef

THRICE = {"maxAttempts": 3, "backoffMs": 0}


@pytest.mark.parametrize("status", [502, 504, 520, 524, 599])
def test_a_gateways_error_leaves_a_write_in_doubt(runs, partner, status):
    partner.on("POST", "/pay", Answer(status=status), {"paid": True})
    run = runs.run(workflow(post("pay", partner.url + "/pay", retry=THRICE, on_error="END")))
    assert (run.wait_at("pay")["kind"], len(partner.requests)) == ("in_doubt", 1)


@pytest.mark.parametrize("status", [500, 507])
def test_a_servers_own_error_fails_a_write_without_a_repeat(runs, partner, status):
    partner.on("POST", "/pay", Answer(status=status), {"paid": True})
    run = runs.run(workflow(post("pay", partner.url + "/pay", retry=THRICE)))
    assert (run.status, len(partner.requests)) == ("FAILED", 1)
    assert run.retry().status == "SUCCEEDED"


def test_reads_and_idempotent_writes_are_repeated_after_any_5xx(runs, partner, register):
    register("search", "POST /search", read_only=True)
    register("save", "POST /save", idempotent=True)
    for route in "GET /get", "GET /request", "POST /pay", "POST /search", "POST /save":
        partner.on(*route.split(), Answer(status=504), Answer(status=500), {})
    run = runs.run(
        workflow(
            tool("get", "http_get", {"url": partner.url + "/get"}, retry=THRICE),
            tool("request", "http_request", {"method": "GET", "url": partner.url + "/request"}, retry=THRICE),
            post("pay", partner.url + "/pay", retry=THRICE, idempotent=True),
            tool("search", "data_interface_query", {"code": "search"}, retry=THRICE),
            tool("save", "data_interface_invoke", {"code": "save"}, retry=THRICE),
        )
    )
    assert (run.status, len(partner.requests)) == ("SUCCEEDED", 15)


@pytest.mark.parametrize(("status", "outcome"), [(502, "INTERRUPTED"), (500, "FAILED")])
def test_a_get_that_writes_is_not_repeated_through_a_custom_tool(
    runs, partner, register, tenant, status, outcome
):
    register("order", "GET /order", read_only=False)
    ToolDef(tenant=tenant, tool_key="order_now", interface_code="order", risk_level="LOW").save()
    partner.on("GET", "/order", Answer(status=status), {})
    run = runs.run(workflow(tool("order", "order_now", retry=THRICE)))
    assert (run.status, len(partner.requests)) == (outcome, 1)


def test_a_gateways_error_leaves_an_undo_in_doubt(runs, partner):
    partner.on("POST", "/refund", Answer(status=504))
    refund = {"method": "POST", "url": partner.url + "/refund"}
    undo = {"compensate_ref": "http_request", "before_image": refund}
    partner.on("POST", "/pay", {})
    run = runs.run(
        workflow(post("pay", partner.url + "/pay", compensation=undo), boom("bad"), recovery="compensate")
    )
    assert run.wait_at()["kind"] == "in_doubt"


def test_a_failure_behind_a_redirect_is_in_doubt_if_the_write_may_be_done(
    refusal, register, partner, closed_url
):
    register("order", "GET /order", read_only=False)
    register("pay", "POST /pay")
    partner.on("GET", "/order", Answer(status=303, headers={"Location": closed_url}))
    partner.on("POST", "/pay", Answer(status=307, headers={"Location": "/moved"}))
    partner.on("POST", "/moved", Answer(status=504), Answer(status=503))
    doubts = [refusal("data_interface_invoke", code=code).in_doubt for code in ("order", "pay", "pay")]
    assert doubts == [True, True, False]


@pytest.mark.parametrize(
    ("method", "status", "as_date"), [("POST", 429, False), ("POST", 503, True), ("GET", 408, False)]
)
def test_a_repeat_waits_as_long_as_the_server_asks(runs, partner, later, method, status, as_date):
    when = format_datetime(clock.now() + timedelta(minutes=10), usegmt=True) if as_date else "600"
    partner.on(method, "/a", Answer(status=status, headers={"Retry-After": when}), {})
    args = {"method": method, "url": partner.url + "/a"}
    run = runs.run(workflow(tool("call", "http_request", args, retry=THRICE)))
    later(minutes=8)
    assert len(partner.requests) == 1
    later(minutes=3)
    assert (run.status, len(partner.requests)) == ("SUCCEEDED", 2)


def test_an_endless_retry_after_is_cut_to_the_longest_wait(runs, partner, later, settings):
    partner.on("POST", "/a", Answer(status=429, headers={"Retry-After": "inf"}), {})
    run = runs.run(workflow(post("pay", partner.url + "/a", retry=THRICE)))
    assert len(partner.requests) == 1
    later(days=settings.AGENT_MAX_WAIT_DAYS, seconds=1)
    assert run.status == "SUCCEEDED"


@pytest.mark.parametrize("when", ["soon", "-5", "nan", "Thu, 01 Jan 1970 00:00:00 GMT"])
def test_a_useless_retry_after_asks_for_no_wait(refusal, partner, when):
    partner.on("GET", "/", Answer(status=429, headers={"Retry-After": when}))
    assert not refusal("http_get", url=partner.url).retry_after


def test_an_error_edge_reads_the_status_headers_and_body_without_the_secret(runs, partner, tenant):
    store_secret(tenant.pk, "crm", "s3cret", ["127.0.0.1"])
    partner.on("GET", "/", Answer({"errors": ["bad key s3cret"]}, 422, {"X-Seen": "s3cret"}))
    call = tool(
        "call", "http_get", {"url": partner.url, "auth": {"secretName": "crm"}}, then="END", on_error="tell"
    )
    text = '{{call_error.status}} {{call_error.headers["x-seen"]}} {{call_error.body.errors[0]}}'
    dsl = workflow(call, echo("tell", text))
    run = runs.run(dsl)
    assert run.step("tell")["input"] == {"text": "422 [secret] bad key [secret]"}
    assert run.state["call_error"]["code"] == "OUTBOUND_STATUS"


def test_an_error_without_a_reply_has_the_same_keys(runs, closed_url):
    call = tool("call", "http_get", {"url": closed_url}, then="END", on_error="tell")
    run = runs.run(
        workflow(call, script("tell", "return [state.call_error.status, state.call_error.headers]"))
    )
    assert run.state["tell"] == [None, {}]


def test_an_errors_body_is_bounded_and_says_so(refusal, partner):
    partner.on("GET", "/", Answer({"trace": "名" * 200_000}, 500), Answer(b"\xff", 500))
    large, binary = (refusal("http_get", url=partner.url).details for _ in range(2))
    assert large["body"].startswith('{"trace":"名名')
    assert (len(large["body"].encode()) <= 65_536, "65,536" in large["bodyUnread"]) == (True, True)
    assert (binary["body"], "not text" in binary["bodyUnread"]) == (None, True)


@pytest.mark.parametrize(
    ("content_type", "content", "body"),
    [
        ("text/plain; charset=gb2312", "朱镕基".encode("gbk"), "朱镕基"),
        ("text/plain; charset=ISO-8859-1", b"\x805 caf\xe9", "€5 café"),
        ("text/plain; charset=Shift_JIS", "①".encode("cp932"), "①"),
        ("text/plain; charset=latin1", "\ufeffé".encode(), "é"),
        ("text/plain; charset=utf8mb4", "é".encode(), "é"),
        ("text/html", '<meta charset="gbk">张'.encode("gbk"), '<meta charset="gbk">张'),
        (
            "text/xml",
            b'<?xml version="1.0" encoding="latin1"?>\xe9',
            '<?xml version="1.0" encoding="latin1"?>é',
        ),
        ("application/json", '["<meta charset=gbk>é\ufffd"]'.encode(), ["<meta charset=gbk>é\ufffd"]),
    ],
)
def test_a_reply_is_read_as_browsers_read_it(use, partner, content_type, content, body):
    partner.on("GET", "/", Answer(content, headers={"Content-Type": content_type}))
    assert use("http_get", url=partner.url)["body"] == body


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("text/plain; charset=utf-8", b"caf\xe9 au lait"),
        ("text/plain; charset=gb2312", b"\x81 "),
        ("text/csv", "张三,1".encode("gbk")),
        ("image/png", b"\x89PNG\r\n\x1a\n\0\0"),
    ],
)
def test_bytes_are_neither_replaced_nor_guessed_at(refusal, partner, content_type, content):
    partner.on("GET", "/", Answer(content, headers={"Content-Type": content_type}))
    assert refusal("http_get", url=partner.url).code == "OUTBOUND_REPLY_NOT_TEXT"
