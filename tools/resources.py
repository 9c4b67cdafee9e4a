"""The tenant's own things, each kind as far as this member may know that it exists.

Prompts, pickers and the suggestions in errors all draw on this.
"""

from collections.abc import Iterable

from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Role, Secret, User
from tools.approvals import processes
from tools.approvals.models import Process
from tools.interfaces.models import DataInterface
from tools.knowledge import bases
from tools.knowledge.models import KnowledgeBase
from tools.records.forms import access
from tools.records.models import Form, Table


def holds_any(identity: Identity, *permissions: str) -> bool:
    return any(map(identity.can, permissions))


def verbs(identity: Identity, form: Form) -> list[str]:
    """What this member may do with its rows."""
    return [verb for verb in access.VERBS if identity.can(access.permission(form.code, verb))]


def forms(identity: Identity) -> Iterable[Form]:
    for form in Form.rows.of(identity.tenant_id).select_related("table").order_by("key"):
        if identity.can("agent:form:query") or (form.published and verbs(identity, form)):
            yield form


def tables(identity: Identity) -> Iterable[Table]:
    return Table.rows.of(identity.tenant_id).order_by("name") if identity.can("agent:datamodel:query") else ()


def approval_processes(identity: Identity) -> Iterable[Process]:
    return processes.latest(identity.tenant_id) if identity.can(processes.QUERY) else ()


def interfaces(identity: Identity) -> Iterable[DataInterface]:
    for row in DataInterface.rows.of(identity.tenant_id).order_by("code"):
        verb = "read" if row.read_only else "invoke"
        if holds_any(identity, "agent:interface:query", f"agent:interface:{verb}"):
            yield row


def knowledge_bases(identity: Identity) -> Iterable[KnowledgeBase]:
    return (
        base for base in bases.of(identity.tenant_id) if base.built_in or identity.can(f"{bases.AREA}:query")
    )


def members(identity: Identity) -> Iterable[User]:
    # Whoever designs an approval process picks its approvers from all members, by name.
    if holds_any(identity, "agent:member:query", processes.CREATE):
        yield from User.rows.of(identity.tenant_id).filter(is_active=True).order_by("username")


def roles(identity: Identity) -> Iterable[Role]:
    if holds_any(identity, "agent:role:query", processes.CREATE, "agent:form:publish"):
        yield from Role.rows.of(identity.tenant_id).order_by("name")


def secrets(identity: Identity) -> Iterable[Secret]:
    if identity.can("agent:secret:query"):
        rows = Secret.rows.of(identity.tenant_id).exclude(name__startswith="webhook.")
        yield from rows.order_by("name").only("name", "hosts")
