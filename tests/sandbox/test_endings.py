"""A trial tells a refusal, and an undo in part, as a real run does."""

from tests.sandbox.conftest import NO
from tests.support.dsl import boom, gate, note, workflow


def test_a_gate_that_is_refused_has_its_verdict(trial):
    dsl = workflow(gate("first", onReject="continue"), gate("second"))
    tried = trial(dsl, answers={"first": NO}, pinned={"second": NO})
    ends = [(tried.step(path)["verdict"], tried.step(path)["stopped"]) for path in ("first", "second")]
    assert (tried.status, ends) == ("REJECTED", [("rejected", False), ("rejected", True)])


def test_a_trial_is_undone_only_if_no_change_stands(trial):
    undoable = note("a", compensation={"builtin": True})
    assert trial(workflow(undoable, boom("bad"), recovery="compensate")).partlyUndone is False
    tried = trial(workflow(undoable, note("b"), boom("bad"), recovery="compensate"))
    assert (tried.partlyUndone, [change["undone"] for change in tried.changes]) == (
        True,
        [True, False, False],
    )
