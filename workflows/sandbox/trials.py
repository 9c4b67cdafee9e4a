"""Drives a trial: makes one move at a time, and applies each journal entry without storing it."""

import heapq
import logging
from collections.abc import Iterator
from itertools import count
from time import monotonic
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.llm.calls import Purpose
from manifest.schemas import DryRun, DryRunOutcome
from tools.registry import Tool
from workflows.analysis.preview import Preview
from workflows.dsl.graph import Node
from workflows.engine.attempts import Attempt, limit_reached
from workflows.engine.driver import GRACE_SECONDS
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import EntryKind, JournalEntry, StepStatus, WaitKind
from workflows.interpreter.flows import BlockNode, Done
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import Move, NodeTask
from workflows.nodes.base import Context, Run, StepNode, Suspend
from workflows.sandbox.events import TrialEndEvent, TrialEvent, TrialEvents
from workflows.sandbox.gateway import RehearsingGateway
from workflows.sandbox.mocks import Mocks, as_answer, located

logger = logging.getLogger(__name__)

MAX_SECONDS = 120.0


class _Simulated(StepNode):
    """Runs a node's `simulate` in place of its `run`."""

    node: Any
    rehearsal: Any

    def run(self, context: Context) -> Done | Suspend:
        return self.node.simulate(context, self.rehearsal)


class Trial:
    def __init__(
        self, preview: Preview, state: dict[str, Any], answers: Mocks[Any], outputs: Mocks[Done]
    ) -> None:
        self.deadline = monotonic() + MAX_SECONDS
        self.tenant_id = preview.identity.tenant_id
        self._preview, self._answers, self._outputs = preview, answers, outputs
        purpose = Purpose("sandbox", preview.workflow.code or "")
        self._gateway = RehearsingGateway(preview.identity, purpose)
        self._run = Run(self._gateway, uuid4().hex, purpose)
        self._events = TrialEvents()
        # Mocked results and pages of real rows differ from simulated rows with nobody having changed them.
        self._machine = Machine(preview.plan.graph, preview.plan.workflows, row_tools=None)
        self._machine.apply(JournalEntry(EntryKind.START, writes=state))
        # Waits close only when nothing else can move, the soonest first, as they would in a real run.
        self._due: list[tuple[float, int, NewEntry, dict[str, Any]]] = []
        self._skipped_seconds = 0.0
        self._order = count()

    def events(self) -> Iterator[TrialEvent]:
        """Yield META, a NODE for each journal entry, and a last event. Steps run only as events are read."""
        yield self._events.meta(self._preview.workflow)
        try:
            yield from self._steps()
            last = self._final_event()
        except PlatformError as error:
            last = self._events.aborted(error)
        except Exception:
            logger.exception("A trial of %s crashed.", self._preview.workflow.code)
            message = _("The server met a fault of its own. Its log has the details.")
            last = self._events.aborted(PlatformError("INTERNAL_ERROR", message))
        yield last

    def timeout_event(self) -> TrialEndEvent:
        """Return the last event for a trial that is stuck in a step which ignores the deadline."""
        return self._events.aborted(_out_of_time())

    def _steps(self) -> Iterator[TrialEvent]:
        machine = self._machine
        while True:
            if machine.ready:
                self._check_time()
                yield self._move(next(iter(machine.ready)))
            elif self._due:
                self._close_next_wait()
            elif machine.must_undo:
                machine.apply(JournalEntry(EntryKind.COMPENSATE))
            else:
                return

    def _check_time(self) -> None:
        if monotonic() >= self.deadline:
            raise _out_of_time()

    def _final_event(self) -> TrialEndEvent:
        waits = [task.wait for task in self._machine.tasks.values() if isinstance(task.wait, NewEntry)]
        return self._events.final(self._machine, waits, [*self._answers.unused, *self._outputs.unused])

    # Moves

    def _move(self, task: NodeTask) -> TrialEvent:
        attempt, mock = self._attempt(task), None
        if task.move is Move.START and (refusal := self._refusal()):
            entry = attempt.refuse(refusal)
        elif task.move is Move.START and (mock := self._outputs.take(task)):
            entry = self._mocked(attempt, mock.value)
        else:
            entry = attempt.move(self._machine) or attempt.prepare() or self._step(attempt)
        if entry.status == StepStatus.SUCCESS:
            self._gateway.keep()
        self._machine.apply(entry)
        self._schedule(task, entry)
        return self._events.node(
            entry, self._gateway.verdict, simulated=attempt.effect.writes, pinned=mock is not None
        )

    def _attempt(self, task: NodeTask) -> Attempt:
        attempt = Attempt(task, self._run)
        attempt.context.deadline = min(attempt.context.deadline, self.deadline)
        self._gateway.begin(attempt.context.warnings)
        return attempt

    def _refusal(self) -> PlatformError | None:
        if refusal := limit_reached(self._machine):
            return refusal
        try:
            self._gateway.identity()
        except PlatformError as error:
            return error
        return None

    def _step(self, attempt: Attempt) -> NewEntry:
        if attempt.node.shows_manifest and not self._answers.has(attempt.task):
            attempt.freeze(self._preview, self._machine, self._gateway.so_far())
        if attempt.effect.writes and attempt.node.may_write_itself:
            attempt.node = _Simulated(node=attempt.node, rehearsal=self._gateway.so_far())
        entry = attempt.run()
        if monotonic() > attempt.context.deadline + GRACE_SECONDS:
            entry = attempt.overran()
        if entry.status != StepStatus.SUCCESS:
            self._check_time()  # The trial's deadline is no failure of the step's, for an edge to catch.
        verdict = self._gateway.verdict
        if verdict and verdict.outcome is DryRunOutcome.NOT_PROBED and entry.writes:
            message = _("%(reason)s Its result is an empty one. To go on with another, give it under pinned.")
            entry.detail["warnings"] = [*attempt.context.warnings, message % {"reason": verdict.reason}]
        return entry

    def _mocked(self, attempt: Attempt, done: Done) -> NewEntry:
        """Finish a step with its mock. A write is still simulated, to be reported and seen by later steps."""
        if tool := self._declared_write(attempt.task.node):
            tried = attempt.prepare() or attempt.run()
            if error := tried.detail.get("error"):
                self._gateway.begin(attempt.context.warnings)
                attempt.effect, attempt.context.tool = tool.effect, tool
                self._gateway.verdict = DryRun(outcome=DryRunOutcome.REJECTED, reason=error["message"])
                message = _("Without the pin, this step would fail. %(cause)s")
                attempt.context.warnings.append(message % {"cause": error["message"]})
        return attempt.finish(done)

    def _declared_write(self, node: Node) -> Tool | None:
        """Return the write tool of a step that changes nothing but by calling it."""
        if isinstance(node.config, BlockNode) or node.config.may_write_itself:
            return None
        tools = (self._preview.catalog.get(use.tool) for use in node.config.tool_uses())
        return next((tool for tool in tools if tool and tool.effect.writes), None)

    # Waits

    def _schedule(self, task: NodeTask, entry: NewEntry) -> None:
        if (suspend := entry.suspend) is None or suspend.kind is WaitKind.IN_DOUBT:
            return
        seconds = 0.0
        if suspend.kind is WaitKind.TIMER:
            seconds = suspend.seconds or 0.0
            answer = {"timeout": True, "skippedSeconds": seconds}
        elif mock := self._answers.take(task):
            try:
                answer = as_answer(task.node, suspend.terms, mock.value)
            except PlatformError as error:
                raise located(mock.place, error) from None
        else:
            return
        heapq.heappush(self._due, (self._skipped_seconds + seconds, next(self._order), entry, answer))

    def _close_next_wait(self) -> None:
        due, _order, entry, answer = heapq.heappop(self._due)
        if entry.task and entry.task.wait is entry:  # Else a failure elsewhere has closed it.
            self._skipped_seconds = due
            answer["at"] = clock.now().isoformat()
            self._machine.apply(JournalEntry(EntryKind.ANSWER, entry.path, detail={"answer": answer}))


def _out_of_time() -> PlatformError:
    message = _("The trial has reached its limit of %(limit)g s. Try fewer items, or pin the slow steps.")
    return PlatformError("LIMIT_EXCEEDED", message % {"limit": MAX_SECONDS})
