"""A trial during which an administrator edits the form and the interface that the run writes through."""

from copy import deepcopy
from random import Random

from tests.manifest.trials import Trial, Write
from tools.interfaces.models import DataInterface
from tools.records.forms import published
from workflows.analysis import versions
from workflows.executions import operations as executions

SIDES = ("left", "right")
"""The interface's two paths, and the two columns that the field `side` may be on."""


def through_resources(dsl):
    """Return the workflow with half of its notes sent to the interface, and its rows given a `side`."""
    dsl = deepcopy(dsl)
    for node in dsl["nodes"]:
        config, undo, dice = node["config"], node.get("compensation", {}), Random(node["id"])
        if config.get("toolId") == "note_add" and not undo.get("builtin") and dice.random() < 0.5:
            config.update(toolId="data_interface_invoke", args={"code": "crm", "params": config["args"]})
        elif config.get("toolId", "").startswith("form_data"):
            config["args"]["data"]["side"] = node["id"]
        if undo.get("compensate_ref") == "note_add":
            args = {"code": "crm", "params": undo["before_image"]}
            undo.update(compensate_ref="data_interface_invoke", before_image=args)
    return dsl


class EditedTrial(Trial):
    max_retries = 6

    def __init__(self, *args, partner, **keys):
        super().__init__(*args, **keys)
        self.partner = partner
        self.pinned = []
        """The routes at the start and at each retry with a hash, each with the number of events before it."""
        self._at_move = {}
        for side in SIDES:
            partner.on("POST", f"/{side}", self._received)

    def routes(self):
        """Return the side that each kind of write goes to now."""
        fields = published.current(self.identity, "rows").fields
        return {
            "DATA_INTERFACE": self._interface().get().url.rpartition("/")[2],
            "DATA_WRITE": next(field.column for field in fields if field.field == "side"),
        }

    def run(self, code, given, plan_hash):
        self.pinned.append((0, self.routes()))
        super().run(code, given, plan_hash)

    def before_move(self, task):
        self._perhaps_edit(self.dice("edit", task.path), 0.06)
        self._at_move[task.path] = self.routes()

    def _perhaps_edit(self, dice, chance):
        if dice.random() >= chance:
            return
        self.meddled += 1
        kind, present = dice.choice(sorted(self.routes().items()))
        [other] = {*SIDES} - {present}
        if kind == "DATA_INTERFACE":
            self._interface().update(url=f"{self.partner.url}/{other}")
        else:
            self.use("form_update", code="rows", patch={"formFields": [{"field": "side", "column": other}]})
            self.use("form_publish_bundle", code="rows")

    def _interface(self):
        return DataInterface.rows.of(self.identity.tenant_id).filter(code="crm")

    def _answer(self, wait):
        self._perhaps_edit(self.dice("edit at", wait.path), 0.3)
        super()._answer(wait)

    def _retry(self):
        """The starter confirms the present plan, which must not stand in for any approver."""
        plan_hash = None
        if self.dice("hash").random() < 0.7:
            plan_hash = versions.preview_of(self.execution, self.identity, renewed=True).plan.hash
            self.pinned.append((len(self.events), self.routes()))
        executions.retry(self.identity, self.execution.pk, plan_hash)

    def _wait_opened(self, wait, **signal):
        super()._wait_opened(wait, **signal)
        if wait.kind == "confirm":
            self._asked[wait.pk].routes = self._at_move[wait.path]

    def _route_of_row(self):
        return "DATA_WRITE", self.routes()["DATA_WRITE"]

    def _received(self, request):
        text = request.json["text"]
        self.events.append(Write(text["at"], text, route=("DATA_INTERFACE", request.path[1:])))
        return {}
