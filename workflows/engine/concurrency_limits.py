"""Works out a run's concurrency key, and the limit that holds for it among its workflow's versions."""

from typing import TypedDict

from django.db.models import QuerySet

from agent_platform import surrogates
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from workflows.analysis import versions
from workflows.dsl.document import Concurrency
from workflows.dsl.paths import State
from workflows.models import Definition, Execution, Step

MAX_SHOWN = 200


class Terms(TypedDict):
    """`Execution.concurrency`: what a run needs to ask for a place, at its start and after a failure."""

    key: str
    """The hash under which it is counted."""
    value: str
    """The start of the key's value, for people."""
    template: str
    limit: int


def terms_for(tenant_id: int, code: str, setting: Concurrency, state: State) -> Terms:
    """Return the terms of a run that begins with this state. Raise if the state lacks what the key reads."""
    value = setting.key_for(state)
    return Terms(
        key=key_hash(tenant_id, code, value),
        value=surrogates.escape(value if len(value) <= MAX_SHOWN else value[:MAX_SHOWN] + "…"),
        template=surrogates.escape(setting.key),
        limit=setting.limit,
    )


def terms_for_earlier_run(execution: Execution) -> Terms | None:
    """Return the terms that the effective version sets for a run that began without a limit, if any."""
    workflow = execution.tenant_id, execution.workflow_code
    if (setting := effective_setting(*workflow)) is None:
        return None
    state = Step.of(execution).values_list("writes", flat=True).get(seq=1) or {}
    try:
        return terms_for(*workflow, setting, state)
    except PlatformError:
        return None  # Its input lacks the key, so it is in no run's way.


def effective_setting(tenant_id: int, code: str) -> Concurrency | None:
    """Return the effective version's `concurrency`. One that cannot be read sets no limit for the others."""
    effective = first(_effective(tenant_id, code))
    try:
        return versions.graph_of(effective).settings.concurrency if effective else None
    except PlatformError:
        return None


class Limits:
    """The limits that a workflow's versions set, as they stand now."""

    def __init__(self, tenant_id: int, code: str) -> None:
        self.disabled = set(disabled_versions(tenant_id, code))
        """The numbers of the versions whose queued runs stay queued."""
        self._effective = effective_setting(tenant_id, code)

    def of(self, template: str, own: int) -> int:
        """Return the effective version's limit if that counts by the same key, and else the run's own."""
        effective = self._effective
        return effective.limit if effective and surrogates.escape(effective.key) == template else own


@prepared
def _effective(tenant_id: int, code: str) -> QuerySet[Definition]:
    return versions.published(tenant_id, code)[:1]


@prepared
def disabled_versions(tenant_id: int, code: str) -> QuerySet[Definition, int]:
    disabled = Definition.rows.of(tenant_id).filter(code=code, status=Definition.Status.DISABLED)
    return disabled.values_list("version", flat=True)
