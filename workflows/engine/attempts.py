"""Makes one attempt at one step, and builds the journal entry of its result. Nothing here commits."""

import json
import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from time import monotonic
from typing import Any, cast

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform import clock, sending
from agent_platform.db.errors import is_transient
from agent_platform.effects import Effect
from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.i18n import gettext_lazy
from agent_platform.llm import quotas
from agent_platform.monitoring import tracing
from tools.bindings import BindingChanged
from tools.changes import Rehearsal
from tools.references import digests_after, verify_resources
from workflows.analysis.needs import pinned_in_config
from workflows.analysis.preview import Preview
from workflows.dsl.document import Retry
from workflows.engine import compensation, lost_updates, reapproval, spans, truncation, unusable_values
from workflows.engine.internal_steps import step_node
from workflows.engine.leases import LeaseLost
from workflows.engine.new_entries import NewEntry, size_of
from workflows.engine.outside_writes import Send
from workflows.engine.step_gateway import StepGateway
from workflows.interpreter.entries import RESTORED, EntryDetail, EntryKind, Error, StepStatus, WaitKind
from workflows.interpreter.flows import BlockNode, Done
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import Failure, Move, NodeTask
from workflows.interpreter.unusable_values import ResultQuestion
from workflows.nodes.base import Context, Run, StepNode, Suspend

logger = logging.getLogger(__name__)

MESSAGE_CHARACTERS = 4000
_NO_SPAN = nullcontext()
_ONCE = Retry.model_validate({})
_OUTPUT = gettext_lazy("The step's output")


class Attempt:
    def __init__(self, task: NodeTask, run: Run, confirm_lease: Callable[[], None] | None = None) -> None:
        self.task = task
        self.effect = Effect.NONE
        self.result: NewEntry | None = None
        self.seconds = task.node.spec.timeout_seconds or task.graph.settings.execution_timeout_seconds
        approvals, deadline = reapproval.approved(task.terms), monotonic() + self.seconds
        self._gateway = StepGateway(run.gateway, approvals)
        run = run.through(self._gateway)
        self.context = Context(run, task.node.id, task.path, task.state, deadline, approvals=approvals)
        self.context.confirm_lease = confirm_lease
        self._frozen = EntryDetail()
        self._send = Send(confirm_lease)
        self._is_recovery = task.move is Move.RECOVER
        self._began = (task.opened and task.opened.begin_time) or clock.now()

    def move(self, machine: Machine) -> NewEntry | None:
        """Make the task's next move and return its entry, or return None if that move is to run a step.

        A real run and a trial differ in how they run a step, and share all the other moves.
        """
        task = self.task
        if task.move is Move.ABANDON:
            return self.abandon()
        if task.move is Move.RESUME:
            return self._resume()
        if task.group and task.group.outcome and task.move is Move.FINISH:
            return self.finish(task.group.outcome)
        if not isinstance(task.node.config, BlockNode):
            return None
        if not task.group and (refusal := limit_reached(machine)):
            return self.refuse(refusal)
        return self._new_entry(StepStatus.RUNNING, {})  # The block opens.

    # A step

    def prepare(self) -> NewEntry | None:
        """Find the step's node and effect. Return the entry of its failure if that fails, and else None."""
        try:
            self.node = step_node(self.task.node.config)
            if declared := self.task.node.spec.compensation:
                compensation.resolve_tool(declared, self.context)
            self.effect = self._gateway.prepare(self.task, self.node, self.context)
        except Exception as error:
            return self._raised(error)
        return None

    def freeze(self, preview: Preview, machine: Machine, start: Rehearsal) -> None:
        """Give a gate its manifest, and note the terms on which it asks."""
        self.context.manifest, self._frozen = reapproval.freeze(preview, machine, self.task, self.node, start)

    def intent(self) -> NewEntry:
        return self._new_entry(StepStatus.RUNNING, {"intent": self.effect})

    def run(self) -> NewEntry:
        span = (
            spans.within_step(self.context.run, self.task.path, self._began) if tracing.enabled else _NO_SPAN
        )
        with quotas.within_workflows(self.task.sub_workflows), span:
            self.result = self._outcome_of(self._run_as_confirmed)
        return self.result

    def _run_as_confirmed(self) -> Done | Suspend:
        """Run the node, unless it writes and a pinned resource that its config names has been edited."""
        context = self.context
        if not (self.effect.writes and (references := pinned_in_config(self.task.node, context.state))):
            return self._run_node()
        tenant_id = context.run.gateway.identity().tenant_id
        verify_resources(tenant_id, references, context.run.pinned, context.approvals)
        outcome = self._run_node()
        context.rebound = {**(context.rebound or {}), **digests_after(tenant_id, references)}
        return outcome

    def _run_node(self) -> Done | Suspend:
        is_sent = self.effect in (Effect.OUTSIDE, Effect.REPEATABLE)
        if is_sent and self.context.tool is None:
            self._send.begin()  # A plug-in's node may send at any moment. For a tool, the gateway knows when.
        with sending.checked_by(self._send.begin) if is_sent else nullcontext():
            outcome = self._gateway.run(self.node, self.context, self.effect)
        if self._gateway.left_out_its_call:
            self.effect = Effect.NONE
        return outcome

    def withdraw(self, intent: NewEntry) -> NewEntry | None:
        """Stop the write if it has not been sent yet, and return the entry that closes its intent."""
        if not self._send.revoke():
            return None
        entry = self._new_entry(StepStatus.SKIPPED, {})
        entry.closes = intent
        return entry

    def lost(self) -> NewEntry:
        """Return the entry that puts in doubt a write that a lost driver had begun."""
        return self._doubt(worker_lost())

    @property
    def writes_outside(self) -> bool:
        """Whether the prepared step's write would outlast a restore of the database."""
        tool = self.context.tool
        return self.effect in (Effect.OUTSIDE, Effect.REPEATABLE) and not (tool and tool.changes_schema)

    def restored(self, backup_time: str | None) -> NewEntry:
        """Return the entry that puts in doubt a write that the run may have made after its backup."""
        message = _(
            "The database was restored from a backup of %(time)s, and this write may have been made after "
            "that time."
        )
        detail, suspend = doubt_after(PlatformError(RESTORED, message % {"time": backup_time}))
        suspend.terms["restored"] = True
        return self._new_entry(StepStatus.RUNNING, detail, suspend=suspend)

    def overran(self) -> NewEntry:
        message = _(
            "The step was still running after %(seconds)g s. If it needs longer, raise its timeoutSeconds."
        )
        message, was_sent = message % {"seconds": self.seconds}, not self._send.revoke()
        return self._raised(
            PlatformError("WORKFLOW_STEP_TIMEOUT", message, retryable=True, in_doubt=was_sent)
        )

    def _resume(self) -> NewEntry:
        answer, opened = self.task.answer or {}, self.task.opened
        node = step_node(self.task.node.config)
        if (
            not opened
            or opened.detail["wait"] != WaitKind.IN_DOUBT
            or isinstance(node, unusable_values.ResultStep)
        ):
            entry = self._outcome_of(lambda: node.resume(self.context, answer))
        elif answer["outcome"] == "happened":
            entry = self._assumed(node, answer.get("result"), opened.detail["error"])
        else:
            detail = EntryDetail(error=opened.detail["error"], again=answer["outcome"] == "repeat")
            entry = self._new_entry(StepStatus.FAILURE, detail)
        # The answer's own entry has its payload, and so do the writes.
        entry.detail["answer"] = {
            key: value for key, value in answer.items() if key not in ("payload", "result")
        }
        return entry

    def _assumed(self, node: StepNode, result: Any, doubt: Error) -> NewEntry:
        self.prepare()  # For the receipt, which says what was written as far as that can be told now.
        self.effect = Effect.REPEATABLE  # A write, but no fault from here on puts it in doubt.
        entry = self._outcome_of(lambda: node.assume(self.context, result))
        if entry.status != StepStatus.FAILURE:
            return entry
        # A failed step is never undone, and a retry would send its write again. So ask for another answer.
        message = _("This step's write is said to have happened, but that result cannot be used. %(cause)s")
        suspend = Suspend(WaitKind.IN_DOUBT, message % {"cause": entry.detail["error"]["message"]})
        return self._new_entry(StepStatus.RUNNING, {"error": doubt}, suspend=suspend)

    def _doubt(self, error: PlatformError) -> NewEntry:
        detail, suspend = doubt_after(error)
        return self._new_entry(StepStatus.RUNNING, detail, suspend=suspend)

    def refuse(self, error: PlatformError) -> NewEntry:
        """Return the entry of a fatal failure, to which no retry or error edge applies."""
        return self._new_entry(StepStatus.FAILURE, {"error": _error(error), "fatal": True})

    # A block

    def finish(self, outcome: Done | Failure) -> NewEntry:
        if isinstance(outcome, Failure):
            return self._new_entry(StepStatus.FAILURE, {"error": outcome.error})
        return self._outcome_of(lambda: outcome)

    # A step or a block

    def abandon(self) -> NewEntry:
        if self.task.group and self.task.group.failure:
            return self.finish(self.task.group.failure)
        entry = self._new_entry(StepStatus.SKIPPED, {})
        entry.withdraws = self.task.wait
        return entry

    def _outcome_of(self, action: Callable[[], Done | Suspend]) -> NewEntry:
        try:
            outcome = action()
        except LeaseLost:
            raise
        except Exception as error:
            return self._raised(lost_updates.explain_expect(self.task, error))
        try:
            return self._suspended(outcome) if isinstance(outcome, Suspend) else self._succeeded(outcome)
        except PlatformError as error:
            # An outside write has happened by now, so a plain failure would invite a second one.
            error.in_doubt, error.unsafe_to_repeat = self.effect is Effect.OUTSIDE, self._send.has_begun
            return self._raised(error)

    def _suspended(self, suspend: Suspend) -> NewEntry:
        _checked([suspend.message, suspend.terms], _("What the wait shows"))
        entry = self._new_entry(StepStatus.RUNNING, self._frozen, suspend=suspend)
        entry.manifest = self.context.manifest
        return entry

    def _succeeded(self, done: Done) -> NewEntry:
        node = self.task.node
        if not done.stop and node.follow(done.route) is None:
            message = (
                _("The edge has no case for the route %(route)s. It has: %(cases)s. Add one, or a default.")
                if done.route is not None
                else _("No branch holds, and neither the node nor its edge has a default. Add one.")
            )
            raise PlatformError(
                "WORKFLOW_ROUTE_MISSING", message % {"route": done.route, "cases": listing(node.cases)}
            )
        text = _checked(done.writes, _OUTPUT)
        # Going on from the stored text makes this run see exactly what a recovered one would.
        writes = json.loads(text)
        self.task.state.check(writes)
        self.context.warnings += done.warnings
        detail = EntryDetail()
        if done.route is not None:
            detail["route"] = done.route
        if done.stop:
            detail["stop"] = True
        if self.effect.writes:
            detail["change"] = truncation.change_json(self.context, node)
            # This comes first: asking a gate again would be no use while the new value rests on an old one.
            lost_updates.check(self.task, self.context)
            if self.task.terms.rows and self.effect is Effect.DATABASE:
                reapproval.check_rows(self.task.terms.rows, self.context.tool, detail["change"])
            if self.context.rebound:
                detail["rebound"] = dict(self.context.rebound)
        if declared := node.spec.compensation:
            # A built-in undo belongs to the step that wrote, which for a block is each of its calls.
            if self.effect.writes or not declared.builtin:
                detail["undo"] = compensation.prepare_undo(declared, self.task, self.context, writes)
        elif isinstance(node.config, ResultQuestion) and (
            undo := compensation.prepare_undo_again(node.config.supplied, self.context, writes)
        ):
            detail["undo"] = undo
        entry = self._new_entry(StepStatus.SUCCESS, detail)
        entry.writes, entry.writes_text, entry.size = writes, text, size_of(len(text), detail)
        return entry

    def _raised(self, error: Exception) -> NewEntry:
        if not isinstance(error, PlatformError):
            in_doubt = self.effect is Effect.OUTSIDE and self._send.has_begun
            if is_transient(error) and not in_doubt:
                raise error  # No fault of the step's: the execution is recovered, and it runs again.
            logger.error("The step %s raised an exception.", self.task.path, exc_info=error)
            message = _("The step raised %(kind)s. The server's log has the details.")
            error = PlatformError(
                "WORKFLOW_STEP_CRASHED",
                message % {"kind": type(error).__name__},
                in_doubt=in_doubt,
                unsafe_to_repeat=self._send.has_begun,
            )
        if error.in_doubt and self.effect is Effect.OUTSIDE:
            return self._doubt(error)
        if isinstance(error, BindingChanged) and self._is_recovery:
            return self.lost()  # It was safe to repeat only as it had been sent.
        detail = EntryDetail(error=_error(error))
        if unusable_values.is_harmless(error) and not self._is_recovery:
            detail["harmless"] = True
        if isinstance(error, BindingChanged):
            return self._new_entry(StepStatus.FAILURE, {**detail, "binding_changed": error.change})
        retry = self.task.node.spec.retry or _ONCE
        if not self._may_repeat(error) or self.task.failures + 1 >= retry.max_attempts:
            if "harmless" in detail and not unusable_values.is_transient_failure(error):
                detail["definite"] = True
            return self._new_entry(StepStatus.FAILURE, detail)
        seconds = max(retry.backoff_ms / 1000 * 2**self.task.failures, error.retry_after or 0)
        seconds = min(seconds, settings.AGENT_MAX_WAIT_DAYS * 86400)
        backoff = Suspend(WaitKind.TIMER, _shortened(error.message), seconds) if seconds else None
        return self._new_entry(StepStatus.FAILURE, {**detail, "again": True}, suspend=backoff)

    def _may_repeat(self, error: PlatformError) -> bool:
        if error.unsafe_to_repeat and self.effect is Effect.OUTSIDE:
            return False
        return error.retryable or error.in_doubt

    def _new_entry(
        self, status: StepStatus, detail: EntryDetail, *, suspend: Suspend | None = None
    ) -> NewEntry:
        context = self.context
        if suspend:
            detail["wait"] = suspend.kind
        if context.usage:
            detail["usage"] = asdict(context.usage)
        if context.logs:
            detail["logs"] = context.logs
        if context.warnings:
            detail["warnings"] = context.warnings
        return NewEntry(
            EntryKind.STEP,
            self.task.path,
            status,
            detail=detail,
            begin_time=self._began,
            end_time=None if status is StepStatus.RUNNING else clock.now(),
            task=self.task,
            attempt=self.task.attempt,
            tool_id=context.tool_id,
            input_text=truncation.input_text(context.input),
            closes=self.task.opened,
            block_span=spans.block_around(self.task) if tracing.enabled else (),
            suspend=suspend,
        )


def worker_lost() -> PlatformError:
    return PlatformError("WORKFLOW_WORKER_LOST", _("Its worker stopped before the result was recorded."))


def doubt_after(error: PlatformError) -> tuple[EntryDetail, Suspend]:
    """Return the entry's detail and the wait for a write that may have happened despite this error."""
    message = _("It is not known whether this step's write happened. %(cause)s") % {"cause": error.message}
    return {"error": _error(error), "wait": WaitKind.IN_DOUBT}, Suspend(
        WaitKind.IN_DOUBT, _shortened(message)
    )


def limit_reached(machine: Machine) -> PlatformError | None:
    return machine.limit_reached(settings.AGENT_MAX_STEPS, settings.AGENT_MAX_RUN_BYTES)


def _checked(values: Any, what: jsontext.Name) -> str:
    """Return a list or object as JSON text, or raise if it is too large or one of its values too deep."""
    return jsontext.checked_dumps(
        values,
        what,
        max_bytes=settings.AGENT_MAX_VALUE_BYTES,
        max_depth=settings.AGENT_MAX_JSON_DEPTH,
        wrapping=1,
    )


def _error(error: PlatformError) -> Error:
    return cast(Error, {**error.details, "message": _shortened(error.message), "code": error.code})


def _shortened(message: str) -> str:
    if len(message) <= MESSAGE_CHARACTERS:
        return message
    rest = _("… (%(count)d more characters)") % {"count": len(message) - MESSAGE_CHARACTERS}
    return message[:MESSAGE_CHARACTERS] + rest
