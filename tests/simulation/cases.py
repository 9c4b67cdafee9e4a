"""The generator's workflows, kept short, with timers, events, retries and a partner that has troubles."""

from tests.support.dsl import event, pause, tool
from tests.support.generator import MAX_DEPTH, Case, Maker

TROUBLES = ("busy", "down", "lost", "silent")
"""See `World`."""
HOUR = 3600


def generate(seed):
    maker = _Maker(seed, rows=False)
    maker.workflow(depth=0)
    for node in (node for dsl in maker.definitions for node in dsl["nodes"] if node["type"] == "script"):
        node["config"]["timeoutMs"] = 10_000  # The one limit that goes by the real clock.
    return Case(seed, maker.definitions)


class _Maker(Maker):
    def block(self, spot):
        # The work grows with the square of a run's length.
        length = self.pick(2, 3) if spot.depth == 0 else self.pick(1, 1, 2)
        members = [member for _ in range(length) for member in self.members(spot)]
        self.link(members)
        return members

    def members(self, spot):
        makers = {self.write: 6, self.read: 2, self.wait: 2, self.gated: 1.5, self.compute: 1.5}
        makers[self.condition] = 1
        if spot.depth < MAX_DEPTH:
            makers |= dict.fromkeys([self.parallel, self.iteration, self.sub_workflow], 3 / 3**spot.depth)
        [make] = self.random.choices(list(makers), list(makers.values()))
        made = make(spot)
        return [member | {"_spot": spot} for member in (made if isinstance(made, list) else [made])]

    def write(self, spot, tool_id=None):
        kind = self.pick("note", "note", "ring", "ring", "safe")
        node_id = self.id(kind)
        keys = self.undo(spot, node_id, 0.4)
        if kind == "note":
            keys = {"compensation": {"builtin": True}} if self.chance(0.3) else keys
            return self.troubled(spot, node_id, "note_add", TROUBLES[:2], **keys)
        return self.troubled(spot, node_id, "ring_bell", TROUBLES, idempotent=kind == "safe", **keys)

    def read(self, spot):
        return self.troubled(spot, self.id("read"), "echo", TROUBLES[:3])

    def troubled(self, spot, node_id, tool_id, troubles, **keys):
        args = self.signed(spot, node_id)
        if self.chance(0.4):
            args["text"]["trouble"] = self.pick(*troubles)
            # A repeat that a person asks for is an attempt too, so there are some to spare.
            keys["retry"] = {"maxAttempts": 9, "backoffMs": self.pick(0, 1000, 60_000)}
        return tool(node_id, tool_id, args, **keys)

    def wait(self, spot):
        if self.chance(0.4):
            return pause(self.id("pause"), self.pick(0.5, 60))
        # An early event is sent as the run starts, and kept for it.
        node_id = self.id("early" if spot.depth == 0 and self.chance(0.5) else "event")
        spot.seen.append(node_id)
        return event(node_id, spot.prefix + node_id, timeout=HOUR)
