"""The subcommands `check`, `preview`, `import`, `export` and `run`. Each returns the exit status."""

import re
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing, suggestion
from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from manifest.card import build
from workflows.analysis.plans import Plan
from workflows.api.definitions import DefinitionSummary
from workflows.definitions import operations as definitions
from workflows.definitions import validator
from workflows.definitions.operations import CREATE, PUBLISH, QUERY
from workflows.dsl.inputs import initial_state
from workflows.executions import operations as executions
from workflows.executions.serializers import ExecutionView
from workflows.interpreter.entries import ENDED, Status
from workflows.models import Definition, Execution
from workflows.terminal import cards, keyboard, questions, result_output
from workflows.terminal.progress import Follower
from workflows.terminal.screen import Screen
from workflows.terminal.subcommands import subcommand
from workflows.triggers import secrets

OK, FAILED, UNFINISHED, INTERRUPTED = 0, 1, 3, 130


@subcommand("check", "file", _("Validates a definition, and saves nothing."))
def check(screen: Screen, identity: Identity, *, file: str, **_options: Any) -> int:
    identity.require(QUERY)
    report = validator.validate(identity, _read(file))
    manifest = report.manifest()
    if screen.as_json:
        findings = report.as_json(with_keys=True)
        screen.document({**findings, "manifest": manifest.model_dump(by_alias=True)})
    else:
        result_output.show_findings(screen, file, report)
        screen.draw(cards.headline(build.card(manifest)))
        screen.say(f"{file}: {result_output.count_findings(report)}")
    return OK if report.passed else FAILED


@subcommand("preview", "file", _("Shows what a definition would change, and saves nothing."))
def preview(screen: Screen, identity: Identity, *, file: str, **_options: Any) -> int:
    identity.require(QUERY)
    report = validator.validate(identity, _read(file))
    if faults := report.preview.faults:
        message = _(
            "%(file)s cannot be read, so what it changes is not known. %(cause)s "
            "`workflow check` lists all that is wrong."
        )
        raise PlatformError(
            "WORKFLOW_DSL_INVALID", message % {"file": file, "cause": faults[0]}, data=report.as_json()
        )
    manifest = report.manifest()
    if screen.as_json:
        screen.document(manifest.model_dump(by_alias=True))
    else:
        cards.show(screen, build.card(manifest))
        if manifest.plan_hash:
            screen.say(_("Plan hash: %(hash)s") % {"hash": manifest.plan_hash})
    if not report.passed:
        screen.say(
            _("It has %(tally)s, and cannot be published. See `workflow check`.")
            % {"tally": result_output.count_findings(report)}
        )
    return FAILED if manifest.degraded else OK


@subcommand(
    "import",
    "file",
    _("Saves a definition as a new draft."),
    publish={"action": "store_true", "help": _("Publish it too.")},
)
def import_(screen: Screen, identity: Identity, *, file: str, publish: bool, **_options: Any) -> int:
    identity.require(CREATE)
    dsl = _read(file)
    if publish:
        definition = _publish(identity, dsl, _require_valid(screen, identity, file, dsl).preview.plan)
    else:
        definition = definitions.create(identity, dsl)
    effective = definitions.effective(identity.tenant_id, definition.code)
    message = _("Published %(name)s.") if publish else _("Saved %(name)s as a draft.")
    screen.say(message % {"name": definition})
    if publish and effective != definition:
        screen.say(_("%(name)s is primary, so it stays the effective version.") % {"name": effective})
    summary = DefinitionSummary.of(definition, effective == definition)
    screen.result(summary.model_dump(mode="json", by_alias=True))
    return OK


@subcommand(
    "export",
    "code",
    _("Prints the effective version, else the newest."),
    version={"type": int, "metavar": "N", "help": _("Print this version.")},
)
def export(screen: Screen, identity: Identity, *, code: str, version: int | None, **_options: Any) -> int:
    identity.require(QUERY)
    versions = definitions.versions_of(identity, code)
    if not (numbers := list(versions.values_list("version", flat=True))):
        codes = set(Definition.rows.of(identity.tenant_id).values_list("code", flat=True))
        message = _("There is no workflow %(name)s.") % {"name": code}
        raise PlatformError("WORKFLOW_DEF_NOT_FOUND", f"{message} {suggestion(code, codes)}")
    if version is None:
        effective = definitions.effective(identity.tenant_id, code)
        version = effective.version if effective else numbers[0]
    if version not in numbers:
        raise PlatformError(
            "WORKFLOW_DEF_NOT_FOUND",
            _("%(name)s has no version %(version)d. It has: %(versions)s.")
            % {"name": code, "version": version, "versions": listing(numbers)},
        )
    screen.document(versions.get(version=version).dsl)
    return OK


def _plan_hash(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", plan_hash := text.strip().lower()):
        raise ArgumentTypeError(_("Give all 64 characters of the hash that `workflow preview` prints."))
    return plan_hash


@subcommand(
    "run",
    "file",
    _("Publishes a definition if it has changed, and runs it."),
    input={"default": "{}", "metavar": "JSON", "help": _("The initial state, an object.")},
    plan_hash={
        "type": _plan_hash,
        "metavar": "HASH",
        "help": _("Run only the plan that `preview` showed with this hash."),
    },
    yes={"action": "store_true", "help": _("Don't ask before an irreversible step that has no gate.")},
)
def run(
    screen: Screen,
    identity: Identity,
    *,
    file: str,
    input: str,
    plan_hash: str | None,
    yes: bool,
    **_options: Any,
) -> int:
    identity.require(executions.RUN)
    dsl, given = _read(file), read_input(input)
    report = _require_valid(screen, identity, file, dsl)
    plan = report.preview.plan
    initial_state(report.graph, given)  # Nobody is asked to confirm a run that cannot start.
    if plan_hash:
        plan.check(plan_hash)
    else:
        _confirm(screen, report, yes=yes)
    # Together, so that a run that cannot start publishes nothing.
    with transaction.atomic():
        known = _published_as(identity, dsl, plan)
        definition = known or _publish(identity, dsl, plan)
        execution = executions.run(
            identity,
            definition.code,
            given,
            version=definition.version,
            plan_hash=plan.hash,
        )
    status, view = follow(screen, identity, execution, published=not known)
    screen.result(view.model_dump(mode="json", by_alias=True))
    return status


def follow(
    screen: Screen, identity: Identity, execution: Execution, *, published: bool
) -> tuple[int, ExecutionView]:
    """Show a new run from its first step to its result. Return the exit status and the run's last state."""
    unfinished = UNFINISHED
    try:
        if published:
            screen.say(_("Published %(name)s.") % {"name": execution.definition})
        screen.say(_("Run %(id)d of %(name)s:") % {"id": execution.pk, "name": execution.definition})
        Follower(screen, identity, execution).follow()
    except KeyboardInterrupt:
        connection.close()  # It may have been in the middle of a query.
        screen.say()
        unfinished = INTERRUPTED
    view = ExecutionView.current(identity, execution)
    result_output.show_receipt(screen, execution, ended=view.status in ENDED)
    result_output.show_ending(screen, view)
    if view.status != Status.SUCCEEDED:
        return FAILED if view.status in ENDED else unfinished, view
    if not screen.as_json:
        screen.document(view.state)
    return OK, view


def read_input(text: str) -> dict[str, Any]:
    given = jsontext.loads(text, "--input", max_depth=settings.AGENT_MAX_JSON_DEPTH + 1)
    if not isinstance(given, dict):
        raise PlatformError("WORKFLOW_INPUT_INVALID", _('--input must be a JSON object, such as {"n": 1}.'))
    return given


def _read(file: str) -> dict[str, Any]:
    try:
        with Path(file).open("rb") as source:
            # Just past the most that `accept` takes, so that a huge file is refused unread.
            return validator.accept(source.read(4 * (settings.AGENT_MAX_DEFINITION_BYTES + 1)))
    except OSError as error:
        raise PlatformError("FILE_UNREADABLE", f"{file}: {error.strerror}.") from None
    except PlatformError as error:
        raise PlatformError(error.code, f"{file}: {error.message}") from None


def _require_valid(screen: Screen, identity: Identity, file: str, dsl: dict[str, Any]) -> validator.Report:
    report = validator.validate(identity, dsl)
    result_output.show_findings(screen, file, report)
    if not report.passed:
        message = _("%(file)s has %(tally)s. Nothing was saved.")
        raise PlatformError(
            "WORKFLOW_VALIDATION_FAILED",
            message % {"file": file, "tally": result_output.count_findings(report)},
            data=report.as_json(),
        )
    return report


@transaction.atomic
def _publish(identity: Identity, dsl: dict[str, Any], plan: Plan) -> Definition:
    identity.require(CREATE, PUBLISH)
    return definitions.publish(identity, definitions.create(identity, dsl).pk, plan.hash)


def _confirm(screen: Screen, report: validator.Report, *, yes: bool) -> None:
    """Show the manifest and require a confirmation, if the plan may run only with its hash."""
    plan = report.preview.plan
    try:
        plan.check_confirmed(report.preview.catalog, None)
    except PlatformError as demand:
        cards.show(screen, build.card(report.manifest()))
        if yes:
            return
        cause = _("It can make an irreversible change that no gate asks about.")
        if keyboard.is_terminal():
            if questions.confirm(screen, f"{cause} {_('Run it? [y/n]')}"):
                return
            raise PlatformError(demand.code, _("Not confirmed. Nothing was published or run.")) from None
        fix = _("Nothing was published or run. To confirm this manifest, add --plan-hash %(hash)s or --yes.")
        message = f"{cause} {fix % {'hash': plan.hash}}"
        raise PlatformError(demand.code, message, data={"planHash": plan.hash}) from None


def _published_as(identity: Identity, dsl: dict[str, Any], plan: Plan) -> Definition | None:
    """Return the effective or the newest published version, if it is identical to this definition."""
    code = dsl.get("id") or ""
    newest = definitions.versions_of(identity, code).filter(status=Definition.Status.PUBLISHED).first()
    for candidate in filter(None, [definitions.effective(identity.tenant_id, code), newest]):
        # As text, because Python takes 1 for true and ignores the order of keys.
        text = jsontext.dumps(secrets.moved_to_store(identity.tenant_id, code, dsl))
        # One with a trigger keeps the sub-workflows that it was published with, which may be older.
        if (
            jsontext.dumps(candidate.dsl) == text
            and validator.preview_saved(identity, candidate).plan.bundle == plan.bundle
        ):
            return candidate
    return None
