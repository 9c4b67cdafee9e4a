"""What lies outside the engine: a partner, a table of notes, and people. It keeps its own account."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import partial
from random import Random

from django.db import connection

from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from tests.plugin.models import Note
from workflows.executions import operations as executions
from workflows.models import Event, Execution, Step


class Broken(BaseException):
    """A promise, by its name. It is no Exception, which the engine would take for a step's failure."""


def promise(name, holds, *evidence):
    if not holds:
        raise Broken(name, *evidence)


@dataclass
class Request:
    tool: str
    at: str
    key: str
    args: dict
    thawed: bool
    """It comes from a worker that was frozen, which may finish the steps that it had in hand."""
    landed: bool = False
    refused: bool = False


class World:
    """A step's `trouble` says how its tool treats it.

    The first request is refused (busy), gets no answer (lost), or takes effect and gets no answer (silent).
    Or all are refused until someone retries the run (down).
    """

    def __init__(self, identity, case, plan_hash, name):
        self.identity, self.case, self.plan_hash, self.name = identity, case, plan_hash, name
        self.request_key = key_hash("run", identity.user_id, case.code, name)
        self.given = case.input(0)
        self.requests = []
        self.repeats = Counter()
        """By path: how often a person asked for a repeat."""
        self.mended = False
        self.execution = None
        self._early = [node["id"] for node in case.definitions[-1]["nodes"] if node["id"].startswith("early")]
        self._sent = set()
        self._told_of_cancel = False

    # Tools

    def serve(self, tool, call, text, thawed):
        if not (isinstance(text, dict) and "at" in text):
            return text
        at, trouble = text["at"], text.get("trouble")
        done = Step.of(self.execution).filter(path=at, status="SUCCESS")
        promise("a committed step never runs again", thawed or not done.exists(), at)
        promise("no transaction spans a request", tool == "note_add" or not connection.in_atomic_block, at)
        first = not any(request.at == at for request in self.requests)
        request = Request(tool, at, call.idempotency_key, text, thawed)
        self.requests.append(request)
        if tool == "note_add":
            note = Note(tenant_id=call.identity.tenant_id, text=json.dumps([self.name, text]))
            note.save()
            call.memento = {"id": note.pk, "text": at}
        request.refused = (trouble == "busy" and first) or (trouble == "down" and not self.mended)
        if request.refused:
            raise PlatformError("PARTNER_REFUSED", "Not now.", retryable=trouble == "busy")
        request.landed = not (trouble == "lost" and first)
        if trouble in ("lost", "silent") and first:
            raise PlatformError("PARTNER_SILENT", "No answer.", in_doubt=True)
        return _receipt(at)

    def rows(self):
        notes = Note.rows.of(self.identity.tenant_id).values_list("text", flat=True)
        own = (row for name, row in map(json.loads, notes) if name == self.name)
        return sorted(own, key=lambda row: row["at"])

    # People. They go by what the platform shows them, so they try again what a crash has cut short.

    def look(self):
        executions = Execution.rows.of(self.identity.tenant_id).defer("variable_snapshot")
        self.execution = executions.filter(request_key=self.request_key).first()

    def start(self):
        executions.run(
            self.identity, self.case.code, self.given, idempotency_key=self.name, plan_hash=self.plan_hash
        )

    def retry(self):
        self.mended = True
        executions.retry(self.identity, self.execution.pk)

    def cancel(self, compensate):
        executions.cancel(self.identity, self.execution.pk, compensate=compensate)

    def early_events(self):
        return [partial(self.send, key) for key in self._early if not self._was_sent(key)]

    def answers(self):
        """Each wait is treated alike in every run of the case. Those left alone time out."""
        found = []
        for wait in self.execution.waits.filter(closed_seq=None).defer("manifest").order_by("seq"):
            mood = Random(f"{self.case.seed} {wait.path}").random()
            if wait.kind == "in_doubt":
                found.append(partial(self.settle_doubt, wait))
            elif (wait.due_at and mood < 0.25) or self._told_of_cancel:
                continue
            elif wait.kind == "confirm":
                found.append(partial(self.answer, wait, {"hitl_approved": mood < 0.8}))
            elif wait.kind == "event" and not self._was_sent(wait.path):
                found.append(partial(self.send, wait.path))
        return found

    def answer(self, wait, feedback):
        self._told_of_cancel |= self.execution.cancelled  # The refusal says so, and they give up.
        executions.resume(self.identity, wait.execution_id, wait.pk, feedback)

    def settle_doubt(self, wait):
        if any(request.landed for request in self.requests if request.at == wait.path):
            self.answer(wait, {"outcome": "happened", "result": _receipt(wait.path)})
        elif self._told_of_cancel:
            self.answer(wait, {"outcome": "failed"})
        else:
            self.repeats[wait.path] += 1
            try:
                self.answer(wait, {"outcome": "repeat"})
            except PlatformError as refusal:
                if "has been cancelled" not in refusal.message:
                    raise
                self._told_of_cancel = True

    def send(self, key):
        executions.send_event(self.identity, key, f"news of {key}")

    def _was_sent(self, key):
        tenant_id = self.identity.tenant_id
        events = Event.rows.of(tenant_id).filter(key_hash=key_hash(tenant_id, key))
        if key not in self._sent and events.exists():
            self._sent.add(key)
        return key in self._sent


def _receipt(at):
    return {"id": len(at)}
