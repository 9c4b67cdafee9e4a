"""Follows an execution in its journal, whoever drives it, and puts its questions to the person here."""

import threading

from django.utils.translation import gettext as _

from agent_platform import pubsub
from agent_platform.errors import PlatformError, listing
from agent_platform.guards.moderation import moderate
from agent_platform.tenancy.identity import Identity
from workflows.engine import transitions
from workflows.executions import events, queueing
from workflows.executions import operations as executions
from workflows.executions.visibility import Viewer
from workflows.interpreter.entries import ENDED, Status, StepStatus, WaitKind
from workflows.models import Execution, Wait
from workflows.terminal import questions, result_output
from workflows.terminal.keyboard import Withdrawn
from workflows.terminal.local_worker import POLL_SECONDS, driving
from workflows.terminal.screen import Screen, truncated_json


class Follower:
    def __init__(self, screen: Screen, identity: Identity, execution: Execution) -> None:
        self._screen = screen
        self._identity = identity
        self._execution = execution
        self._open = execution.waits.filter(closed_seq=None).order_by("seq")
        self._mine = executions.todo(identity).filter(execution=execution)
        self._last_entry = self._last_wait = 0
        self._input_ended = False
        self._queue_line = ""
        self._approvals: set[tuple[int, int]] = set()

    def follow(self) -> None:
        """Print steps and ask questions until the run ends, or needs what this command cannot give."""
        changed = threading.Event()
        with (
            driving(self._execution) as driver,
            pubsub.listen(transitions.topic(self._execution.pk), changed.set),
        ):
            while True:
                changed.clear()
                # Read before the steps are shown, so that all that led up to it comes first.
                wait = self._open.filter(seq__gt=self._last_wait).first()
                status = self._show_steps()
                if status in ENDED:
                    break
                if status == Status.CREATED and not self._show_queue():
                    break
                self._show_approvals()
                if wait:
                    self._last_wait = wait.seq
                    self._handle_wait(wait)
                elif (status == Status.INTERRUPTED and self._is_stuck()) or not driver.is_alive():
                    break
                else:
                    changed.wait(POLL_SECONDS)
        self._show_steps()

    def _is_stuck(self) -> bool:
        held = Execution.rows.of(self._identity.tenant_id).filter(transitions.HELD, pk=self._execution.pk)
        return (self._input_ended and self._mine.exists()) or held.exists()

    def _show_steps(self) -> str:
        while True:
            batch = events.after(Viewer(self._identity, self._execution), self._last_entry)
            if batch.status is None:
                raise PlatformError("WORKFLOW_EXECUTION_NOT_FOUND", _("The run has been deleted."))
            for event in batch.events:
                if event["type"] == "NODE" and event["status"] != StepStatus.RUNNING:
                    self._show_step(event)
            self._last_entry = batch.last
            if not batch.more:
                return batch.status

    def _show_step(self, step: events.NodeEvent) -> None:
        if step["status"] == StepStatus.SUCCESS:
            route = [f"→ {step['route']}"] if step["route"] else []
            writes = (f"{name}={truncated_json(value)}" for name, value in step["writes"].items())
            word = {"rejected": _("rejected"), "timeout": _("timed out")}.get(step["verdict"] or "", _("ok"))
            self._line(word, step["path"], " ".join([*route, *writes]))
        else:
            word = _("failed") if step["status"] == StepStatus.FAILURE else _("skipped")
            self._line(word, step["path"], moderate(step["errorMsg"] or ""))

    def _show_queue(self) -> bool:
        """Print what a queued run waits behind, if that has changed. Return False if its version holds it."""
        self._execution.refresh_from_db(fields=["queued"])
        if (queue := queueing.queue_of(Viewer(self._identity, self._execution))) is None:
            return True
        behind = [_("It waits behind:"), *(f"#{each}" for each in queue.behind)] if queue.behind else []
        if (line := " ".join([queue.text, *behind])) != self._queue_line:
            self._queue_line = line
            self._screen.say(f"  {line}")
        return queue.reason != "disabled"

    def _show_approvals(self) -> None:
        """Print a line as each step of an approval process begins, since each has its own approvers."""
        for approval in result_output.open_approvals(self._execution):
            if approval.key not in self._approvals:
                self._approvals.add(approval.key)
                self._line(_("waiting"), approval.path, approval.awaited)

    def _handle_wait(self, wait: Wait) -> None:
        if wait.kind == WaitKind.APPROVAL and not wait.due_at:
            return
        if not self._mine.filter(pk=wait.pk).exists():
            self._line(_("waiting"), wait.path, _awaited(wait))
        elif not self._input_ended:
            self._ask(wait)

    def _ask(self, wait: Wait) -> None:
        too_late = "  " + _("It was answered elsewhere, or has closed. Nothing was decided here.")
        try:
            executions.resume(self._identity, self._execution.pk, wait.pk, questions.ask(self._screen, wait))
        except EOFError:
            self._input_ended = True
        except Withdrawn:
            self._screen.say(too_late)
        except PlatformError as error:
            if error.code == "WORKFLOW_WAIT_CLOSED":
                self._screen.say(too_late)
            else:
                self._screen.say(f"  {error.message}")
                self._input_ended = True
        self._screen.say()

    def _line(self, word: str, path: str, detail: str) -> None:
        self._screen.say(f"  {word:<7} {path}  {detail}".rstrip())


def _awaited(wait: Wait) -> str:
    parts = []
    if wait.kind == WaitKind.EVENT:
        parts.append(_("for the event %(key)s") % {"key": moderate(wait.message)})
    elif names := list(wait.assignees.values_list("username", flat=True)):
        parts.append(
            _("for %(names)s to answer at %(url)s")
            % {"names": listing(names), "url": result_output.inbox_url()}
        )
    elif wait.kind == WaitKind.IN_DOUBT:
        parts.append(_("for someone else to answer"))
    if wait.due_at:
        parts.append(_("until %(time)s") % {"time": wait.due_at.isoformat(timespec="seconds")})
    return ", ".join(parts)
