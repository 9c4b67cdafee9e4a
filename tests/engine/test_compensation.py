import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.secrets import store_secret
from tests.support.dsl import (
    boom,
    call,
    each,
    echo,
    gate,
    note,
    parallel,
    pause,
    post,
    script,
    tool,
    workflow,
)
from tests.support.runs import Crash, crash, notes, once, work
from tests.support.servers import Answer, Reset

BUILTIN = {"builtin": True}


def saga(*nodes, **keys):
    return workflow(*nodes, recovery="compensate", **keys)


def noting(text):
    return {"compensate_ref": "note_add", "before_image": {"text": text}}


def posting(url, json, **keys):
    args = {"method": "POST", "url": url, "json": json}
    return {"compensate_ref": "http_request", "before_image": args, **keys}


def undos(run):
    return [(path.removesuffix("#undo"), status) for path, status in run.trace if path.endswith("#undo")]


def refuse():
    raise PlatformError("NOTE_STUCK", "It will not come off.")


def test_a_failure_undoes_the_steps_that_declare_it_newest_first_at_any_depth(runs):
    runs.publish(workflow(note("inner", compensation=BUILTIN), id="child"))
    body = [note("row", "row {{$.i}}", compensation=BUILTIN)]
    run = runs.run(
        saga(note("kept"), each("loop", body, times=2, indexVar="i"), call("sub", "child"), boom("fail"))
    )
    assert (run.status, run.failedAtNode, notes()) == ("COMPENSATED", "fail", ["kept"])
    assert [path for path, _status in undos(run)] == ["sub/inner", "loop[1]/row", "loop[0]/row"]
    assert "boom" in run.errorMsg


def test_nothing_is_undone_going_forward_after_a_caught_error_or_after_a_rejection(runs):
    write = note("a", compensation=BUILTIN)
    assert runs.run(workflow(write, boom("fail"))).status == "FAILED"
    assert runs.run(saga(write, boom("fail", on_error="END"))).status == "SUCCEEDED"
    assert runs.run(saga(write, gate("ask"))).reject().status == "REJECTED"
    assert notes() == ["a"] * 3
    assert runs.run(saga(boom("fail"))).status == "FAILED"


def test_an_edge_to_fail_starts_the_undos(runs):
    run = runs.run(saga(note("a", compensation=BUILTIN, then="FAIL")))
    assert (run.status, notes()) == ("COMPENSATED", [])


def test_an_undo_has_the_arguments_and_the_key_of_the_moment_when_its_step_succeeded(runs, partner):
    partner.on("POST", "/book", {"id": 7})
    partner.on("POST", "/cancel/7", {})
    undo = posting(partner.url + "/cancel/{{$.book.body.id}}", "{{$.x}}", idempotency_key="undo-{{$.x}}")
    nodes = post("book", partner.url + "/book", compensation=undo), script("later", "return 2", "x")
    run = runs.run(saga(*nodes, boom("fail"), inputs="x"), x=1)
    sent = partner.requests[1]
    assert (run.status, sent.json, sent.headers["idempotency-key"]) == ("COMPENSATED", 1, "undo-1")


def test_a_blocks_undo_sees_what_its_members_wrote(runs):
    block = parallel("both", [echo("a")], [echo("b")], compensation=noting("{{$.a}}{{$.b}}"))
    assert (runs.run(saga(block, boom("fail"))).status, notes()) == ("COMPENSATED", ["ab"])


def test_a_failed_undo_does_not_stop_the_others_and_retry_repeats_it_alone(runs, hooks):
    hooks["undo b"] = once(refuse)
    run = runs.run(saga(*(note(name, compensation=BUILTIN) for name in "abc"), boom("fail")))
    assert (run.status, notes()) == ("COMPENSATION_FAILED", ["b"])
    assert "boom" in run.errorMsg and "will not come off" in run.errorMsg
    assert (run.retry().status, notes()) == ("COMPENSATED", [])
    assert undos(run) == [("c", "SUCCESS"), ("b", "FAILURE"), ("a", "SUCCESS"), ("b", "SUCCESS")]


def test_undo_arguments_that_cannot_be_resolved_fail_the_undo_and_not_the_step(runs):
    run = runs.run(saga(note("a", compensation=noting("{{$.a.missing}}")), boom("fail")))
    assert (run.step("a")["status"], run.status) == ("SUCCESS", "COMPENSATION_FAILED")
    assert "$.a.missing does not exist" in run.step("a#undo")["errorMsg"]


def test_a_crash_during_the_undos_leaves_each_done_once(runs, hooks, later):
    hooks["not b"] = once(crash)
    run = runs.start(saga(*(echo(name, compensation=noting(f"not {name}")) for name in "abc"), boom("fail")))
    with pytest.raises(Crash):
        work()
    assert (run.status, notes()) == ("COMPENSATING", ["not c"])
    later(seconds=31)
    assert (run.status, notes()) == ("COMPENSATED", ["not c", "not b", "not a"])


def test_cancel_with_compensate_undoes_b_then_a_once_each(runs):
    writes = (echo(name, compensation=noting(f"not {name}")) for name in "ab")
    run = runs.run(workflow(*writes, pause("hold", 3600)))
    assert (run.cancel(compensate=True).status, run.waits) == ("COMPENSATED", [])
    assert notes() == ["not b", "not a"]
    assert runs.run("job").cancel().status == "CANCELLED"
    assert len(notes()) == 2


def test_undos_wait_for_a_step_in_doubt_and_include_it_if_it_happened(runs, hooks):
    def lose_the_reply():
        raise PlatformError("LOST", "No reply.", in_doubt=True)

    hooks["ding"] = lose_the_reply
    bell = tool("bell", "ring_bell", {"text": "ding"}, compensation=noting("not {{$.bell}}"))
    run = runs.run(
        saga(note("a", compensation=BUILTIN), parallel("both", [bell], [gate("ask"), boom("fail")]))
    )
    assert (run.approve("both[1]/ask").status, notes()) == ("INTERRUPTED", ["a"])
    run.answer({"outcome": "happened", "result": "dong"})
    assert (run.status, notes()) == ("COMPENSATED", ["not dong"])


def test_a_write_that_happened_with_an_unusable_result_is_asked_about_again_and_not_lost(runs, partner):
    partner.on("POST", "/pay", Reset())
    pay = post("pay", partner.url + "/pay", compensation=noting("refund {{$.pay.id}}"))
    run = runs.run(saga(pay, boom("fail"), variables=[{"key": "pay", "merge": "merge"}]))

    run.answer({"outcome": "happened"})
    assert (run.status, "merges objects" in run.wait_at("pay")["message"]) == ("INTERRUPTED", True)
    run.answer({"outcome": "happened", "result": {"id": 7}})
    assert (run.status, notes(), len(partner.requests)) == ("COMPENSATED", ["refund 7"], 1)


def test_an_outside_undo_is_retried_like_its_step_and_never_repeated_unasked(runs, partner):
    partner.on("POST", "/undo", Answer(status=503), Reset())
    write = echo(
        "a", compensation=posting(partner.url + "/undo", {}), retry={"maxAttempts": 3, "backoffMs": 0}
    )
    run = runs.run(saga(write, boom("fail")))
    assert (run.wait_at("a#undo")["kind"], len(partner.requests)) == ("in_doubt", 2)
    assert run.answer({"outcome": "happened"}).status == "COMPENSATED"
    assert len({request.headers["idempotency-key"] for request in partner.requests}) == 1


def test_a_built_in_undo_that_does_not_exist_is_refused_at_publishing(runs):
    for step in echo("a", compensation=BUILTIN), script("a", "return 1", compensation=BUILTIN):
        [error] = runs.validate(saga(step))["errors"]
        assert (error["path"], error["message"]) == (
            "nodes[0].compensation.builtin",
            "a has no undo of its own.",
        )


@pytest.mark.parametrize(
    "args", [{"auth": {"secretName": "{{$.x}}"}}, {"auth": "{{$.x}}"}, {"{{$.x}}": {"secretName": "key"}}]
)
def test_no_template_picks_the_secret(runs, tenant, args):
    store_secret(tenant.pk, "key", "a value", ["a.example"])
    report = runs.validate(workflow(tool("a", "http_get", {"url": "https://a.example", **args}), inputs="x"))
    assert any("Secret” decides what runs" in error["message"] for error in report["errors"])
    fixed = {"url": "{{$.x}}", "auth": {"secretName": "key", "prefix": "{{$.x}}"}}
    assert runs.validate(workflow(tool("a", "http_get", fixed), inputs="x"))["passed"]
