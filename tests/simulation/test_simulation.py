"""Generated workflows, with a fault at every commit. docs/reliability.md says how to run more of them."""

import logging
import os
import re
from itertools import count
from random import Random

import pytest

from agent_platform.tenancy.admission import admit
from tests.plugin.models import Note
from tests.simulation import promises
from tests.simulation.cases import generate
from tests.simulation.simulator import Simulator
from tests.simulation.world import Broken, World, promise
from workflows.engine import leases
from workflows.engine.driver import MAX_RECOVERIES, Driver
from workflows.engine.journal import Journal
from workflows.models import Event

USUAL = (2, 9, 22, 47, 51, 72, 101)
PLAIN = 127  # A short one, with a row and an outside write.
ASKED_FOR = os.environ.get("TEST_SEEDS")
SEEDS = range(*map(int, ASKED_FOR.split(":"))) if ASKED_FOR else USUAL

FAULTS = ("crash-before", "crash-after", "freeze-before", "freeze-after")
CANCELS = ("cancel", "cancel-and-undo")
STORMS = 4

CASES = {
    *("SUCCEEDED", "FAILED", "COMPENSATED", "retried run", "error edge", "back-off", "undo"),
    *("parallel", "iteration", "sub_workflow", "nesting", "condition.rule"),
    *("confirm", "timer", "event", "in_doubt"),
    *("script", "echo", "note_add", "idempotent", "ring_bell"),
}


class Simulation:
    """One workflow, published, and the runs of it."""

    def __init__(self, seed, simulator, runs, owner, caplog):
        self.case, self.simulator, self.caplog = generate(seed), simulator, caplog
        self.identity, self.numbers = admit(owner.pk, owner.tenant_id), count()
        ids = [runs.publish(dsl) for dsl in self.case.definitions]
        self.plan_hash = runs.manifest(id=ids[-1])["planHash"]
        self.expected = None
        undisturbed = self.run(None)
        self.raced = promises.raced(simulator.world)
        self.expected = None if self.raced else undisturbed
        # With nudges lost and repeated, the sweep has commits too.
        self.run({})
        self.points = simulator.points

    def run(self, faults):
        for model in Note, Event:
            model.rows.across_tenants().delete()
        world = World(self.identity, self.case, self.plan_hash, str(next(self.numbers)))
        try:
            self.simulator.run(world, faults)
            outcome = promises.check(world)
            errors = [record for record in self.caplog.records if record.levelno >= logging.ERROR]
            promise("no driver raises", not errors, errors)
            if self.expected and not {*CANCELS} & {*(faults or {}).values()}:
                for part, value in self.expected.items():
                    promise("it ends as an undisturbed run", outcome[part] == value, outcome[part], value)
        except (Broken, Exception) as error:
            plan = ",".join(f"{number}:{fault}" for number, fault in (faults or {}).items())
            seeds = f"{self.case.seed}:{self.case.seed + 1}"
            for number, commit in self.simulator.points.items():
                error.add_note(f"{number:4} {commit} {(faults or {}).get(number, '')}")
            error.add_note(
                f"Rerun: TEST_SEEDS={seeds} TEST_FAULTS={plan} pytest tests/simulation -k every_commit"
            )
            raise
        return outcome

    def fault_every_commit(self, kinds=FAULTS):
        random = Random(self.case.seed)
        points = list(self.points.items())
        for position, (number, _commit) in enumerate(points):
            for fault in kinds:
                faults = {number: fault}
                if fault.startswith("freeze") and random.random() < 0.7:
                    faults[number + random.randint(2, 6)] = "crash-after"
                self.run(faults)
                earlier = {point for point in points[:position] if point[0] < number}
                assert earlier <= self.simulator.points.items(), "The seed did not give the same run."

    def storm(self):
        """Several faults close together, so that they strike recoveries too. Some runs are cancelled."""
        random = Random(self.case.seed)
        for storm in range(STORMS):
            first = random.choice(list(self.points))
            numbers = sorted(random.sample(range(first, first + 12), MAX_RECOVERIES))
            faults = {number: random.choice(FAULTS) for number in numbers}
            if storm % 2:
                faults[random.choice(numbers[:3])] = random.choice(CANCELS)
            self.run(faults)


def read_faults(plan):
    return {int(number): fault for number, fault in re.findall(r"(\d+):([a-z-]+)", plan)}


@pytest.fixture
def simulate(runs, owner, monkeypatch, settings, caplog):
    settings.REDIS_URL = ""
    caplog.set_level(logging.ERROR, "workflows")
    simulator = Simulator(monkeypatch)
    yield lambda seed: Simulation(seed, simulator, runs, owner, caplog)
    simulator.close()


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
        met |= promises.met(simulation.simulator.world)
        assert not simulation.raced
    assert not CASES - met


def append_at_the_end(journal, records, append=Journal.append):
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
