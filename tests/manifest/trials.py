"""Runs a generated workflow on the real engine, plays its people, and notes what its tools wrote."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

from django.db import transaction

from agent_platform.errors import PlatformError
from tools.records.signals import row_changed
from workflows.engine import waits
from workflows.engine.driver import drive
from workflows.executions import operations as executions
from workflows.signals import wait_opened

MEDDLER = "someone else"


@dataclass(eq=False)
class Write:
    path: str
    values: dict | None
    """None for a tool's own undo."""
    row: int | None = None
    replaced: dict | None = None
    route: tuple[str, str] | None = None
    """Its kind of change, and where the tenant's settings sent it."""


@dataclass(eq=False)
class Asked:
    path: str
    manifest: dict
    edits: dict[str, Any] = field(default_factory=dict)
    routes: dict[str, str] = field(default_factory=dict)
    """Where the tenant's settings would have sent each kind of change, when it was asked."""


@dataclass(eq=False)
class Answered:
    asked: Asked
    verdict: str


class Trial:
    """One run. Each choice follows from the seed and the step's path, whatever order the threads take."""

    max_retries = 2

    def __init__(self, identity, use, seed, *, refusing):
        self.identity, self.use, self.seed, self.refusing = identity, use, seed, refusing
        self.events = []
        self.rows = {}
        self.meddled = self.retries = 0
        self._asked, self._choices = {}, Counter()

    def of(self, kind, events=None):
        return [event for event in (self.events if events is None else events) if isinstance(event, kind)]

    def dice(self, *about):
        self._choices[about] += 1
        return Random(repr((self.seed, about, self._choices[about])))

    def run(self, code, given, plan_hash):
        row_changed.connect(self._row_changed)
        wait_opened.connect(self._wait_opened)
        try:
            for sku in "S1", "S2":
                self._set_row(sku, "start")
            self.execution = executions.run(self.identity, code, given, plan_hash=plan_hash)
            while self._go_on():
                pass
        finally:
            row_changed.disconnect(self._row_changed)
            wait_opened.disconnect(self._wait_opened)
        for pk in self.rows.keys() - {1, 2}:
            self.use("form_data_delete", code="rows", pk=pk)

    def _go_on(self):
        execution, dice = self.execution, self.dice("run")
        drive(execution.pk)
        execution.refresh_from_db()
        if open_waits := list(execution.waits.filter(closed_seq=None).order_by("path")):
            doubts = [wait for wait in open_waits if wait.kind == "in_doubt"]
            if doubts:
                executions.resume(self.identity, execution.pk, doubts[0].pk, {"outcome": "happened"})
            elif dice.random() < 0.02:
                executions.cancel(self.identity, execution.pk, compensate=True)
            else:
                for wait in dice.sample(open_waits, dice.randint(1, len(open_waits))):
                    self._answer(wait)
            return True
        if execution.status in ("FAILED", "COMPENSATION_FAILED") and self.retries < self.max_retries:
            self.retries += 1
            self._retry()
            return True
        return False

    # People

    def _retry(self):
        executions.retry(self.identity, self.execution.pk)

    def _answer(self, wait):
        asked, dice = self._asked[wait.pk], self.dice("answer", wait.path)
        if dice.random() < 0.4:
            self.meddled += 1
            self._set_row(dice.choice(["S1", "S2", "S3"]), f"meddled {self.meddled}")
        approved = not self.refusing and dice.random() < 0.75
        if not approved and wait.due_at and dice.random() < 0.6:
            self.events.append(Answered(asked, "timeout"))
            waits.expire(wait)
            return
        for path, value in wait.terms["editable"].items():
            if isinstance(value, str | list | None) and dice.random() < 0.4:
                mark = f"edited-{wait.pk}-"
                asked.edits[path] = [mark] * dice.randint(1, 3) if isinstance(value, list) else mark
        self.events.append(Answered(asked, "approved" if approved else "rejected"))
        executions.resume(
            self.identity, wait.execution_id, wait.pk, {"hitl_approved": approved, **asked.edits}
        )

    def _set_row(self, sku, text):
        data = {"sku": sku, "at": MEDDLER, "text": text}
        self.use("form_data_create", code="rows", matchOn=["sku"], data=data)

    def _wait_opened(self, wait, **_signal):
        if wait.kind == "confirm":
            self._asked[wait.pk] = Asked(wait.path, wait.manifest)
            self.events.append(self._asked[wait.pk])

    # Tools

    def called(self, text):
        """From within a plug-in's tool. Now and then it refuses, or does its work and loses the reply."""
        if isinstance(text, str) and text.startswith("undo {"):
            write = Write(text.split("'")[3] + "#undo", None)
        elif isinstance(text, dict) and "at" in text:
            write = Write(text["at"], text)
        else:
            return
        luck = self.dice("tool", write.path).random()
        if luck < 0.1:
            raise PlatformError("TOOL_REFUSED", "Not now.")
        outside = not transaction.get_connection().in_atomic_block
        transaction.on_commit(partial(self.events.append, write))
        if outside and luck > 0.95:
            raise PlatformError("REPLY_LOST", "No reply.", in_doubt=True)

    def _route_of_row(self):
        return None

    def _row_changed(self, event, **_signal):
        route = self._route_of_row()

        def committed():
            replaced, self.rows[event.data_id] = self.rows.get(event.data_id), event.data
            if event.data["at"] != MEDDLER:
                self.events.append(Write(event.data["at"], event.data, event.data_id, replaced, route))

        transaction.on_commit(committed)
