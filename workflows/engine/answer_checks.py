"""Checks an answer before it is stored, so that one which cannot work is refused in time to mend it.

Two answers put values into a run: a gate's edits, and the result of a write that is said to have happened.
Faults that only running can find are handled by `unusable_values`.
"""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.admission import admit
from manifest.build import Analysis
from manifest.schemas import DryRunOutcome
from tools.catalog import Catalog
from tools.gateway import Gateway
from workflows.analysis.outline import OutlineBuilder, Visit, build_outline_from
from workflows.analysis.outline.variables import unknown
from workflows.dsl import paths
from workflows.engine import replays
from workflows.engine.internal_steps import step_node
from workflows.interpreter import approved_values, undo
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import NodeTask
from workflows.models import Execution, Wait
from workflows.nodes.base import Context, Run
from workflows.nodes.gate import invalid_feedback

Writes = dict[str, Any]


def check(execution: Execution, wait: Wait, reply: dict[str, Any]) -> None:
    """Raise WORKFLOW_FEEDBACK_INVALID if a later step is sure to fail because of this reply's values."""
    if reply.get("outcome") == "repeat" and (obstacle := obstacle_to_repeat(execution, wait)):
        raise invalid_feedback(obstacle)
    assumed = reply.get("outcome") == "happened"
    if not (assumed or (reply.get("approved") and reply.get("edits"))):
        return
    with ExitStack() as stack:
        try:
            machine = stack.enter_context(replays.latest(execution))
        except PlatformError:
            return  # The run was given up, and keeps the answer for a retry.
        if (task := machine.tasks.get(wait.path)) and not machine.undoing:
            _check_values(execution, machine, task, reply, assumed=assumed)


def _check_values(
    execution: Execution, machine: Machine, task: NodeTask, reply: dict[str, Any], *, assumed: bool
) -> None:
    node, context = step_node(task.node.config), _context(execution, task)
    if assumed:
        writes = node.assume(context, reply.get("result")).writes
        neutral: Writes = {name: unknown(name) for name in writes}
    else:
        writes, neutral = node.resume(context, reply).writes, node.resume(context, {"approved": True}).writes
    catalog = Catalog(execution.tenant_id)
    tried, otherwise = (
        build_outline_from(task, machine.workflows, catalog, each) for each in (writes, neutral)
    )
    if needs := _needs(machine, tried, otherwise):
        raise invalid_feedback(_describe_missing(needs, writes if assumed else {}))
    if not machine.cancelled and (cause := next(_refusals(execution, tried, otherwise), None)):
        raise invalid_feedback(_("With this answer, %(step)s would fail. %(cause)s") % cause)


def obstacle_to_repeat(execution: Execution, wait: Wait) -> str | None:
    """Return why the write of this step in doubt would not be sent again, or None if it would."""
    if wait.path.endswith(approved_values.SUFFIX):
        return _("This write is recorded as made, and is not sent again. Give its result.")
    if execution.undoing:
        return None
    if execution.cancelled:
        return _("The run has been cancelled, so nothing is sent again. Say whether the write happened.")
    # Only another branch or item can have failed meanwhile, and both lie within a block.
    if "/" not in wait.path:
        return None
    # A run that was given up keeps the answer for a retry.
    with suppress(PlatformError), replays.latest(execution) as machine:
        if (task := machine.tasks.get(wait.path)) and task.branch.group.halted:
            return _("Another step has failed, so nothing is sent again. Say whether the write happened.")
    return None


def _context(execution: Execution, task: NodeTask) -> Context:
    run = Run(Gateway(execution.user_id, execution.tenant_id), execution.key.hex, Purpose("workflow"))
    return Context(run, task.node.id, task.path, task.state, monotonic())


def _needs(
    machine: Machine, tried: OutlineBuilder, otherwise: OutlineBuilder
) -> list[tuple[Visit, paths.Path]]:
    """Return the reads that find nothing, but might have with another answer."""
    anyway = {(visit.pattern, path) for visit, path in otherwise.missing}
    needs = [(visit, path) for visit, path in tried.missing if (visit.pattern, path) not in anyway]
    if not machine.cancelled:
        return needs
    own_undo = tried.visits[0].path + undo.SUFFIX
    return [(visit, path) for visit, path in needs if machine.compensates and visit.path == own_undo]


def _describe_missing(needs: list[tuple[Visit, paths.Path]], result: Writes) -> str:
    """Return the message that lists the missing paths as the person would type them."""
    names = (
        paths.show(("result", *path[1:]) if path[0] in result else path).removeprefix("$.")
        for _visit, path in needs
    )
    message = _("This answer lacks what later steps read (%(steps)s). Give it with: %(paths)s.")
    return message % {"steps": listing({visit.name for visit, _path in needs}), "paths": listing(set(names))}


def _refusals(
    execution: Execution, tried: OutlineBuilder, otherwise: OutlineBuilder
) -> Iterator[dict[str, object]]:
    """Yield the writes whose dry run fails, of those whose arguments the answer has changed."""
    plain = {visit.path: visit for visit in otherwise.visits}
    changed = [
        visit
        for visit in tried.visits
        if visit.writes and _arguments(visit) != _arguments(plain.get(visit.path))
    ]
    if not changed:
        return
    try:
        identity = admit(execution.user_id, execution.tenant_id)
    except PlatformError:
        return  # The next step fails whatever the answer, and says why.
    dry_runs, earlier = Analysis(tried.outline, identity).dry_runs, Analysis(otherwise.outline, identity)
    for visit in changed:
        result = dry_runs[visit]
        if result.outcome is not DryRunOutcome.REJECTED or result.error is None:
            continue
        # A conflict may be what an error edge is there for, or may have nothing to do with the answer.
        same = visit.path in plain and earlier.dry_runs[plain[visit.path]].reason == result.reason
        if result.error.status == 400 or not (same or visit.node.on_error or result.error.status == 403):
            yield {"step": visit.name, "cause": result.reason}


def _arguments(visit: Visit | None) -> str:
    return repr(visit and visit.call and visit.call.args)
