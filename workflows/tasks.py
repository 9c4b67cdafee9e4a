"""The Celery tasks that drive runs, start schedules and delete old runs."""

from agent_platform import backlog
from agent_platform.celery import app, every
from workflows.engine import dispatcher, leases, transitions
from workflows.engine import sweep as sweeping
from workflows.executions import retention
from workflows.triggers import due


@app.task(name=transitions.DRIVE_TASK)
def drive(execution_id: int) -> None:
    dispatcher.announce(execution_id)


@app.task(name="workflows.sweep")
def sweep() -> None:
    backlog.keep_time(sweeping.sweep_waits, sweeping.next_due)


@app.task(name="workflows.sweep_queues")
def sweep_queues() -> None:
    sweeping.sweep_queues()


@app.task(name="workflows.start_schedules")
def start_schedules() -> None:
    backlog.keep_time(due.start_due, due.next_due)


@app.task(name="workflows.take_back")
def take_back() -> None:
    leases.take_back()


@app.task(name="workflows.clear_old")
def clear_old() -> None:
    retention.clear()


app.steps["worker"].add(dispatcher.WorkerStep)
every(3600, clear_old)
every(5, take_back)
every(1, sweep)
every(1, sweep_queues)
every(1, start_schedules)
