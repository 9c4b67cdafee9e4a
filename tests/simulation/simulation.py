"""Runs one generated workflow again and again, with faults, and checks the promises after each time."""

import logging
import re
from itertools import count, product
from random import Random

from agent_platform.tenancy.admission import admit
from tests.plugin.models import Note
from tests.simulation import limits, promises
from tests.simulation.cases import generate
from tests.simulation.world import Broken, World, promise
from workflows.engine.driver import MAX_RECOVERIES
from workflows.models import Event, Ticket

FAULTS = ("crash-before", "crash-after", "freeze-before", "freeze-after")
CANCELS = ("cancel", "cancel-and-undo")
STORMS = 4


class Simulation:
    """One workflow, published, and the runs of it, `at_once` at a time.

    With a `limit`, all of them but one have the same concurrency key.
    """

    def __init__(self, seed, simulator, runs, owner, caplog, at_once=1, limit=None):
        self.at_once, self.limit, self.watch = at_once, limit, None
        self.case, self.simulator, self.caplog = generate(seed), simulator, caplog
        if limit:
            limits.limit_to(limit, self.case)
        self.identity, self.numbers = admit(owner.pk, owner.tenant_id), count()
        ids = [runs.publish(dsl) for dsl in self.case.definitions]
        self.plan_hash = runs.manifest(id=ids[-1])["planHash"]
        self.expected = None
        undisturbed = self.run(None)
        self.raced = any(map(promises.raced, simulator.worlds))
        # An event wakes every run that waits for it, and is missed by one that starts later.
        nodes = (node for dsl in self.case.definitions for node in dsl["nodes"])
        shares_events = at_once > 1 and any(node["id"].startswith(("early", "event")) for node in nodes)
        self.expected = None if self.raced or shares_events else undisturbed
        # With nudges lost and repeated, the sweep has commits too.
        self.run({})
        self.points, self.shared = simulator.points, simulator.shared

    def run(self, faults):
        for model in Note, Event, Ticket:
            model.rows.across_tenants().delete()
        names = [str(next(self.numbers)) for _ in range(self.at_once)]
        worlds = [World(self.identity, self.case, self.plan_hash, name) for name in names]
        try:
            (self._run_limited if self.limit else self.simulator.run)(worlds, faults)
            outcomes = [promises.check(world) for world in worlds]
            errors = [record for record in self.caplog.records if record.levelno >= logging.ERROR]
            promise("no driver raises", not errors, errors)
            if self.expected and not {*CANCELS} & {*(faults or {}).values()}:
                for outcome, (part, value) in product(outcomes, self.expected.items()):
                    promise("it ends as an undisturbed run", outcome[part] == value, outcome[part], value)
        except (Broken, Exception) as error:
            plan = ",".join(f"{number}:{fault}" for number, fault in (faults or {}).items())
            seeds = f"{self.case.seed}:{self.case.seed + 1}"
            for number, commit in self.simulator.points.items():
                error.add_note(f"{number:4} {commit} {(faults or {}).get(number, '')}")
            test = "every_commit" if self.at_once == 1 else "every_shared_commit"
            test = "every_admission" if self.limit else test
            error.add_note(f"Rerun: TEST_SEEDS={seeds} TEST_FAULTS={plan} pytest tests/simulation -k {test}")
            raise
        return outcomes[0]

    def _run_limited(self, worlds, faults):
        for world in worlds:
            world.given = world.given | {limits.LANE: "own" if world is worlds[-1] else "common"}
        self.watch = limits.Watch(self.simulator, worlds, self.limit)
        self.simulator.run(worlds, faults, self.watch.after_commit)
        self.watch.at_the_end()

    def fault_every_commit(self, kinds=FAULTS, among=None):
        random = Random(self.case.seed)
        points = list(self.points.items())
        for position, (number, _commit) in enumerate(points):
            for fault in kinds if among is None or number in among else ():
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
