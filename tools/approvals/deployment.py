"""Deploy an approval process. The tool, its dry run and the admin make the same checks."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from agent_platform.errors import PlatformError, suggestion
from agent_platform.hints import Hint
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Role, User
from agent_platform.validation import StrictModel
from tools.approvals import approvers, processes
from tools.approvals.details import DeploymentDetail
from tools.approvals.models import Approver, Process, ProcessStep
from tools.bindings import Binding
from tools.changes import Change, Late, NotProbed, Phrase, Rehearsal, Unknown
from tools.records import bindings as records
from tools.records.forms import access, grantable, lookup, publishing

T = TypeVar("T")

MAX_STEPS, MAX_USERS = 50, 200


def _key(text: str) -> str:
    if not re.fullmatch(processes.KEY, text):
        raise ValueError(_("Use a letter from A to Z, then up to 62 letters, digits, _ or -."))
    return text


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Key = Annotated[Name, AfterValidator(_key), Hint(names="processes", action="create")]


class NewStep(StrictModel):
    name: Annotated[Late[Name], Hint(help="What people see.")]
    users: Annotated[
        Late[
            Annotated[
                list[Annotated[Late[Name], Hint(names="members", action="inspect")]],
                Field(max_length=MAX_USERS),
            ]
        ]
        | None,
        Hint("Approvers"),
    ] = None
    """User names."""
    role: Annotated[Late[Name] | None, Hint("Or a role", names="roles")] = None
    """A role's name. Those who hold it when the step begins are asked."""
    mode: Annotated[
        Literal["any", "all"], Hint("Needs", labels={"any": "One approval", "all": "Everyone's approval"})
    ] = "any"
    """Whether one approval passes the step, or it needs everyone's."""

    @field_validator("mode", mode="before")
    @classmethod
    def _in_lower_case(cls, mode: Any) -> Any:
        return mode.strip().lower() if isinstance(mode, str) else mode

    @model_validator(mode="after")
    def _one_kind_of_approver(self) -> Self:
        if bool(self.users) == bool(self.role):
            raise ValueError(_("Give users or a role, and not both."))
        return self


class NewProcess(StrictModel):
    key: Annotated[Late[Key], Hint(help="What workflows call it.")]
    name: Annotated[Late[Name], Hint(help="What people see.")]
    steps: Annotated[
        Late[Annotated[list[NewStep], Field(min_length=1, max_length=MAX_STEPS)]],
        Hint(help="Decided one after another.", item="Step"),
    ]
    form_design_code: Annotated[
        Late[Annotated[str, StringConstraints(strip_whitespace=True)]] | None,
        Hint("Started by the form", names="forms", action="inspect"),
    ] = None
    """A form's code. Each new row of that form then starts the process.

    Left out, a known key keeps its form. Empty text takes the process off it.
    """


class Deployed(StrictModel):
    id: int
    key: str
    version: int
    form_design_code: str | None
    warnings: list[str]
    """Steps that nobody could pass as things stand, and a form that has lost the process."""


def describe(rehearsal: Rehearsal, args: NewProcess) -> Change:
    steps = args.steps if isinstance(args.steps, Unknown) else [_without_blanks(vars(s)) for s in args.steps]
    bound = _form_of(processes.find(rehearsal, args.key)) if isinstance(args.key, str) else ""
    form = bound if args.form_design_code is None else args.form_design_code
    summary = Phrase(gettext_noop("Deploy the approval process %(name)s"), {"name": str(args.name)})
    if bound and not form:
        message = gettext_noop("Deploy the approval process %(name)s, and take it off the form %(form)s")
        summary = Phrase(message, {**summary.values, "form": bound})
    detail = DeploymentDetail(name=args.name, steps=steps, **_without_blanks({"form_design_code": form}))
    return Change(summary, str(args.key), detail)


def rehearse(rehearsal: Rehearsal, args: NewProcess) -> Deployed:
    previous = processes.find(rehearsal, _known(args.key))
    process = _next_version(previous, args)
    process.pk = rehearsal.new_id()
    # Noted first, as later steps can count on the key even where the approvers aren't settled yet.
    rehearsal.made["process", process.key.lower()] = process
    _fill(process, rehearsal, args)
    return _deployed(process, previous)


def bindings(tenant_id: int, args: Mapping[str, Any]) -> list[Binding]:
    """Return who the approvers' names stand for, and what the form would show them.

    A name may pass from one member or role to another, and a form's code from one table to another.
    """
    steps = [step for step in _listed(args.get("steps")) if isinstance(step, dict)]
    users, roles = _ids_by_name(tenant_id)
    named = [("member", name, users) for step in steps for name in _listed(step.get("users"))]
    named += [("role", step.get("role"), roles) for step in steps]
    found = [_binding(kind, name.strip(), known) for kind, name, known in named if isinstance(name, str)]
    key, form = args.get("key"), args.get("formDesignCode")
    if not form and isinstance(key, str):
        bound = _form_of(processes.versions(tenant_id, key).first())
        found.append(form_binding(key, bound))
        form = bound if form is None else form
    return found + records.of_followed(tenant_id, form)


def form_binding(key: str, form_code: str) -> Binding:
    """Return the form that a process is on, which a deployment that names none keeps or takes it off."""
    return Binding(f"process-form:{key.strip().lower()}", form_code)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _binding(kind: str, name: str, known: Mapping[str, int]) -> Binding:
    return Binding.of(f"{kind}:{name}", [known[each] for each in _alike(name, known)])


def deploy(
    identity: Identity, args: NewProcess, *, as_new: bool = False, skip_repeat: bool = False
) -> Deployed:
    """Store the key's next version. Approvals that are under way keep theirs.

    `as_new` refuses a key that is in use. `skip_repeat` returns the latest version if it is just like this.
    """
    siblings = processes.versions(identity.tenant_id, _known(args.key))
    while True:
        previous = siblings.first()
        process = _next_version(previous, args)
        _fill(process, Rehearsal(identity), args)
        if previous and skip_repeat and _content(previous) == _content(process):
            return _deployed(previous, None)
        if previous and as_new:
            raise _key_taken(previous)
        try:
            with transaction.atomic():
                process.save(force_insert=True)
        except IntegrityError:
            if not siblings.filter(version=process.version).exists():
                raise
        else:
            return _deployed(process, previous)


def _key_taken(holder: Process) -> PlatformError:
    message = _(
        "The process “%(name)s” has the key %(key)s already. Choose another key, or open that process and "
        "press New version."
    )
    return PlatformError("APPROVAL_KEY_TAKEN", message % {"name": holder.name, "key": holder.key}, status=409)


def _next_version(previous: Process | None, args: NewProcess) -> Process:
    """Return the key's next version, without steps as yet, and on the form that it has now."""
    if previous is None:
        return Process(key=_known(args.key), version=1, steps=[])
    return Process(key=previous.key, version=previous.version + 1, steps=[], form_code=previous.form_code)


def _form_of(process: Process | None) -> str:
    return process.form_code if process else ""


def _content(process: Process) -> tuple[Any, ...]:
    return process.name, process.steps, process.form_code


def _fill(process: Process, rehearsal: Rehearsal, args: NewProcess) -> None:
    users, roles = _ids_by_name(rehearsal.tenant_id)
    process.tenant_id, process.deployed_by = rehearsal.tenant_id, rehearsal.identity.username
    process.steps = [
        _step(f"steps[{index}]", step, users, roles) for index, step in enumerate(_known(args.steps))
    ]
    process.form_code = _next_form(process, rehearsal, _known(args.form_design_code))
    process.name = _known(args.name)


def _next_form(process: Process, rehearsal: Rehearsal, named: str | None) -> str:
    """Return the code of the next version's form. A form loses its process only where that is asked for."""
    bound = process.form_code
    if not (code := bound if named is None else named):
        return ""
    code = _readable_form(rehearsal, code)
    if bound and code.lower() != bound.lower():
        message = _(
            "The key %(key)s belongs to the process that approves the rows of the form %(form)s. Choose "
            "another key, or first deploy that process with an empty form."
        )
        raise PlatformError("APPROVAL_KEY_TAKEN", message % {"key": process.key, "form": bound}, status=409)
    return code


def _ids_by_name(tenant_id: int) -> tuple[dict[str, int], dict[str, int]]:
    """Return the members' ids, and the roles'."""
    users, roles = User.rows.of(tenant_id), Role.rows.of(tenant_id)
    return dict(users.values_list("username", "pk")), dict(roles.values_list("name", "pk"))


def _readable_form(rehearsal: Rehearsal, code: str) -> str:
    """Return the form's code, if the deployer may read or grant its rows, which approvers will see."""
    form, identity = lookup.find(rehearsal, code), rehearsal.identity
    reading = access.permission(form.code, "query")
    if not form.published:
        identity.require(publishing.PERMISSION)
    if form.published or reading not in grantable.permissions(rehearsal, form):
        identity.require(reading)
    return form.code


def _step(place: str, step: NewStep, users: Mapping[str, int], roles: Mapping[str, int]) -> ProcessStep:
    no_user, no_role = _("There is no member named %(name)s."), _("There is no role named %(name)s.")
    named = [_named(f"{place}.users", _known(name), users, no_user) for name in _known(step.users or [])]
    return ProcessStep(
        name=_known(step.name),
        mode=step.mode,
        users=list({user["id"]: user for user in named}.values()),
        role=_named(f"{place}.role", _known(step.role), roles, no_role) if step.role else None,
    )


def _named(place: str, name: str, known: Mapping[str, int], unknown: str) -> Approver:
    alike = _alike(name, known)
    if len(alike) != 1:
        message = f"{place}: {unknown % {'name': name}} {suggestion(name, alike or known)}"
        raise PlatformError("APPROVAL_PROCESS_INVALID", message)
    return Approver(id=known[alike[0]], name=alike[0])


def _alike(name: str, known: Mapping[str, int]) -> list[str]:
    """Return the exact name if it is known, or else those that differ from it in letter case alone."""
    return [name] if name in known else sorted(each for each in known if each.casefold() == name.casefold())


def _deployed(process: Process, previous: Process | None) -> Deployed:
    warnings = [stuck.message for stuck in approvers.obstacles(process)]
    if (form := _form_of(previous)) and not process.form_code:
        warnings.append(_("Rows of the form %(form)s no longer start this process.") % {"form": form})
    return Deployed(
        id=process.pk,
        key=process.key,
        version=process.version,
        form_design_code=process.form_code or None,
        warnings=warnings,
    )


def _known(value: T | Unknown) -> T:
    if isinstance(value, Unknown):
        raise NotProbed(_("%(value)s is not known until the run gets there.") % {"value": value})
    return value


def _without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
