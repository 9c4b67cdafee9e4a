"""What this app does on news from those below it."""

from typing import Any

from django.core.management.base import CommandError, OutputWrapper
from django.db.models import F
from django.dispatch import receiver

from agent_platform.db.prepared import Update, prepared_update
from agent_platform.errors import PlatformError
from agent_platform.llm.models import UsageLog
from agent_platform.llm.signals import usage_logged
from agent_platform.signals import demo_requested
from workflows import approving, demo  # noqa: F401 (approving has receivers of its own)
from workflows.models import Execution


@receiver(usage_logged)
def count_tokens(row: UsageLog, **_signal: Any) -> None:
    """From the log and not from steps, so that a call whose step was lost in a crash counts too."""
    if row.execution_id and row.total_tokens:
        _add_tokens(row.tenant_id, row.execution_id, row.total_tokens)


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
