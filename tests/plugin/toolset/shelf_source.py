"""A source of tools: each shelf has `CODE__count`, which reads, and `CODE__restock`, which writes."""

from django.db.models import F

from agent_platform.effects import Effect
from agent_platform.resources import Reference
from agent_platform.tenancy import permissions
from agent_platform.validation import Problem
from tests.plugin.models import Shelf
from tools.changes import Change, Phrase
from tools.schema_tools import schema_tool
from tools.simulation import Simulation
from tools.sources import ToolSource, tool_source

AMOUNT = {"properties": {"amount": {"type": "integer", "default": 1}}, "additionalProperties": False}
STOCK = {"type": "object", "properties": {"stock": {"type": "integer"}}, "additionalProperties": False}
CAPACITY = 1000

permissions.register_source(
    lambda tenant_id: {f"shelf:{shelf.code}": f"Use {shelf}" for shelf in Shelf.rows.of(tenant_id)}
)


@tool_source("shelves")
class ShelfTools(ToolSource):
    label = "Shelf"

    def get(self, name):
        code, _separator, operation = name.rpartition("__")
        if operation not in ("count", "restock"):
            return None
        tools = self._tools(Shelf.rows.of(self.tenant_id).filter(code=code))
        return next((tool for tool in tools if tool.name == name), None)

    def all(self):
        return self._tools(Shelf.rows.of(self.tenant_id))

    def _tools(self, shelves):
        for shelf in shelves:
            stock = _Stock(shelf)
            common = {
                "result": STOCK,
                "permissions": [f"shelf:{shelf.code}"],
                "settings": shelf.aisle,
                "enabled": shelf.is_open,
                "needs": (Reference("shelves", shelf.code),),
            }
            yield schema_tool(
                self,
                f"{shelf.code}__count",
                stock.count,
                description=f"Counts what is on the shelf. {shelf.description}",
                schema={},
                risk="READ_ONLY",
                simulation=Simulation(run=stock.simulate_count),
                **common,
            )
            yield schema_tool(
                self,
                f"{shelf.code}__restock",
                stock.restock,
                description=f"Puts more on the shelf. {shelf.description}",
                schema=AMOUNT,
                risk="LOW",
                effect=Effect.DATABASE,
                describe=stock.describe,
                undo=stock.undo,
                validate=_over_capacity,
                simulation=Simulation(run=stock.simulate_restock, undo=stock.simulate_undo),
                **common,
            )


def _over_capacity(rehearsal, args):
    too_much = isinstance(amount := args.get("amount"), int) and amount > CAPACITY
    return [Problem(("amount",), f"A shelf holds {CAPACITY} at most.")] if too_much else []


class _Stock:
    def __init__(self, shelf):
        self._shelf = shelf
        self._key = "stock", shelf.code

    def _row(self):
        return Shelf.rows.of(self._shelf.tenant_id).filter(pk=self._shelf.pk)

    def count(self, call, args):
        return {"stock": self._row().get().stock}

    def restock(self, call, args):
        self._row().update(stock=F("stock") + args["amount"])
        call.memento = args["amount"]
        return self.count(call, args)

    def undo(self, call, amount):
        self._row().update(stock=F("stock") - amount)

    def describe(self, rehearsal, args):
        summary = Phrase("Restock in aisle %(aisle)s", {"aisle": self._shelf.aisle})
        return Change(summary, self._shelf.code, {"amount": args["amount"]})

    def _simulated(self, rehearsal):
        return rehearsal.made.get(self._key, self._row().get().stock)

    def simulate_count(self, call, args):
        return {"stock": self._simulated(call.rehearsal)}

    def simulate_restock(self, call, args):
        call.rehearsal.made[self._key] = self._simulated(call.rehearsal) + args["amount"]
        call.change, call.memento = self.describe(call.rehearsal, args), args["amount"]
        return self.simulate_count(call, args)

    def simulate_undo(self, rehearsal, amount):
        rehearsal.made[self._key] = self._simulated(rehearsal) - amount
        return self.describe(rehearsal, {"amount": -amount})
