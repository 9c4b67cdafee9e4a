"""Starts a trial. It skips validation, so that drafts can be tried, and refuses only what cannot run."""

from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from workflows.analysis import versions
from workflows.definitions import validator
from workflows.dsl.inputs import initial_state
from workflows.dsl.reader import read
from workflows.rules import structure
from workflows.rules.subject import Subject
from workflows.sandbox.mocks import Mocks, read_answer, read_output
from workflows.sandbox.trials import Trial

_FATAL = structure.cycle_of_nodes, structure.cycle_of_workflows, structure.nested_too_deep


def start(
    identity: Identity, dsl: Any, given: dict[str, Any], answers: dict[str, Any], pinned: dict[str, Any]
) -> Trial:
    identity = admit(identity.user_id, identity.tenant_id)
    graph, findings = read(validator.accept(dsl))
    subject = Subject(identity, graph, findings, graph.head.id)
    _check_runnable(subject)
    state = initial_state(graph, given)
    jsontext.checked_dumps(
        state,
        _("The run's input"),
        max_bytes=settings.AGENT_MAX_VALUE_BYTES,
        max_depth=settings.AGENT_MAX_JSON_DEPTH + 1,
    )
    plan = subject.preview.plan
    return Trial(
        subject.preview,
        state,
        Mocks("answers", answers, plan, read_answer),
        Mocks("pinned", pinned, plan, read_output),
    )


def _check_runnable(subject: Subject) -> None:
    unread = [each for each in subject.found_in_reading if each.severity == "ERROR"]
    for fault in unread or (
        subject.finding("V0", "ERROR", each) for check in _FATAL for each in check(subject)
    ):
        worded = subject.wording.reword(fault)
        message = _("The definition cannot run. %(cause)s %(fix)s")
        raise PlatformError("WORKFLOW_DSL_INVALID", message % {"cause": worded.message, "fix": worded.fix})
    versions.closure(subject.identity.tenant_id, subject.graph)  # It refuses a sub-workflow that is missing.
