"""Puts a generated workflow under `settings.concurrency`, and holds its runs to that after every commit."""

from tests.simulation.world import promise
from workflows.models import Execution, Ticket

LANE = "lane"


def limit_to(limit, case):
    dsl = case.definitions[-1]
    dsl["variables"] = [*dsl["variables"], {"key": LANE, "required": True}]
    dsl["settings"] = dsl["settings"] | {"concurrency": {"limit": limit, "key": "{{$.lane}}"}}


class Watch:
    """Judges by the executions' own rows, and the keys that the worlds gave."""

    def __init__(self, simulator, worlds, limit):
        self._simulator, self._limit = simulator, limit
        self._lanes = {world.request_key: world.given[LANE] for world in worlds}
        self._queued, self._tickets = set(), []
        self.moves = set()
        """The numbers of the transactions that changed a ticket."""
        self.have_queued = set()

    def after_commit(self):
        unfinished = Execution.rows.across_tenants().filter(request_key__in=self._lanes, end_time=None)
        rows = list(unfinished.values_list("pk", "request_key", "queued", "wake_at"))
        promise("a queued run is not due", not any(queued and due for _pk, _key, queued, due in rows))
        for lane in set(self._lanes.values()):
            runs = {pk: queued for pk, key, queued, _due in rows if self._lanes[key] == lane}
            begun = {pk for pk, queued in runs.items() if not queued}
            promise("never more than the limit", len(begun) <= self._limit, lane, begun)
            passed = (runs.keys() - begun) & self._queued
            in_order = all(pk < other for pk in begun & self._queued for other in passed)
            promise("queued runs go in order", in_order, runs)
        self._queued = {pk for pk, _key, queued, _due in rows if queued}
        self.have_queued |= self._queued
        if (tickets := _tickets()) != self._tickets:
            self._tickets = tickets
            self.moves.add(self._simulator.process.transaction)

    def at_the_end(self):
        promise("an ended run holds no place", {state for _pk, state in _tickets()} <= {"LEFT"}, _tickets())


def _tickets():
    return list(Ticket.rows.across_tenants().order_by("pk").values_list("pk", "state"))
