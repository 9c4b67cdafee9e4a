"""An answer that cannot work is refused when it is given, or asked for again when the run finds that out."""

import pytest

from tests.support.dsl import (
    call,
    each,
    echo,
    event,
    gate,
    note,
    parallel,
    post,
    script,
    tool,
    when,
    workflow,
)
from tests.support.runs import RUNS, notes
from tests.support.servers import Answer, Reset

HAPPENED = {"outcome": "happened"}
WHOLE = {**HAPPENED, "result": {"body": {"id": 7}}}
READS_ID = note("keep", "{{$.pay.body.id}}")
COMPUTES_ID = script("id", "return state.pay.body.id"), note("keep", "{{$.id}}")


@pytest.fixture
def pay(partner):
    """A step whose write is always in doubt."""
    partner.on("POST", "/pay", Reset())
    return post("pay", partner.url + "/pay")


@pytest.fixture
def prices(make_form, use):
    make_form()
    return lambda: [row["price"] for row in use("form_data_page", code="orders")["list"]]


def add(price="{{$.price}}", sku="A", **keys):
    return tool("add", "form_data_create", {"code": "orders", "data": {"sku": sku, "price": price}}, **keys)


def edit(**values):
    return {"hitl_approved": True, **values}


def result(**body):
    return {**HAPPENED, "result": {"body": body}}


def refusal(run, feedback, path=None):
    reply = run.resume(feedback, path)
    assert (reply.status, reply.error) == (400, "WORKFLOW_FEEDBACK_INVALID")
    return reply.msg


ASK = gate("ask", editable=["price"])
TO_TEXT = script("text", "return String(state.price)")

# Known when the answer is given


@pytest.mark.parametrize("feedback", [HAPPENED, {**HAPPENED, "result": {"id": 7}}])
def test_a_result_that_lacks_what_a_later_step_reads_is_refused(runs, pay, feedback):
    run = runs.run(workflow(pay, note("between"), READS_ID))
    assert "(keep). Give it with: result.body.id." in refusal(run, feedback)
    assert (run.answer(WHOLE).status, notes()) == ("SUCCEEDED", ["between", "7"])


@pytest.mark.parametrize("reader", ["sub-workflow", "after its branch", "collect", "undo"])
def test_so_is_one_that_is_read_further_away(runs, pay, reader):
    runs.publish(workflow(READS_ID, id="child", inputs="pay"))
    undo = {"compensate_ref": "note_add", "before_image": {"text": "{{$.pay.body.id}}"}}
    nodes = {
        "sub-workflow": [pay, call("sub", "child", inputMap={"pay": "{{$.pay}}"})],
        "after its branch": [parallel("both", [pay], [echo("other")]), READS_ID],
        "collect": [each("loop", [pay], times=1, collect="{{$.pay.body.id}}", outputVar="ids")],
        "undo": [{**pay, "compensation": undo}],
    }
    run = runs.run(workflow(*nodes[reader]))
    assert "result.body.id" in refusal(run, HAPPENED)
    assert run.answer(WHOLE).status == "SUCCEEDED"


def test_no_result_is_needed_where_the_workflow_copes_without(runs, pay):
    guard = when("has", "pay.body.id", "not_empty", yes="keep", no="END")
    run = runs.run(workflow(pay, note("perhaps", "{{$.pay.body.id?}}"), guard, READS_ID))
    assert run.answer(HAPPENED).status == "SUCCEEDED"


def test_a_cancelled_run_needs_no_result_for_steps_that_will_not_run(runs, pay):
    assert runs.run(workflow(pay, READS_ID)).cancel().answer(HAPPENED).status == "CANCELLED"


def test_an_edit_that_a_later_write_would_refuse_is_refused(runs, prices):
    run = runs.run(workflow(ASK, add(), inputs="price"), price=10)
    assert "add would fail" in (message := refusal(run, edit(price=10.555)))
    assert "price" in message
    assert (run.answer(edit(price=10.55)).status, prices()) == ("SUCCEEDED", ["10.55"])


def test_so_is_one_to_an_item_a_unique_value_or_an_address(runs, prices, use):
    use("form_data_create", code="orders", data={"sku": "taken"})
    loop = each("loop", [add("{{$.item.price}}", "{{$.item.sku}}")], itemsVar="list")
    mail = tool("mail", "send_email", {"to": "{{$.to}}", "subject": "Done", "body": "Done"})
    dsl = workflow(gate("ask", editable=["list", "to"]), loop, mail, inputs="list to")
    run = runs.run(dsl, list=[], to="a@example.com")
    assert "price" in refusal(run, edit(list=[{"sku": "A", "price": 1}, {"sku": "B", "price": "free"}]))
    assert "unique" in refusal(run, edit(list=[{"sku": "taken", "price": 1}]))
    assert "item.price" in refusal(run, edit(list=[{"sku": "A"}]))
    assert "mail address" in refusal(run, edit(to="nobody"))


def test_a_rejection_is_taken_whatever_its_edits(runs, prices):
    run = runs.run(workflow(ASK, add(), inputs="price"), price=10)
    assert run.answer({"hitl_approved": False, "price": 10.555}).status == "REJECTED"


def test_an_edit_is_taken_if_it_leads_away_from_the_write_or_to_its_error_edge(runs, prices, use):
    use("form_data_create", code="orders", data={"sku": "taken"})
    small = when("small", "price", "lt", 10, yes="add", no="END")
    run = runs.run(workflow(ASK, small, add(), inputs="price"), price=1)
    assert run.answer(edit(price=10.555)).status == "SUCCEEDED"
    handled = add(1, "{{$.sku}}", on_error="known", then="END"), note("known")
    run = runs.run(workflow(gate("ask", editable=["sku"]), *handled, inputs="sku"), sku="new")
    assert (run.answer(edit(sku="taken")).status, notes()) == ("SUCCEEDED", ["known"])


# Found out by the run


@pytest.mark.parametrize("shape", ["next", "after a write", "after its branch", "in a loop"])
def test_a_retry_asks_again_for_a_result_that_a_script_could_not_use(runs, pay, partner, shape):
    nodes = {
        "next": [pay, *COMPUTES_ID],
        "after a write": [pay, note("between"), *COMPUTES_ID],
        "after its branch": [parallel("both", [pay], [echo("other")]), *COMPUTES_ID],
        "in a loop": [pay, each("loop", COMPUTES_ID, times=1)],
    }
    run = runs.run(workflow(*nodes[shape])).answer(HAPPENED)
    assert run.status == "FAILED"
    wait = run.retry().wait_at()
    assert (wait["kind"], wait["nodeId"], "id then failed" in wait["message"]) == ("in_doubt", "pay", True)
    assert run.client.get(RUNS + "execution/receipt", id=run.id).ok()["inDoubt"] == []
    assert "recorded as made" in refusal(run, {"outcome": "repeat"})
    assert run.answer(HAPPENED).status == "FAILED"
    assert (run.retry().answer(WHOLE).status, len(partner.requests)) == ("SUCCEEDED", 1)
    assert notes() == ["between"] * (shape == "after a write") + ["7"]


def test_a_run_that_asks_again_for_a_result_can_be_cancelled(runs, pay):
    run = runs.run(workflow(pay, *COMPUTES_ID)).answer(HAPPENED).retry()
    assert (run.cancel().status, run.waits) == ("CANCELLED", [])


def test_the_question_quotes_no_data_because_others_may_settle_it(runs, pay):
    fails = script("id", "throw new Error(state.salary + state.pay)")
    run = runs.run(workflow(pay, fails, inputs="salary"), salary="98765").answer(HAPPENED)
    assert "98765" in run.errorMsg
    assert "98765" not in run.retry().wait_at()["message"]


@pytest.mark.parametrize("judge", ["gate", "condition", "sub-workflow", "gate in its branch"])
def test_a_new_result_gets_past_no_gate_or_test_that_the_first_one_passed(runs, pay, partner, judge):
    partner.on("POST", "/ship", Answer(status=422), {})
    runs.publish(workflow(gate("ask"), id="child"))
    nodes = {
        "gate": [pay, gate("ask")],
        "condition": [pay, when("large", "pay.body.count", "gt", 100, yes="END", no="between")],
        "sub-workflow": [pay, call("sub", "child")],
        "gate in its branch": [parallel("both", [pay, gate("ask")], [echo("other")])],
    }
    ship = post("ship", partner.url + "/ship", {"count": "{{$.pay.body.count}}"})
    run = runs.run(workflow(*nodes[judge], note("between"), ship)).answer(result(count=1))
    if run.waits:
        run.approve()
    assert (run.retry().status, partner.requests[-1].json) == ("SUCCEEDED", {"count": 1})


def test_a_sub_workflow_without_a_gate_keeps_no_edit_from_being_asked_again(runs, prices):
    runs.publish(workflow(note("log"), id="child"))
    dsl = workflow(ASK, call("sub", "child"), TO_TEXT, add("{{$.text}}"), inputs="price")
    run = runs.run(dsl, price=10).answer(edit(price=10.555))
    assert (run.retry().answer(edit(price=10.55)).status, notes()) == ("SUCCEEDED", ["log"])


@pytest.mark.parametrize("in_loop", [False, True])
def test_a_writes_undo_follows_its_new_result(runs, pay, in_loop):
    undo = {"compensate_ref": "note_add", "before_image": {"text": "{{$.i}}: refund {{$.pay.body.id}}"}}
    pay = {**pay, "compensation": undo}
    first = each("loop", [pay], times=1, indexVar="i") if in_loop else pay
    check = script("check", "if (state.pay.body.id !== 7) throw new Error('unknown'); return 1")
    run = runs.run(workflow(first, check, gate("ask"), inputs="i"), i=0).answer(result(id=1))
    run.retry().answer(result(id=7)).cancel(compensate=True)
    assert (run.status, notes()) == ("COMPENSATED", ["0: refund 7"])


def test_a_new_result_goes_to_the_step_and_not_to_the_fail_that_reported_it(runs, pay, partner):
    partner.on("POST", "/ship", Answer(status=500), Answer(status=422), {})
    ship = post("ship", partner.url + "/ship", {"id": "{{$.pay.body.id}}"}, on_error="FAIL")
    run = runs.run(workflow(pay, ship)).answer(result(id=1)).retry().retry()
    assert (run.answer(result(id=7)).status, partner.requests[-1].json) == ("SUCCEEDED", {"id": 7})


@pytest.mark.parametrize("first", [401, 429, 503])
def test_an_edit_is_asked_for_again_after_an_attempt_that_did_nothing(runs, partner, first):
    partner.on("POST", "/pay", Answer(status=first), Answer(status=422), {})
    send = post("pay", partner.url + "/pay", {"price": "{{$.price}}"})
    run = runs.run(workflow(ASK, send, inputs="price"), price=10).answer(edit(price=-1)).retry().retry()
    assert (run.answer(edit(price=1)).status, partner.requests[-1].json) == ("SUCCEEDED", {"price": 1})


def test_a_gate_that_is_asked_yet_again_quotes_its_latest_edit(runs, prices, use):
    ask = gate("ask", editable=["price"], message="Pay {{$.price}}?")
    run = runs.run(workflow(ask, TO_TEXT, add("{{$.text}}"), inputs="price"), price=10)
    run.answer(edit(price=10.555)).retry()
    use(
        "datamodel_update",
        tableName="biz_orders",
        modifyColumns=[{"columnName": "quantity", "defaultValue": 1}],
    )
    assert run.answer(edit(price=10.55)).retry().wait_at("add#ask")["message"].endswith("Pay 10.55?")


def test_a_retry_asks_again_for_an_edit_and_computes_anew_from_it(runs, prices):
    dsl = workflow(ASK, note("first"), TO_TEXT, add("{{$.text}}"), inputs="price")
    run = runs.run(dsl, price=10).answer(edit(price=10.555))
    assert run.errorCode == "ROW_INVALID"
    wait = run.retry().wait_at("ask#ask")
    assert (wait["editable"], "price" in wait["message"]) == ({"price": 10.555}, True)
    assert (run.answer(edit(price=10.55)).status, prices(), notes()) == ("SUCCEEDED", ["10.55"], ["first"])


def test_someone_who_is_only_asked_is_not_told_the_arguments_of_a_failed_read(runs, prices, api, teammate):
    ask = gate("ask", editable=["price"], assignees=["teammate"])
    read = tool("read", "form_data_get", {"code": "orders", "pk": "{{$.price}} {{$.salary}}"})
    run = runs.run(workflow(ask, read, inputs="price salary"), price=1, salary=98765)
    assert "98765" in run.answer(edit(price=2), client=api(teammate)).errorMsg
    assert "98765" not in run.retry().wait_at()["message"]


def test_nor_is_someone_to_whom_the_second_question_was_reassigned(runs, prices, api, teammate, partner):
    partner.on("POST", "/pay", Answer(status=400), {})
    ask = gate("ask", editable=["price"], assignees=["teammate"])
    read = tool("read", "form_data_get", {"code": "orders", "pk": "{{$.price}} {{$.salary}}"})
    other = [gate("go"), post("pay", partner.url + "/pay")]
    run = runs.run(
        workflow(parallel("both", [ask, read], other), inputs="price salary"), price=1, salary=98765
    )
    again = run.answer(edit(price=2), "both[0]/ask", client=api(teammate)).retry().wait_at("both[0]/ask#ask")
    handover = {"executionId": run.id, "waitId": again["id"], "assignees": ["teammate"]}
    runs.client.post(RUNS + "reassign", handover).ok()
    assert run.approve("both[1]/go").status == "FAILED"
    assert "98765" not in run.retry().wait_at("both[0]/ask#ask")["message"]


def test_the_new_value_passes_every_test_and_gate_that_the_first_one_did(runs, partner):
    partner.on("POST", "/pay", Answer(status=422), {})
    large = when("large", "price", "gt", 100, yes="second", no="pay"), gate("second")
    send = post("pay", partner.url + "/pay", {"price": "{{$.price}}"})
    run = runs.run(workflow(ASK, *large, send, inputs="price"), price=10).answer(edit(price=-1))
    assert run.retry().answer(edit(price=5000)).wait_at()["path"] == "second"
    assert (run.approve().status, partner.requests[-1].json) == ("SUCCEEDED", {"price": 5000})


@pytest.mark.parametrize("since", [note("log", "{{$.price}}"), gate("second")], ids=["written", "approved"])
def test_a_value_that_has_had_its_effect_is_not_offered_again(runs, prices, since):
    run = runs.run(
        workflow(ASK, since, event("go", "go"), TO_TEXT, add("{{$.text}}"), inputs="price"), price=1
    )
    run.answer(edit(price=10.555))
    if run.wait_at()["kind"] == "confirm":
        run.approve()
    runs.send("go")
    assert (run.retry().status, run.cancel().status) == ("FAILED", "CANCELLED")


@pytest.mark.parametrize(("status", "body"), [(503, {"price": "{{$.price}}"}), (422, {"other": 1})])
def test_a_failure_that_may_pass_or_is_not_about_the_edit_is_simply_retried(runs, partner, status, body):
    partner.on("POST", "/pay", Answer(status=status), {})
    run = runs.run(workflow(ASK, post("pay", partner.url + "/pay", body), inputs="price"), price=10)
    assert run.answer(edit(price=11)).retry().status == "SUCCEEDED"
