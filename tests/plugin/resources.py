from agent_platform.resources import Reference, ResourceKind, resource_kind
from tests.plugin.models import Shelf


@resource_kind("shelves")
class ShelfKind(ResourceKind):
    model = Shelf
    permissions = ("agent:workflow:create",)
    key = "code"
    ignores_case = True
    switches = ("is_open",)

    def needs(self, row):
        return [Reference("secrets", row.secret_name)] if row.secret_name else []

    def why_unusable(self, row, reference, inventory):
        return None if row.is_open else (f"The shelf {row.code} is closed.", "Open it.")

    def settings(self, row):
        return row.aisle
