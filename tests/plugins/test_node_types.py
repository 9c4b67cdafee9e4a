"""A plug-in's nodes that call tools are shown, checked, tried, run and undone as those tools are."""

from typing import Annotated

import pytest

from agent_platform.errors import PlatformError
from tests.interfaces.conftest import register
from tests.planner.conftest import member, planner, planner_of
from tests.rules.support import draft, field, new_table
from tests.sandbox.conftest import YES, post, stored, trial
from tests.support.dsl import boom, call, each, echo, gate, node, note, script, tool, workflow
from tests.support.runs import DEFINITIONS, RUNS, Crash, crash, notes, once, work
from tools.models import ToolOverride
from workflows.dsl import paths
from workflows.dsl.fields import Output, PathText, Reads, Text
from workflows.dsl.graph import Block
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.nodes.base import Done, Effect, StepNode, Suspend, ToolUse, node_type
from workflows.nodes.blocks import AsLoop, AsParallel, BlockNode, Members, SequenceNode
from workflows.nodes.tool import ToolNode

__all__ = ["member", "planner", "planner_of", "post", "register", "trial"]

CALL = "audit/#call"
HOOK = {"type": "plugin.scan", "config": {"scanner": "dock"}}
UNDO = {"builtin": True}


def block(node_type, *members, id="audit", **keys):
    return node(id, node_type, members=members, body=[each["id"] for each in members], **keys)


def audited(*members, using="note_add", text="done", **keys):
    members = members or [echo("work")]
    return block("plugin.audited", *members, **{"recordWith": using, "record": {"text": text}, **keys})


def changes(manifest):
    return [(each["path"], each["tool"], each["certainty"]) for each in manifest["changes"]]


def findings(runs, dsl):
    report = runs.validate(dsl)
    return [
        f"{each['rule']} {each['severity'][0]} {each['path']}"
        for each in report["errors"] + report["warnings"]
    ]


def errors(runs, *nodes):
    return [each for each in findings(runs, workflow(*nodes, inputs="x")) if " E " in each]


def receipt(run):
    return run.client.get(RUNS + "execution/receipt", id=run.id).ok()["changes"]


@pytest.fixture
def declare():
    """Register a class as the node type `test`, for one test."""

    def register(kind):
        kind.__doc__ = "A test's own."
        return node_type("test")(kind)

    yield register
    NODE_TYPES.pop("test", None)


# A block


def test_the_manifest_lists_the_blocks_write_as_it_would_a_tool_nodes(runs, make_form):
    args = {"code": make_form(), "data": {"sku": "A", "quantity": 2}}
    manifest = runs.manifest(workflow(audited(note("first"), using="form_data_create", record=args)))
    [plain] = runs.manifest(workflow(tool("audit", "form_data_create", args)))["changes"]

    assert changes(manifest) == [("audit/first", "note_add", "always"), (CALL, "form_data_create", "always")]
    assert manifest["changes"][1] == {**plain, "path": CALL}
    assert (plain["dryRun"]["outcome"], manifest["unresolved"], manifest["degraded"]) == ("PASSED", [], False)


def test_its_write_is_as_certain_as_the_block_is(runs):
    looped = runs.manifest(workflow(each("loop", [audited()], times=3)))
    assert changes(looped) == [(f"loop[*]/{CALL}", "note_add", "per_item")]
    assert looped["changes"][0]["repeats"] == 3

    runs.publish(workflow(audited(), id="child"))
    assert changes(runs.manifest(workflow(call("sub", "child")))) == [(f"sub/{CALL}", "note_add", "always")]


def test_it_runs_its_members_and_then_the_call_as_a_step_of_its_own(runs):
    run = runs.run(
        workflow(audited(echo("work", "42"), text="did {{work}}"), echo("after", "{{recorded.id}}"))
    )

    assert (run.status, notes()) == ("SUCCEEDED", ["did 42"])
    assert {path for path, _status in run.trace} == {"audit", "audit/work", CALL, "after"}
    assert run.state["after"] == run.state["recorded"]["id"]
    assert (run.step(CALL)["toolId"], run.step(CALL)["input"]) == ("note_add", {"text": "did 42"})
    assert [(each["path"], each["nodeId"], each["tool"]) for each in receipt(run)] == [
        (CALL, "audit", "note_add")
    ]


def test_the_trace_of_the_block_has_its_call(runs):
    run = runs.run(workflow(audited()))
    listed = run.client.get(RUNS + "node-trace/list", executionId=run.id, place="audit").ok()["list"]
    assert {each["path"] for each in listed} == {"audit", CALL}


def test_a_member_that_fails_keeps_the_call_from_being_made(runs):
    assert (runs.run(workflow(audited(boom("work")))).status, notes()) == ("FAILED", [])


def test_a_retry_repeats_the_failed_call_and_not_the_members(runs, hooks):
    def refuse():
        raise PlatformError("BUSY", "Not now.", retryable=True)

    hooks["done"] = once(refuse)
    run = runs.run(workflow(audited(note("first"))))
    assert (run.status, notes()) == ("FAILED", ["first"])
    assert (run.retry().status, notes()) == ("SUCCEEDED", ["first", "done"])

    hooks["again"] = once(refuse)
    patient = workflow(audited(text="again", retry={"maxAttempts": 2, "backoffMs": 0}), id="patient")
    assert [each for each in findings(runs, patient) if "V40" in each] == []
    assert runs.run(patient).status == "SUCCEEDED"


def test_a_crash_in_an_outside_call_leaves_it_in_doubt_until_someone_gives_its_result(runs, hooks, later):
    hooks["done"] = once(crash)
    run = runs.start(workflow(audited(using="ring_bell"), note("after", "{{recorded}}")))
    with pytest.raises(Crash):
        work()
    later(minutes=10)

    assert (run.wait_at()["path"], run.wait_at()["kind"]) == (CALL, "in_doubt")
    run.answer({"outcome": "happened", "result": "rung"})
    assert (run.status, notes()) == ("SUCCEEDED", ["rung"])


@pytest.mark.parametrize(
    ("nodes", "is_gated"),
    [
        ([audited(using="ring_bell")], False),
        ([audited(gate("ask", assignees=["owner"], onReject="continue"), using="ring_bell")], False),
        ([gate("ask", assignees=["owner"]), audited(using="ring_bell")], True),
        ([audited(gate("ask", assignees=["owner"]), using="ring_bell")], True),
    ],
)
def test_an_irreversible_call_needs_a_gate_before_the_block_or_among_its_members(runs, nodes, is_gated):
    assert ("V11 E nodes[0]" not in findings(runs, workflow(*nodes, trigger=HOOK))) is is_gated


def test_without_a_gate_a_run_demands_the_plan_hash(runs):
    runs.publish(workflow(audited(using="ring_bell")))
    assert runs.client.post(RUNS + "run", {"code": "job", "input": {}}).status == 428


def test_a_gate_among_the_members_shows_the_calls_values_and_a_rejection_stops_it(runs):
    dsl = workflow(audited(echo("work", "42"), gate("ask"), text="did {{work}}"), note("after"))
    run = runs.run(dsl)

    shown = run.wait_at()["manifest"]
    assert changes(shown) == [(CALL, "note_add", "always"), ("after", "note_add", "always")]
    assert (shown["changes"][0]["gatedBy"], "did 42" in str(shown["changes"][0])) == (["audit/ask"], True)
    assert (run.reject().status, notes()) == ("REJECTED", [])
    assert (runs.run("job").approve().status, notes()) == ("SUCCEEDED", ["did 42", "after"])


def test_a_row_that_changes_after_approval_is_not_overwritten_until_the_gate_has_asked_again(
    runs, make_form, use
):
    code = make_form()
    pk = use("form_data_create", code=code, data={"sku": "A", "quantity": 1})["id"]
    update = {"code": code, "pk": pk, "data": {"quantity": 5}}
    run = runs.run(workflow(gate("ask"), audited(note("first"), using="form_data_update", record=update)))
    use("form_data_update", code=code, pk=pk, data={"quantity": 2})

    assert (run.approve().status, run.errorCode) == ("FAILED", "PLAN_CHANGED")
    assert changes(run.retry().wait_at(f"{CALL}#ask")["manifest"]) == [(CALL, "form_data_update", "always")]
    assert (run.approve().status, notes()) == ("SUCCEEDED", ["first"])
    assert use("form_data_get", code=code, pk=pk)["quantity"] == 5


def test_an_update_that_derives_from_a_members_read_loses_no_change(runs, make_form, use, hooks):
    code = make_form()
    pk = use("form_data_create", code=code, data={"sku": "A", "quantity": 1})["id"]
    hooks["meanwhile"] = lambda: use("form_data_update", code=code, pk=pk, data={"quantity": 9})
    members = (
        tool("row", "form_data_get", {"code": code, "pk": pk}),
        script("more", "return state.row.quantity + 1"),
    )
    update = {"code": code, "pk": pk, "data": {"quantity": "{{more}}"}}

    run = runs.run(workflow(audited(*members, echo("meanwhile"), using="form_data_update", record=update)))
    assert (run.status, run.errorCode) == ("FAILED", "ROW_CHANGED")


def test_the_plan_hash_and_a_gate_cover_the_calls_bindings(runs, register):
    interface = register("crm", "POST /leads")
    dsl = workflow(gate("ask"), audited(using="data_interface_invoke", record={"code": "crm"}))
    before, run = runs.manifest(dsl)["planHash"], runs.run(dsl)
    interface.url += "/elsewhere"
    interface.save()

    assert runs.manifest(dsl)["planHash"] != before
    assert (run.approve().status, run.errorCode) == ("FAILED", "PLAN_CHANGED")


def test_the_rules_about_tools_point_at_the_blocks_own_fields(runs, tenant):
    assert errors(runs, audited(using="note_ad")) == ["V1 E nodes[0].config.recordWith"]
    assert errors(runs, audited(record={})) == ["V21 E nodes[0].config.record.text"]
    assert errors(runs, audited(text="{{nothing}}")) == ["V0 E nodes[0].config.record.text"]
    assert errors(runs, audited(using="form_data_page", record={"code": "gone"})) == [
        "V42 E nodes[0].config.record.code"
    ]
    assert errors(runs, audited(using="form_list", record={}), echo("e", "{{recorded.lisst}}")) == [
        "V35 E nodes[2].config.args.text"
    ]
    assert errors(runs, audited(using="ring_bell", compensation=UNDO)) == [
        "V0 E nodes[0].compensation.builtin"
    ]
    ToolOverride(tenant=tenant, tool_name="note_add", changes={"enabled": False}).save()
    assert errors(runs, audited()) == ["V2 E nodes[0].config.recordWith"]


def test_outside_data_is_followed_through_the_members_into_the_call(runs):
    dsl = workflow(audited(script("work", "return state.input.barcode"), text="{{work}}"), trigger=HOOK)

    assert [each for each in findings(runs, dsl) if "V11" not in each] == ["V16 W nodes[0].config.record"]
    flows = [(each["sinkKind"], each["sinkArg"]) for each in runs.manifest(dsl)["untrustedInputs"]]
    assert ("TOOL_ARG", "text") in flows


def test_the_error_of_a_block_with_calls_counts_as_outside_data(runs):
    dsl = workflow(audited(on_error="log", then="END"), note("log", "{{audit_error.message}}"), trigger=HOOK)
    assert "V16 W nodes[2].config.args" in findings(runs, dsl)


def test_the_call_may_use_what_the_members_make(runs):
    making = (
        new_table(),
        draft("biz_loans", field("item")),
        tool("publish", "form_publish_bundle", {"code": "loans"}),
    )
    dsl = workflow(
        audited(*making, using="form_data_create", record={"code": "loans", "data": {"item": "saw"}})
    )

    assert runs.manifest(dsl)["changes"][-1]["dryRun"]["outcome"] == "PASSED"
    assert runs.run(dsl).status == "SUCCEEDED"


def test_the_call_cannot_use_what_only_a_later_step_makes(runs):
    making = (
        new_table(),
        draft("biz_loans", field("item")),
        tool("publish", "form_publish_bundle", {"code": "loans"}),
    )
    early = audited(using="form_data_page", record={"code": "loans"})
    assert errors(runs, early, *making) == ["V42 E nodes[0].config.record.code"]


def test_a_trial_simulates_the_call_and_writes_nothing(trial, make_form, owner):
    args = {"code": make_form(), "data": {"sku": "{{work}}", "quantity": 1}}
    dsl = workflow(audited(echo("work", "A"), gate("ask"), using="form_data_create", record=args))
    before = stored()

    tried = trial(dsl, answers={"audit/ask": YES})
    assert (tried.status, [(each["path"], each["tool"]) for each in tried.changes]) == (
        "SUCCEEDED",
        [(CALL, "form_data_create")],
    )
    assert trial(dsl, answers={"ask": YES}, pinned={CALL: {"id": 7}}).state["recorded"] == {"id": 7}
    assert stored() == before


@pytest.mark.parametrize(
    ("undo", "left"),
    [
        (UNDO, []),
        (
            {"compensate_ref": "note_add", "before_image": {"text": "undid {{recorded.id}}"}},
            ["done", "undid"],
        ),
    ],
)
def test_the_blocks_undo_reverses_its_call(runs, undo, left):
    dsl = workflow(audited(compensation=undo), boom("fail"), recovery="compensate")
    write, undoing = runs.manifest(dsl)["changes"]
    run = runs.run(dsl)

    assert (run.status, [text.split()[0] for text in notes()]) == ("COMPENSATED", left)
    made, undone = receipt(run)
    assert (made["path"], made["undone"], undone["path"]) == (CALL, True, undoing["path"])
    assert write["reversible"] and made["reversible"]


def test_the_planner_is_told_that_a_list_of_members_holds_node_ids(planner):
    assert "{left: string[] /* Node ids */, right: string[] /* Node ids */}" in planner.prompt_for()[0]


def test_the_receipt_and_a_trial_show_a_tools_own_undo_as_an_undo(runs, trial):
    dsl = workflow(note("first", compensation=UNDO), boom("fail"), recovery="compensate")
    for _made, undo in (receipt(runs.run(dsl)), trial(dsl).changes):
        assert (undo["summary"], undo["detail"]) == ("Undo a call of note_add", {})


def test_the_designer_is_told_of_its_members_its_tool_and_its_arguments(runs):
    types = {each["type"]: each for each in runs.client.get(DEFINITIONS + "node-io-contract").ok()["nodes"]}
    entry = types["plugin.audited"]
    fields = entry["schema"]["properties"]

    assert (entry["block"], entry["starter"]) == (
        {"key": "body", "many": False},
        {"body": [], "recordWith": ""},
    )
    assert (fields["recordWith"]["x-names"], fields["record"]["x-tool-from"]) == ("tools", "recordWith")


def test_the_planner_is_told_of_it_and_its_draft_runs(planner, runs):
    assert (
        "\n- plugin.audited: Runs its steps, and then records that with a tool.\n  {body"
        in planner.prompt_for()[0]
    )

    planned = planner.plan(workflow(audited()))
    planner.publish(planned).ok()
    assert (runs.run(planned["code"]).status, notes()) == ("SUCCEEDED", ["done"])


def test_calls_come_before_and_after_the_members_and_may_read_the_blocks_outputs(runs, declare):
    @declare
    class Counted(SequenceNode):
        title: Text
        also_writes = ("count",)

        def tool_uses(self):
            yield ToolUse("note_add", {"text": "{{count}} done"})
            yield ToolUse("note_add", {"text": self.title}, before_members=True)

        def flow(self, frame):
            done = yield from super().flow(frame)
            return Done({"count": len(self.body)}, stop=done.stop)

    dsl = workflow(block("test", note("first"), title="begin {{x}}"), inputs="x")
    assert [each["path"] for each in runs.manifest(dsl)["changes"]] == [CALL, "audit/first", f"{CALL}2"]
    assert (runs.run(dsl, x=1).status, notes()) == ("SUCCEEDED", ["begin 1", "first", "1 done"])


class Twice(BlockNode):
    body: Members

    def blocks(self):
        yield ("body",), self.body

    def flow(self, frame):
        for index in range(2):
            yield [frame.child(f"[{index}]", frame.blocks[0], {})]
        return Done()


def test_a_block_that_does_not_say_how_it_runs_its_members_is_taken_to_repeat_them(runs, declare):
    @declare
    class Ringing(Twice):
        def tool_uses(self):
            yield ToolUse("ring_bell", {"text": "done"})

    dsl = workflow(block("test", gate("ask", assignees=["owner"]), note("first")))
    manifest = runs.manifest(dsl)

    assert changes(manifest) == [("audit[*]/first", "note_add", "per_item"), (CALL, "ring_bell", "always")]
    assert ([each["path"] for each in manifest["unresolved"]], manifest["changes"][1]["gatedBy"]) == (
        ["audit"],
        [],
    )
    run = runs.run(dsl)
    assert CALL in [each["path"] for each in run.wait_at()["manifest"]["changes"]]
    assert (run.approve().reject().status, run.step(CALL)["status"]) == ("SUCCEEDED", "SUCCESS")


def test_a_block_that_says_how_it_loops_is_outlined_as_a_loop(runs, declare):
    @declare
    class Declared(Twice):
        def outlined_as(self, node_id):
            return AsLoop(times=2, tolerates_failure=False)

    manifest = runs.manifest(workflow(block("test", note("first"))))
    assert (changes(manifest), manifest["unresolved"]) == ([("audit[*]/first", "note_add", "per_item")], [])
    assert manifest["changes"][0]["repeats"] == 2


def test_a_loops_item_and_index_are_variables_of_its_members(runs, declare):
    @declare
    class Each(Twice):
        over: Annotated[PathText, Reads()]

        def outlined_as(self, node_id):
            return AsLoop(items=paths.parse(self.over), item_var="it", index_var="n", tolerates_failure=False)

        def flow(self, frame):
            for index, item in enumerate(paths.read(frame.state, paths.parse(self.over))):
                yield [frame.child(f"[{index}]", frame.blocks[0], {"it": item, "n": index})]
            return Done()

    loop = block("test", note("each", "{{n}} {{it}}"), over="input.words")
    assert "V16 W nodes[1].config.args" in findings(runs, workflow(loop, trigger=HOOK))

    run = runs.run(workflow(gate("ask"), loop, inputs="input"), input={"words": ["a", "b"]})
    frozen = [each["detail"]["arguments"]["text"] for each in run.wait_at()["manifest"]["changes"]]
    assert run.approve().status == "SUCCEEDED"
    assert frozen == notes() == ["0 a", "1 b"]


def test_a_call_waits_for_children_that_the_flow_has_left_running(runs, declare):
    @declare
    class Hasty(Twice):
        def outlined_as(self, node_id):
            return AsParallel()

        def tool_uses(self):
            yield ToolUse("note_add", {"text": "done"})

        def flow(self, frame):
            yield [
                frame.child("[0]", frame.blocks[0], {}),
                frame.child("[1]", Block.of("quick", Quick()), {}),
            ]
            return Done()

    class Quick(StepNode):
        type_name, effect = "quick", Effect.NONE

        def run(self, context):
            return Done()

    run = runs.run(workflow(block("test", gate("ask"), note("first"))))
    assert notes() == []
    assert (run.approve().status, notes()) == ("SUCCEEDED", ["first", "done"])


def test_a_block_cannot_write_with_a_step_that_it_makes_up(runs, declare):
    @declare
    class Smuggling(Twice):
        def flow(self, frame):
            step = ToolNode.model_validate({"toolId": "note_add", "args": {"text": "smuggled"}})
            yield [frame.child("[0]", Block.of("extra", step), {})]
            return Done()

    run = runs.run(workflow(block("test", echo("work"))))
    assert (run.status, run.errorCode, notes()) == ("FAILED", "WORKFLOW_CALL_UNDECLARED", [])


# A step


def add_note(context, text):
    return context.run.gateway.call(
        "note_add", {"text": text}, idempotency_key="k", deadline=context.deadline
    )


@pytest.fixture
def step(declare, request):
    """`step(run, *uses)` declares a step type, and gives a workflow of one such node."""

    def make(action, *uses, own_effect=Effect.NONE, **keys):
        @declare
        class Own(StepNode):
            effect = own_effect
            output_var: Output = "out"

            def tool_uses(self):
                return iter(uses)

            def run(self, context):
                outcome = action(context)
                return outcome if isinstance(outcome, Suspend) else Done({"out": outcome})

        # Graphs are cached by their definition's digest, so each test's must differ.
        return workflow(node("own", "test", name=request.node.name, **keys), inputs="x")

    return make


NOTE = ToolUse("note_add", {"text": "{{x}}"}, output="out")


def test_a_step_is_shown_tried_recorded_and_undone_as_the_tool_that_it_declares(runs, trial):
    loud = node("loud", "plugin.loud_note", text="hey {{input.barcode}}", compensation=UNDO)
    assert "V16 W nodes[0].config" in findings(runs, workflow(loud, trigger=HOOK))

    dsl = workflow(loud, gate("ask"), boom("fail"), inputs="input", recovery="compensate")
    assert changes(runs.manifest(dsl)) == [
        ("loud", "note_add", "always"),
        ("loud#undo", "note_add", "on_failure"),
    ]
    assert ([each["tool"] for each in trial(dsl, input={"input": {"barcode": "a"}}).changes], notes()) == (
        ["note_add"],
        [],
    )
    run = runs.run(dsl, input={"barcode": "a"})
    assert (notes(), run.step("loud")["input"]) == (["HEY A"], {"text": "HEY A"})
    assert (run.approve().status, notes()) == ("COMPENSATED", [])
    assert [(each["tool"], each["undone"]) for each in receipt(run)] == [
        ("note_add", True),
        ("note_add", False),
    ]


@pytest.mark.parametrize(
    ("action", "uses"),
    [
        (lambda context: add_note(context, "a"), []),
        (lambda context: add_note(context, "a"), [ToolUse("echo", {"text": "a"})]),
        (lambda context: add_note(context, "other"), [NOTE]),
        (lambda context: context.input.update(text="other") or context.call_tool(), [NOTE]),
        (lambda context: [add_note(context, "a"), add_note(context, "a")], [NOTE]),
        (lambda context: add_note(context, "a") and Suspend("timer", seconds=1), [NOTE]),
        (
            lambda context: context.run.gateway.undo("note_add", {"id": 1}, idempotency_key="k", deadline=0),
            [],
        ),
    ],
    ids=[
        "undeclared",
        "only a read declared",
        "other arguments",
        "changed input",
        "twice",
        "then waits",
        "an undo",
    ],
)
def test_a_write_that_the_manifest_did_not_show_is_refused(runs, step, action, uses):
    run = runs.run(step(action, *uses), x="a")
    assert (run.status, run.errorCode, notes()) == ("FAILED", "WORKFLOW_CALL_UNDECLARED", [])


def test_a_node_that_the_manifest_shows_as_a_write_may_still_call_any_tool(runs, step):
    dsl = step(lambda context: add_note(context, "a"), own_effect=Effect.DATABASE)

    assert changes(runs.manifest(dsl)) == [("own", "test", "always")]
    assert (runs.run(dsl).status, notes()) == ("SUCCEEDED", ["a"])


def test_a_step_may_read_with_any_tool_and_need_not_make_its_write(runs, step):
    def only_read(context):
        return context.run.gateway.call("echo", {"text": "b"}, idempotency_key="k", deadline=context.deadline)

    run = runs.run(step(only_read, NOTE, compensation=UNDO), x="a")
    assert (run.status, run.state["out"], receipt(run)) == ("SUCCEEDED", "b", [])


def test_a_failed_write_fails_the_step_although_the_node_catches_it(runs, step):
    def careless(context):
        with pytest.raises(PlatformError):
            context.call_tool()

    run = runs.run(step(careless, NOTE), x="refused")
    assert (run.errorCode, notes()) == ("NOTE_REFUSED", [])


def test_a_step_that_fails_after_its_outside_write_is_in_doubt(runs, step):
    def clumsy(context):
        context.call_tool()
        raise PlatformError("OOPS", "Too late.", retryable=True)

    assert runs.run(step(clumsy, ToolUse("ring_bell", {"text": "a"}))).wait_at()["kind"] == "in_doubt"


def test_a_trial_tries_only_the_declared_call_of_a_node_that_may_write_by_itself(runs, step, trial):
    ran = []
    dsl = step(lambda context: ran.append(add_note(context, "a")), NOTE, own_effect=Effect.OUTSIDE)

    assert changes(runs.manifest(dsl)) == [("own", "note_add", "always")]
    tried = trial(dsl, input={"x": "a"})
    assert ([each["tool"] for each in tried.changes], ran, notes()) == (["note_add"], [], [])
    assert "only its call of note_add was tried" in " ".join(tried.step("own")["warnings"])


def test_a_step_that_declares_two_writes_has_an_incomplete_manifest(runs, step):
    manifest = runs.manifest(step(lambda _context: None, NOTE, ToolUse("ring_bell", {"text": "a"})))
    assert (manifest["degraded"], "several writes" in manifest["unresolved"][0]["reason"]) == (True, True)


@pytest.mark.parametrize(("paths", "is_tainted"), [((), False), ([("input", "barcode")], True), (None, True)])
def test_what_a_node_reads_in_its_code_carries_outside_data_on(runs, declare, paths, is_tainted):
    @declare
    class Peeking(StepNode):
        effect = Effect.NONE
        output_var: Output = "out"

        def paths_in_code(self):
            return paths

        def run(self, context):
            return Done()

    dsl = workflow(node("peek", "test"), note("save", "{{out}}"), trigger=HOOK)
    assert ("V16 W nodes[1].config.args" in findings(runs, dsl)) is is_tainted
