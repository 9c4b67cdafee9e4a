"""Prints findings, open approvals, a run's receipt and its ending."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform.api.schemas import PageQuery
from agent_platform.errors import listing
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate
from manifest.card import build
from tools.approvals.models import Task
from workflows.api.validation import FindingReply, Findings
from workflows.definitions.validator import Report
from workflows.executions import receipts
from workflows.executions.serializers import ExecutionView
from workflows.executions.wait_views import WaitView
from workflows.interpreter.entries import ENDED, RETRIABLE, Status, WaitKind
from workflows.models import Execution
from workflows.nodes.gate import DECISION
from workflows.terminal import cards
from workflows.terminal.screen import Screen

MAX_WAITS_SHOWN = 10
MAX_WRITES_SHOWN = 1000


class OpenApproval(NamedTuple):
    key: tuple[int, int]
    """Its id and its step."""
    path: str
    awaited: str


def show_findings(screen: Screen, file: str, report: Report) -> None:
    findings = Findings.model_validate(report.as_json(with_keys=True))
    for finding in *findings.errors, *findings.warnings:
        show_finding(screen, file, finding)


def show_finding(screen: Screen, source: str, finding: FindingReply) -> None:
    word = _("error") if finding.severity == "ERROR" else _("warning")
    screen.say(": ".join(filter(None, [source, finding.path, f"{word} {finding.rule}"])))
    screen.quote(finding.message)
    screen.quote(finding.fix)
    screen.say()


def count_findings(report: Report) -> str:
    errors, warnings = len(report.errors), len(report.warnings)
    return ", ".join(
        [
            ngettext("%(count)d error", "%(count)d errors", errors) % {"count": errors},
            ngettext("%(count)d warning", "%(count)d warnings", warnings) % {"count": warnings},
        ]
    )


def open_approvals(execution: Execution) -> Iterator[OpenApproval]:
    rows = Task.rows.of(execution.tenant_id).filter(
        instance__execution_id=execution.pk, status=Task.Status.OPEN
    )
    rows = rows.select_related("instance__process").defer("instance__form_vars", "instance__manifest")
    for instance, tasks in groupby(rows.order_by("instance_id", "pk"), lambda task: task.instance):
        names, step = [task.username for task in tasks], instance.current_step
        if len(names) > 1 and step["mode"] == "any":
            words = _("for one of %(names)s to decide %(process)s (%(step)s) at %(url)s")
        else:
            words = _("for %(names)s to decide %(process)s (%(step)s) at %(url)s")
        words %= {
            "names": listing(names),
            "process": instance.process.name,
            "step": step["name"],
            "url": inbox_url(),
        }
        yield OpenApproval((instance.pk, instance.step), instance.path, moderate(words))


def inbox_url() -> str:
    return settings.AGENT_PUBLIC_URL + reverse("inbox:waiting")


def show_receipt(screen: Screen, execution: Execution, *, ended: bool) -> None:
    receipt = receipts.receipt(execution, PageQuery(page_size=MAX_WRITES_SHOWN))
    screen.say(_("Receipt:") if ended else _("Receipt so far:"))
    cards.show(screen, build.receipt_card(receipt))


def show_ending(screen: Screen, run: ExecutionView) -> None:
    names = {"id": run.id, "status": run.status}
    if run.status in ENDED:
        screen.say(_("Run %(id)d ended as %(status)s.") % names)
    elif run.waits:
        screen.say(_("Run %(id)d is saved and still waits. It goes on under `agent-platform serve`.") % names)
    else:
        screen.say(_("Run %(id)d is saved and unfinished. It goes on under `agent-platform serve`.") % names)
    if run.stop:
        screen.quote(f"{run.stop.text} {run.stop.comment}".strip())
    screen.quote(run.error_msg or "")
    if run.partly_undone:
        screen.say(_("Some of its changes have no undo, and are still in place."))
    if run.status in RETRIABLE:
        screen.say(_("To go on from the failed step, with the server running:"))
        screen.say(f"    POST /agent/workflow/retry {jsontext.dumps({'executionId': run.id})}")
    if run.status == Status.FAILED:
        screen.say(_("To give it up and undo its changes (without compensate, they stay):"))
        screen.say(f"    POST /agent/workflow/cancel?executionId={run.id}&compensate=true")
    if questions := [wait for wait in run.waits if wait.kind in (WaitKind.CONFIRM, WaitKind.IN_DOUBT)]:
        screen.say(_("To answer, with the server running:"))
        for wait in questions[:MAX_WAITS_SHOWN]:
            screen.say(f"    {wait.path}: POST /agent/workflow/resume {_answer(wait)}")
        screen.say(_("GET /agent/workflow/wait/todo lists all that you may answer."))


def _answer(wait: WaitView) -> str:
    key, value = (DECISION, True) if wait.kind == WaitKind.CONFIRM else ("outcome", "repeat|happened|failed")
    return jsontext.dumps({"executionId": wait.execution_id, "waitId": wait.id, "feedback": {key: value}})
