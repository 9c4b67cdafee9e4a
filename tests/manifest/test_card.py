import re
from html import unescape

from django.template import Context, Template
from django.test import Client
from django.utils.html import strip_tags

from tests.manifest.showcase import lending
from tests.support.dsl import call, each, echo, event, gate, note, post, tool, when, workflow
from tests.support.servers import Reset


def html(manifest):
    return Template("{% load manifest %}{% manifest_card manifest %}").render(Context({"manifest": manifest}))


def words(page):
    """What is read, with a bar after each cell."""
    return " ".join(unescape(strip_tags(re.sub("</t[dh]>", " | ", page))).split())


def missing(page, *parts):
    return [part for part in parts if part not in words(page)]


def test_a_json_body_that_is_one_text_is_not_drawn_as_an_object(runs):
    def card(body):
        return words(html(runs.manifest(workflow(post("send", "https://shop.example/", body), inputs="o"))))

    for text in '{"id": "{{$.o.id}}"}', '{"id": 7}', "{{$.o.id}} and more":
        assert re.search(r'Body \| ".*" sent as one text in quotes', card(text)), text
    for value in {"id": "{{$.o.id}}"}, "{{$.o}}", {"{{$.o.key}}": 1}:
        assert "Body" in card(value)
        assert "one text" not in card(value)


def test_each_kind_of_change_reads_without_json(runs):
    page = html(runs.manifest(lending()))
    assert words(page).startswith("Will create 1 table")
    assert not missing(
        page,
        "Step “Make the table” · once approved at “Go ahead” · cannot be undone",
        "item | Text, up to 40 characters | Yes | | What is lent |",
        "No two rows share | item |",
        "due | Date |",
        "State | state | select: Lent out (out), Returned (back) |",
        "Field | Before | After | fee › title | Fee | Daily fee | Dry run passed",
        "item | drill | fee | 5.00 |",
        "Review | owner |",
        "Method | POST | Address | https://stores.example/loans | Header › Authorization | [secret] |",
        "Body › loan › to | ‹who› decided later |",
        "If the run is undone Undo what row wrote",
        "No answer in 2 days is a rejection.",
        "rest: pauses for 1 minute 30 seconds.",
    )
    assert "<details><summary>SQL</summary><pre>CREATE TABLE" in page
    assert set(re.findall(r'manifest-(\w+)">Not probed', page)) == {"unsure"}
    assert not {"{", "$"} & set(words(page))


def test_changing_nothing_being_degraded_and_failing_each_say_so(runs, make_table):
    calm, blind = (
        html(runs.manifest(workflow(echo("a")))),
        html(runs.manifest(workflow(call("sub", "absent")))),
    )
    assert ("manifest-nothing" in calm, "manifest-degraded" in blind) == (True, True)
    assert not missing(calm, "Changes nothing", "Every step was looked at. 1 tool call only reads.")
    assert not missing(blind, "High risk", "anything may change", "sub: The sub-workflow absent cannot run")
    make_table("biz_loans")
    assert not missing(
        html(runs.manifest(lending())), "Dry run failed Conflict The table biz_loans already exists"
    )


def test_a_gate_says_what_it_holds_back_and_what_it_leaves_out(runs):
    nodes = (
        note("early"),
        gate("ask", onReject="continue"),
        when("pick", "hitl_approved", yes="pay", no="paid"),
        note("pay"),
        event("paid", "paid", timeout=3600),
        note("log", "{{$.paid}}"),
    )
    assert not missing(
        html(runs.run(workflow(*nodes)).wait_at()["manifest"]),
        "1 other change of this workflow cannot follow from here",
        "Step “pay” · only in some cases · once this is approved",
        "Step “log” · always · may happen even if this is rejected",
        "waits for the event paid, for up to 1 hour.",
        "Outside data in paid reaches the argument text of log.",
    )


def test_a_hundred_items_are_one_table_and_the_one_that_fails_stands_alone(runs, make_form, use):
    make_form()
    for number in range(99):
        use("form_data_create", code="orders", data={"sku": f"S{number}", "price": 10, "quantity": 1})
    args = {"code": "orders", "pk": "{{$.item}}", "data": {"price": "{{$.item}}", "quantity": 2}}
    loop = each("all", [tool("set", "form_data_update", args, name="Reprice")], itemsVar="ids")
    page = html(
        runs.run(workflow(gate("ask"), loop, inputs="ids"), ids=list(range(1, 101))).wait_at()["manifest"]
    )
    assert re.findall("<strong>(.*)</strong>", page) == ["Reprice: 99 changes", "Change row 100 of orders"]
    assert (words(page).count("quantity | 1 | 2 |"), words(page).count("| 10.00 → ")) == (1, 98)
    assert not missing(
        page, "Change row 99 of orders | 10.00 → 99.00 |", "10.00 unchanged", "1 change fails its dry run."
    )


def test_no_value_is_lost_or_becomes_markup_whatever_its_shape(runs):
    value = {
        "<img src=x>": "<b>bold</b>",
        "items": ["a, b", "c"],
        "flags": [True, None, "", 0],
        "a": {"b": 1},
        "a › b": 2,
        "posing": {"$cut": True, "bytes": 1, "preview": "", "payee": "stores"},
    }
    dsl = workflow(gate("ask"), each("all", [note("write", "{{$.item}}")], itemsVar="list"), inputs="list")
    page = html(runs.run(dsl, list=[value, value]).wait_at()["manifest"])
    assert "<img" not in page
    assert not missing(
        page,
        "<img src=x> | <b>bold</b> |",
        "items › 1 | a, b | text › items › 2 | c |",
        "1 | Yes | text › flags › 2 | no value | text › flags › 3 | empty | text › flags › 4 | 0 |",
        "a › b | 1 | text › a › b | 2 |",
        "payee | stores |",
    )
    many = [{"n": number} for number in range(500)]
    assert '{"n": 499}]' in words(html(runs.run("job", list=[many]).wait_at()["manifest"]))


def test_a_receipt_marks_what_is_cut_and_what_is_in_doubt(runs, owner, partner):
    partner.on("POST", "/pay", Reset())
    run, browser = runs.run(workflow(note("long", "x" * 9000), post("pay", partner.url + "/pay"))), Client()
    browser.force_login(owner)
    page = browser.get(f"/admin/workflows/execution/{run.id}/change/").text
    assert not missing(
        page,
        "Made 1 change for certain",
        "may or may not have happened pay",
        "x… cut: this is the start of 8.8 KB",
    )


def test_a_deployment_names_the_key_whose_process_it_replaces(runs):
    args = {"key": "payments", "name": "Holidays", "steps": [{"name": "Review", "users": ["owner"]}]}
    page = html(runs.manifest(workflow(tool("deploy", "process_create_and_deploy", args))))
    assert not missing(page, "Holidays", "Process key | payments |")
