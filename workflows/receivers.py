"""Signal receivers: count a run's tokens, tidy up after deleted runs and members, and install the demo."""

from typing import Any

from django.core.management.base import CommandError, OutputWrapper
from django.db.models import F
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver

from agent_platform.db.prepared import Update, prepared_update
from agent_platform.errors import PlatformError
from agent_platform.llm import usage_log
from agent_platform.llm.models import UsageLog
from agent_platform.llm.signals import tokens_counted
from agent_platform.signals import demo_requested
from agent_platform.tenancy.models import User
from workflows import demo
from workflows.models import Execution


@receiver(tokens_counted)
def count_tokens(row: UsageLog, tokens: int, **_signal: Any) -> None:
    """Add to the run's total from the log and not from steps, so that a call that a crash cut off counts."""
    if row.execution_id and tokens:
        found = _add_tokens(row.tenant_id, row.execution_id, tokens)
        if not found and row.scene == "workflow":
            row.drop_input()  # A cancelled run's step may still be calling after the run's deletion.


@receiver(post_delete, sender=Execution)
def erase_prompts(instance: Execution, **_signal: Any) -> None:
    usage_log.erase_texts(UsageLog.rows.across_tenants().filter(execution_id=instance.pk))


@receiver(pre_delete, sender=User)
def keep_name_on_runs(instance: User, **_signal: Any) -> None:
    Execution.rows.of(instance.tenant_id).filter(user=instance).update(deleted_user_name=instance.username)


@prepared_update
def _add_tokens(tenant_id: int, execution_id: int, tokens: int) -> Update:
    return Execution.rows.of(tenant_id).filter(pk=execution_id), {"total_tokens": F("total_tokens") + tokens}


@receiver(demo_requested)
def offer_demo(stdout: OutputWrapper, **_signal: Any) -> None:
    try:
        demo.install()
    except PlatformError as error:
        raise CommandError(f"--demo: {error.message} ({error.code})") from error
    stdout.write("\n".join(demo.login_lines()))
