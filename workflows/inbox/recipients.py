"""Chooses the people who get a notice."""

from agent_platform.tenancy.models import User
from workflows.executions.visibility import Viewer
from workflows.models import Definition, Execution


def owners(execution: Execution) -> list[User]:
    """Return a run's user, and its definition's owner if they may read the run, as far as they are active."""
    definitions = Definition.rows.of(execution.tenant_id)
    owner_id = definitions.values_list("owner", flat=True).get(pk=execution.definition_id)
    present = active(execution.tenant_id, execution.user_id, owner_id)
    return [user for user in present if not Viewer(user.identity(), execution).restricted]


def active(tenant_id: int, *user_ids: int | None) -> list[User]:
    return list(User.rows.of(tenant_id).filter(is_active=True, pk__in=user_ids))


def administrators(tenant_id: int) -> list[User]:
    """Return the active administrators, who are told in place of an owner who has left."""
    return list(User.rows.of(tenant_id).filter(is_active=True, is_tenant_admin=True))
