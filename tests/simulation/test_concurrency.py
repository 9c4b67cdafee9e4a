"""Several runs under a concurrency limit, with a fault at every commit that starts, admits or ends one."""

import os

import pytest

from tests.simulation.simulation import CANCELS, FAULTS, read_faults
from tests.simulation.world import Broken
from workflows.engine import concurrency, transitions

RETRIED = 185  # A short one, whose write fails until the run is retried.
ASKED_FOR = os.environ.get("TEST_SEEDS")
SEEDS = range(*map(int, ASKED_FOR.split(":"))) if ASKED_FOR else (RETRIED,)
KINDS = (*FAULTS, *CANCELS) if ASKED_FOR else ("crash-before", "crash-after", "freeze-after", "cancel")

# On MariaDB it takes several times as long, and there `tests/chaos` and the tests of races cover the locks.
pytestmark = [] if ASKED_FOR else pytest.mark.sqlite_only


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_fault_at_every_admission_breaks_no_promise(simulate, seed):
    limit = 2 - seed % 2
    simulation = simulate(seed, at_once=limit + (3 if ASKED_FOR else 2), limit=limit)
    if plan := os.environ.get("TEST_FAULTS"):
        simulation.run(read_faults(plan))
        return
    watch = simulation.watch
    simulation.fault_every_commit(KINDS, among=watch.moves)
    simulation.storm()
    print(f"Seed {seed}: {len(watch.moves)} of {len(simulation.points)} commits move a ticket")
    assert ASKED_FOR or watch.have_queued


def test_it_catches_a_place_that_a_crash_leaves_unused(simulate, monkeypatch):
    monkeypatch.setattr(concurrency, "sweep", lambda: None)
    simulation = simulate(RETRIED, at_once=3, limit=1)
    with pytest.raises(Broken, match="no queued run is stranded"):
        simulation.fault_every_commit(["crash-after"], among=simulation.watch.moves)


def test_it_catches_a_retry_that_takes_no_place(simulate, monkeypatch):
    monkeypatch.setattr(concurrency, "resume", transitions.wake)
    with pytest.raises(Broken, match="never more than the limit"):
        simulate(RETRIED, at_once=4, limit=1)
