"""Generated workflows, with a fault at every commit. docs/reliability.md says how to run more of them."""

import os
import re

import pytest

from tests.simulation import promises
from tests.simulation.simulation import read_faults
from tests.simulation.world import Broken
from workflows.engine import leases
from workflows.engine.driver import Driver
from workflows.engine.journal import Journal

USUAL = (2, 9, 22, 47, 51, 72, 101)
PLAIN = 127  # A short one, with a row and an outside write.
ASKED_FOR = os.environ.get("TEST_SEEDS")
SEEDS = range(*map(int, ASKED_FOR.split(":"))) if ASKED_FOR else USUAL

CASES = {
    *("SUCCEEDED", "FAILED", "COMPENSATED", "retried run", "error edge", "back-off", "undo"),
    *("parallel", "iteration", "sub_workflow", "nesting", "condition.rule"),
    *("confirm", "timer", "event", "in_doubt"),
    *("script", "echo", "note_add", "idempotent", "ring_bell"),
}


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_fault_at_every_commit_breaks_no_promise(simulate, seed):
    simulation = simulate(seed)
    if plan := os.environ.get("TEST_FAULTS"):
        simulation.run(read_faults(plan))
        return
    simulation.fault_every_commit()
    simulation.storm()
    commits, runs = len(simulation.points), next(simulation.numbers)
    print(f"Seed {seed}: {commits} commits, {runs} runs{', promises only' * simulation.raced}")


def test_the_usual_seeds_try_every_kind_of_step(simulate):
    met = set()
    for seed in USUAL:
        simulation = simulate(seed)
        met |= promises.met(simulation.simulator.worlds[0])
        assert not simulation.raced
    assert not CASES - met


def append_at_the_end(journal, records, append=Journal.append):
    if records[0].kind == "step":
        journal.seq = max(journal.seq, Journal.at_end(journal.execution).seq or 0)
    return append(journal, records)


def write_then_record(driver, attempt):
    driver._sync.record(attempt.run(), at_once=True)


def begin_without_intent(driver, attempt):
    return driver._sync.commit()


@pytest.mark.parametrize(
    ("owner_class", "method", "sabotage", "fault", "broken"),
    [
        (Journal, "append", append_at_the_end, "freeze-before", "an overtaken driver commits no step"),
        (Driver, "_write", write_then_record, "crash-after", "a write to the database happens exactly once"),
        (
            Driver,
            "_may_begin",
            begin_without_intent,
            "crash-before",
            "an outside write is never repeated unasked",
        ),
        (leases, "confirm", lambda execution: None, "freeze-after", "an overtaken driver sends nothing"),
    ],
    ids=["no fence", "a write apart from its step", "no intent", "no check before sending"],
)
def test_it_catches_a_broken_engine_and_says_how_to_see_that_again(
    simulate, monkeypatch, owner_class, method, sabotage, fault, broken
):
    monkeypatch.setattr(owner_class, method, sabotage)
    simulation = simulate(PLAIN)
    with pytest.raises(Broken, match=broken) as first:
        simulation.fault_every_commit([fault])

    with pytest.raises(Broken, match=broken) as again:
        simulation.run(read_faults(re.search(r"TEST_FAULTS=(\S+)", first.value.__notes__[-1])[1]))
    assert again.value.__notes__ == first.value.__notes__
