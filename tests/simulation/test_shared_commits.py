"""Several runs at once, with a fault at every commit that they share."""

import os

import pytest

from agent_platform.db import shared_commits
from tests.simulation.simulation import FAULTS, read_faults
from tests.simulation.world import Broken

pytestmark = pytest.mark.sqlite_only

AT_ONCE = 3
PLAIN = 127
ASKED_FOR = os.environ.get("TEST_SEEDS")
SEEDS = range(*map(int, ASKED_FOR.split(":"))) if ASKED_FOR else (9, PLAIN)
# The commit fails, or it succeeds and its answer is lost. Either way the worker lives on.
ERRORS = ("refused", "unanswered")


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_fault_at_every_shared_commit_breaks_no_promise(simulate, seed):
    simulation = simulate(seed, at_once=AT_ONCE)
    if plan := os.environ.get("TEST_FAULTS"):
        simulation.run(read_faults(plan))
        return
    simulation.fault_every_commit([*FAULTS, *ERRORS], among=simulation.shared)
    simulation.storm()
    print(f"Seed {seed}: {len(simulation.shared)} of {len(simulation.points)} commits are shared")
    assert ASKED_FOR or len(simulation.shared) > 1


def tell_only_the_first(connection, writes, commit_together=shared_commits._commit_together):
    commit_together(connection, writes)
    for write in writes[1:]:
        if write.commit_error:
            write.is_committed, write.commit_error = True, None


def forget_collisions(write, connection, make=shared_commits._Write.make):
    make(write, connection)
    write._result, write._error = getattr(write, "_result", None), None


@pytest.mark.parametrize(
    ("owner_class", "method", "sabotage", "fault"),
    [
        (shared_commits, "_commit_together", tell_only_the_first, "refused"),
        (shared_commits._Write, "make", forget_collisions, "freeze-before"),
    ],
    ids=["a failed commit is told to one run", "no fence in a shared commit"],
)
def test_it_catches_a_broken_shared_commit(simulate, monkeypatch, owner_class, method, sabotage, fault):
    monkeypatch.setattr(owner_class, method, sabotage)

    def search():
        # Whose writes meet in a commit shifts with any change to the engine, so no one seed is relied on.
        for seed in PLAIN, 9, 22, 2, 51, 72:
            simulation = simulate(seed, at_once=AT_ONCE)
            simulation.fault_every_commit([fault], among=simulation.shared)

    with pytest.raises(Broken):
        search()
