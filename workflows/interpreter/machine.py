"""Folds a journal into the tree of a run, and says what can happen next.

Each entry costs about the same however long the run. Only entries change the tree, and a result is
accepted whatever else has happened meanwhile. So a driver may apply its own results before they are
committed: an answer or a cancel that gets into the journal ahead of them leads to the same tree.
"""

from collections import Counter, OrderedDict
from collections.abc import Mapping
from typing import Any, cast

from agent_platform.errors import PlatformError
from workflows.dsl.graph import END, Block, Fail, Graph, Node
from workflows.interpreter import approved_values, lost_updates, restarts, undo, unusable_values
from workflows.interpreter.approved_values import Approvals, Question, Reapproval
from workflows.interpreter.entries import (
    GATES,
    RESTORED,
    EntryDetail,
    EntryKind,
    JournalEntry,
    Status,
    StepStatus,
)
from workflows.interpreter.flows import BlockNode, Child, Frame, too_many_steps, too_much_output, with_calls
from workflows.interpreter.scope import Scope
from workflows.interpreter.tree import Branch, Failure, Group, Move, NodeTask
from workflows.interpreter.undo import PendingUndo, Undoing
from workflows.interpreter.unusable_values import ResultQuestion


class Machine:
    def __init__(
        self, graph: Graph, workflows: Mapping[str, Graph], row_tools: lost_updates.RowTools | None
    ) -> None:
        """Make a machine that has read no entry. It tracks reads of rows only if given `row_tools`."""
        self.graph = graph
        self.workflows = workflows
        self.state = Scope.initial(graph, {})
        self.tasks: dict[str, NodeTask] = {}
        self.ready: OrderedDict[NodeTask, None] = OrderedDict()
        """The tasks that have a move to make, oldest first."""
        self.steps = 0
        self.size = 0
        """The length of all that steps have written. A driver that takes the run up reads it all."""
        self.failure: Failure | None = None
        self.undo_failure: Failure | None = None
        self.cancelled = False
        self.undoing = False
        self.backup_time: str | None = None
        """Set while the run may have made outside writes after this backup, which its journal lacks."""
        self.undoable: Counter[str] = Counter()
        """The number of successful steps that have an undo, by node."""
        self.approvals = Approvals()
        self._row_reads: lost_updates.RowReads | None = None
        if row_tools and lost_updates.are_needed([graph, *workflows.values()], row_tools):
            self._row_reads = lost_updates.RowReads(row_tools)
        self.compensates = graph.settings.recovery == "compensate"
        """True if the run's writes are to be undone should it fail, or now that it has been cancelled."""
        self._pending_undos: dict[str, PendingUndo] = {}
        self._cleared: set[str] = set()
        """The paths at which a person has answered `repeat` since the run was last restored."""
        self._root = Group()
        self._stopped = False

    # What a driver asks

    @property
    def settled(self) -> bool:
        """True if no step is ready, running or waiting."""
        return not self._root.active

    @property
    def must_undo(self) -> bool:
        return (
            self.settled
            and self._root.halted
            and self.compensates
            and bool(self._pending_undos)
            and not self.undoing
        )

    @property
    def status(self) -> Status:
        """The execution's status, if no move is made and no undo is due."""
        if not self.settled:
            return Status.INTERRUPTED
        if self.undoing:
            return Status.COMPENSATION_FAILED if self._pending_undos else Status.COMPENSATED
        if self.cancelled:
            return Status.CANCELLED
        if self.failure:
            return Status.FAILED
        return Status.REJECTED if self._stopped else Status.SUCCEEDED

    def limit_reached(self, max_steps: int, max_bytes: int) -> PlatformError | None:
        """Return the error of a limit that lets no further step start, or None. An undo always may."""
        if self.undoing:
            return None
        # Open tasks count by themselves, as blocks can fan out for ever before any step ends.
        if self.steps >= max_steps or len(self.tasks) > max_steps:
            return too_many_steps(max_steps)
        return too_much_output(max_bytes) if self.size > max_bytes else None

    def may_have_run(self, task: NodeTask) -> bool:
        """Return whether a step may have run after the run's backup, and nobody has ruled that out."""
        return self.backup_time is not None and task.path not in self._cleared

    def take(self, task: NodeTask) -> None:
        """Mark a task as running in this process. It is not ready again until its result is applied."""
        task.taken = True
        self._review(task)

    def apply(self, entry: JournalEntry) -> None:
        match entry.kind:
            case EntryKind.STEP:
                self._step(self.tasks[entry.path], entry)
            case EntryKind.ANSWER:
                self._answer(self.tasks[entry.path], entry.detail["answer"])
            case EntryKind.START:
                self.state = Scope.initial(self.graph, entry.writes or {})
                if self._row_reads:
                    self._row_reads.start(self.graph, self.state)
                self._walk(self.graph.top)
            case EntryKind.CANCEL:
                self.cancelled = True
                self.compensates = entry.detail["compensate"] or (self.compensates and self._root.halted)
                self._halt(self._root)
            case EntryKind.RETRY if self.cancelled and not self.undoing:
                pass  # It was given up before it could be wound up, and only that is left to do.
            case EntryKind.RETRY:
                self._retry(entry.detail)
            case EntryKind.COMPENSATE:
                self._undo()
            case EntryKind.RESTORE:
                self.backup_time = entry.detail["backup_time"]
                self._cleared.clear()

    def _retry(self, request: EntryDetail) -> None:
        if "repinned" in request:
            self.approvals.repin(request["repinned"])
        if not self.undoing:
            self.failure = None
            self._revive(self._root, request)
            return
        if not request.get("reapprove"):
            for pending in self._pending_undos.values():
                pending.reapprove = ()
        self._undo()

    def _undo(self) -> None:
        if self.settled and self._pending_undos:
            self.undoing, self.undo_failure = True, None
            self._walk(undo.block(self._pending_undos))

    # Steps

    def _step(self, task: NodeTask, entry: JournalEntry) -> None:
        detail = entry.detail
        restarts.note(task, entry)
        task.taken, task.answer, task.wait = False, None, entry if "wait" in detail else None
        if entry.status == StepStatus.RUNNING:
            task.opened = entry
            if self._row_reads:
                self._row_reads.begun(task)
            if detail.get("wait") in GATES or "shown" in detail:
                self.approvals.ask(task.path, detail)
            if isinstance(task.node.config, BlockNode) and not task.group:
                self._open(task, task.node.config, detail.get("verdicts", []))
            self._review(task)
            return
        task.opened = None
        self.steps += 1
        self.size += entry.size
        if entry.status == StepStatus.SUCCESS:
            self._succeed(task, entry)
            return
        task.attempt += 1
        task.stale = (
            detail if "error" in detail and detail["error"]["code"] == approved_values.PLAN_CHANGED else None
        )
        task.retry_from = detail["error"].get("retryFrom") if "error" in detail else None
        # A write that was held back after a restore has used up none of its attempts.
        task.failures += entry.status == StepStatus.FAILURE and detail["error"]["code"] != RESTORED
        if entry.status == StepStatus.SKIPPED or detail.get("again"):
            self._review(task)
        else:
            self._fail(task, (task.group and task.group.failure) or self._failure_of(task, entry))

    def _answer(self, task: NodeTask, answer: dict[str, Any]) -> None:
        # A wait without an open entry is a back-off, after which the step simply starts again.
        task.wait, task.answer = None, answer if task.opened else None
        if answer.get("outcome") == "repeat":
            self._cleared.add(task.path)
            if answer.get("sendRest"):
                self.backup_time = None
        self._review(task)

    def _succeed(self, task: NodeTask, entry: JournalEntry) -> None:
        origins = self._row_reads.origins_of(task, entry) if self._row_reads else {}
        self._write(task, entry.writes or {})
        if self._row_reads:
            self._row_reads.succeeded(task, entry, origins)
        if "answer" in entry.detail:
            approval = self.approvals.answer(task.path, task.node, task.state, entry.detail["answer"])
            unusable_values.on_answered(task, entry, approval)
        if "change" in entry.detail:
            self.approvals.succeeded(task.path, task.terms, entry.detail)
        if "undo" in entry.detail and isinstance(task.node.config, ResultQuestion):
            self._pending_undos[task.node.config.supplied.path].undo = entry.detail["undo"]
        elif "undo" in entry.detail:
            self._pending_undos[task.path] = PendingUndo(task.node, entry.detail["undo"])
            self.undoable[task.node.id] += 1
        if isinstance(task.node.config, Undoing):
            del self._pending_undos[task.node.config.path]
        if entry.detail.get("stop") and self.undoing:
            self._leave(task, cast(Reapproval, task.node.config).otherwise)
            return
        task.branch.child.stopped = entry.detail.get("stop", False)
        following = END if task.branch.child.stopped else task.node.follow(entry.detail.get("route"))
        self._leave(task, following or END)

    def _write(self, task: NodeTask, writes: dict[str, Any]) -> None:
        if task.group and task.group.frame:
            task.group.frame.join()
        task.state.write(writes)

    # Walking

    def _walk(self, block: Block) -> None:
        self.tasks.clear()
        self._root = Group()
        self._begin(self._root, Child("", block, self.state, self.graph), "")

    def _begin(self, group: Group, child: Child, prefix: str) -> None:
        branch = Branch(group, child, prefix)
        group.branches[branch] = None
        self._arrive(branch, child.block.entry)

    def _arrive(self, branch: Branch, node: Node, previous: NodeTask | None = None) -> None:
        if node is END:
            del branch.group.branches[branch]
            unusable_values.on_branch_ended(branch)
            if branch.group.task:
                self._feed(branch.group.task, branch.group, branch.child)
            elif not self.undoing:
                self._stopped = branch.child.stopped
            elif self._pending_undos and not self.undo_failure:
                # Each undo that is left was refused when its gate was asked again.
                self.undo_failure = next(iter(self._pending_undos.values())).failure
            return
        task = NodeTask(
            node, branch, branch.prefix + node.segment, previous if isinstance(node.config, Fail) else None
        )
        if isinstance(node.config, Undoing):
            task.path = node.config.path + undo.SUFFIX
            task.attempt += self._pending_undos[node.config.path].attempts
        elif isinstance(node.config, Question):
            task.path = branch.prefix + node.config.name
        self._place(task)

    def _place(self, task: NodeTask) -> None:
        task.branch.task = self.tasks[task.path] = task
        task.terms, task.row_reads = self.approvals.terms(task.path), self._row_reads
        unusable_values.on_placed(task)
        self._review(task)

    def _leave(self, task: NodeTask, following: Node) -> None:
        self._forget(task)
        unusable_values.on_step_ended(task)
        self._arrive(task.branch, following, task)
        if task.parent:
            self._review(task.parent)

    def _forget(self, task: NodeTask) -> None:
        for each in task, *task.descendants():
            self._set_move(each, Move.PARKED)
            del self.tasks[each.path]

    def _open(self, task: NodeTask, config: BlockNode, verdicts: list[bool]) -> None:
        frame = Frame(task.node.id, task.node.blocks, task.state, task.graph, self.workflows, verdicts)
        task.group = Group(task, frame, config.flow(frame), halted=task.branch.group.halted)
        if task.node.call_steps and task.group.flow:
            task.group.flow = with_calls(task.node, task.group.flow, frame, task.group.branches)
        self._feed(task, task.group, None)

    def _feed(self, task: NodeTask, group: Group, ended: Child | None) -> None:
        if group.outcome or not group.flow:
            return
        if self._row_reads and ended:
            self._row_reads.child_ended(task, ended)
        try:
            children = next(group.flow) if ended is None else group.flow.send(ended)
        except StopIteration as stop:
            group.outcome = stop.value
        except PlatformError as error:
            group.outcome = Failure(
                {"code": error.code, "message": error.message}, task.path, self._top_node_id(task)
            )
            self._mark_failing(group, group.outcome)
        else:
            if self._row_reads:
                self._row_reads.children_begin(task, children)
            for child in children:
                self._begin(group, child, f"{task.path}{child.label}/")

    def _review(self, task: NodeTask) -> None:
        """Work out a task's move again, and its parent's if that may have changed with it."""
        if self._set_move(task, task.next_move()) and task.parent:
            self._review(task.parent)

    def _set_move(self, task: NodeTask, move: Move) -> bool:
        change = (task.move is Move.PARKED) - (move is Move.PARKED)
        task.move = move
        task.branch.group.active += change
        if move in (Move.BUSY, Move.PARKED):
            self.ready.pop(task, None)
        else:
            self.ready[task] = None
        return bool(change)

    # Failing. A failure climbs one block at a time, each with its own entry, and leaves the tree
    # standing, so that a retry has only to clear the marks.

    def _failure_of(self, task: NodeTask, entry: JournalEntry) -> Failure:
        fatal = entry.detail.get("fatal", False)
        ends = task.graph if isinstance(task.node.config, Fail) else None
        reported = task.previous and task.previous.caught
        definite = reported.definite if reported else entry.detail.get("definite", False)
        node_id = self._top_node_id(task.previous or task)
        return Failure(entry.detail["error"], task.path, node_id, fatal, ends, definite)

    def _top_node_id(self, task: NodeTask) -> str:
        while task.parent and self.graph.nodes.get(task.node.id) is not task.node:
            task = task.parent
        return task.node.id

    def _fail(self, task: NodeTask, failure: Failure) -> None:
        node, child = task.node, task.branch.child
        if isinstance(node.config, Undoing):
            self.undo_failure = self.undo_failure or failure
            pending = self._pending_undos[node.config.path]
            pending.attempts, pending.failure = task.attempt - 1, failure
            pending.reapprove = task.terms.approvals if task.stale else ()
            pending.binding_changed = task.stale.get("binding_changed", "") if task.stale else ""
            self._leave(task, node.next or END)
        elif self.undoing:
            self.undo_failure = self.undo_failure or failure
            self._leave(task, cast(Reapproval, node.config).otherwise)
        elif node.on_error and task.may_catch(failure):
            if task.group and task.group.frame and isinstance(node.on_error.config, Fail):
                task.group.roll_back = task.group.frame.savepoint()
            self._write(task, {node.error_variable: dict(failure.error)})
            task.caught = failure
            self._leave(task, node.on_error)
        elif child.tolerated and task.may_catch(failure):
            self._write(task, {})
            child.error = failure.error
            self._leave(task, END)
        else:
            task.failure = failure
            self._mark_failing(task.branch.group, failure)
            self._review(task)

    def _mark_failing(self, group: Group, failure: Failure) -> None:
        """Mark a group as failing, and halt at once everything that will fail with it."""
        group.failure = group.failure or failure
        if group is self._root:
            self.failure = group.failure
        while (task := group.task) and not (
            (task.node.on_error or task.branch.child.tolerated) and task.may_catch(failure)
        ):
            group = task.branch.group
        self._halt(group)
        if group.task:
            self._review(group.task)

    def _halt(self, group: Group) -> None:
        if group.halted:
            return
        group.halted = True
        for branch in group.branches:
            if branch.task:
                if branch.task.group:
                    self._halt(branch.task.group)
                self._review(branch.task)

    def _revive(self, group: Group, request: EntryDetail) -> None:
        group.halted, group.failure = False, None
        for branch in list(group.branches):
            if branch.task:
                self._revive_task(branch.task, request)

    def _put_back(self, task: NodeTask) -> NodeTask:
        """Return to a step whose failure FAIL has only reported, as that step is the one to try again."""
        if task.group and task.group.roll_back:
            task.group.roll_back()
        task.state.discard(task.node.error_variable)
        self.tasks.update((each.path, each) for each in task.descendants())
        self._place(task)
        return task

    def _revive_task(self, task: NodeTask, request: EntryDetail) -> None:
        if task.failure and (questions := request.get("corrections", {}).get(task.path)) is not None:
            self._forget(task)
            self._arrive(task.branch, unusable_values.go_back(task.branch, questions, task.failure))
            return
        # A journal whose retries lack `reapprove` has only the FAIL repeated after a block.
        if (step := task.previous) and step.caught and (not step.group or request.get("reapprove")):
            self._forget(task)
            task = self._put_back(step)
        task.failure, task.caught, task.failures = None, None, 0
        if task.retry_from in task.branch.restarts:
            self._forget(task)
            self._arrive(task.branch, restarts.restart(task.branch, task.retry_from))
            return
        gates = (
            task.terms.approvals if request.get("reapprove") else [row.approval for row in task.terms.rows]
        )
        # A block only passes on its member's failure. Beginning it again would repeat its writes.
        if task.stale and gates and not task.group:
            self._forget(task)
            changed = task.stale.get("binding_changed", "")
            self._arrive(
                task.branch,
                approved_values.reapprovals(gates, task.node, task.node.segment, binding_changed=changed),
            )
            return
        if task.group:
            self._revive(task.group, request)
        self._review(task)
