"""Signal receivers: count tokens, free places, tidy up after deletions, hold restored runs, add the demo."""

from datetime import datetime
from typing import Any

from django.core.management.base import CommandError, OutputWrapper
from django.db.models import F
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agent_platform.db.prepared import Update, prepared_update
from agent_platform.errors import PlatformError
from agent_platform.llm import usage_log
from agent_platform.llm.models import UsageLog
from agent_platform.llm.signals import tokens_counted
from agent_platform.signals import demo_requested, restored
from agent_platform.tenancy.models import User
from workflows import demo, signals
from workflows.engine import concurrency, transitions
from workflows.engine.restores import hold_runs
from workflows.interpreter.entries import RETRIABLE
from workflows.models import Execution
from workflows.triggers import restores


@receiver(tokens_counted)
def count_tokens(row: UsageLog, tokens: int, **_signal: Any) -> None:
    """Add to the run's total from the log and not from steps, so that a call that a crash cut off counts."""
    if row.execution_id and tokens:
        found = _add_tokens(row.tenant_id, row.execution_id, tokens)
        if not found and row.scene == "workflow":
            row.drop_input()  # A cancelled run's step may still be calling after the run's deletion.


@receiver(signals.execution_ended)
def give_up_place(execution: Execution, **_signal: Any) -> None:
    if execution.concurrency or execution.queued:
        concurrency.release(execution.tenant_id, execution.pk)
    if execution.queued:
        transitions.change(execution, queued=False)


@receiver(post_delete, sender=Execution)
def erase_prompts(instance: Execution, **_signal: Any) -> None:
    usage_log.erase_texts(UsageLog.rows.across_tenants().filter(execution_id=instance.pk))


@receiver(pre_delete, sender=User)
def keep_name_on_runs(instance: User, **_signal: Any) -> None:
    Execution.rows.of(instance.tenant_id).filter(user=instance).update(deleted_user_name=instance.username)


@prepared_update
def _add_tokens(tenant_id: int, execution_id: int, tokens: int) -> Update:
    return Execution.rows.of(tenant_id).filter(pk=execution_id), {"total_tokens": F("total_tokens") + tokens}


@receiver(restored)
def hold_outside_writes(taken_at: datetime, **_signal: Any) -> list[str]:
    runs, triggers = hold_runs(taken_at), restores.mark(taken_at)
    failed = sum(runs[status] for status in RETRIABLE)
    return [
        _("These may have gone on after the backup, so they wait for a person before any outside write:"),
        "  " + _("unfinished runs: %(count)d") % {"count": runs.total() - failed},
        "  " + _("failed runs, if they are retried or undone: %(count)d") % {"count": failed},
        "  " + _("schedules and polled triggers, as they catch up: %(count)d") % {"count": triggers},
    ]


@receiver(demo_requested)
def offer_demo(stdout: OutputWrapper, **_signal: Any) -> None:
    try:
        demo.install()
    except PlatformError as error:
        raise CommandError(f"--demo: {error.message} ({error.code})") from error
    stdout.write("\n".join(demo.login_lines()))
