"""Tools and a node type that name a shelf. Their hints are all that ties them to the kind of resource."""

from typing import Annotated

from django.db.models import F

from agent_platform.effects import Effect
from agent_platform.hints import Hint
from agent_platform.tenancy.scoping import find
from agent_platform.validation import StrictModel
from tests.plugin.models import Shelf
from tools.registry import Call, Risk, tool
from workflows.dsl.fields import Text
from workflows.dsl.templates import text
from workflows.nodes.base import Context, Done, StepNode, node_type


class NewShelf(StrictModel):
    code: Annotated[str, Hint(names="shelves", action="create")]
    aisle: str = "A"


class Filling(StrictModel):
    code: Annotated[str, Hint(names="shelves")]
    amount: int = 1


def _set_stock(tenant_id, code, stock):
    shelves = Shelf.rows.of(tenant_id)
    shelf = find(shelves, "SHELF_NOT_FOUND", code__iexact=code)
    shelves.filter(pk=shelf.pk).update(stock=stock)
    return {"aisle": shelf.aisle}


@tool(risk=Risk.LOW, effect=Effect.DATABASE)
def shelf_build(call: Call, args: NewShelf) -> dict[str, int]:
    """Puts up a shelf."""
    shelf = Shelf(tenant_id=call.identity.tenant_id, code=args.code, aisle=args.aisle)
    shelf.save()
    return {"id": shelf.pk}


@tool(risk=Risk.LOW, effect=Effect.DATABASE)
def shelf_fill(call: Call, args: Filling) -> dict[str, str]:
    """Adds to what is on a shelf."""
    return _set_stock(call.identity.tenant_id, args.code, F("stock") + args.amount)


@node_type("plugin.clear_shelf")
class ClearShelf(StepNode):
    """Takes everything off a shelf."""

    effect = Effect.DATABASE

    shelf: Annotated[Text, Hint(names="shelves")]
    """Its code."""

    def run(self, context: Context) -> Done:
        _set_stock(context.run.gateway.identity().tenant_id, text(self.shelf, context.state), 0)
        return Done()
