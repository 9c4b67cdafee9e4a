"""Rules about the resources that a definition names and the tenant lacks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from agent_platform.resources import KINDS, Reference
from manifest.schemas import DryRunOutcome
from tools.knowledge import bases
from workflows.analysis.outline import Visit
from workflows.dsl.findings import Suggester
from workflows.rules.arguments import argument_problems
from workflows.rules.field_reads import reads_of_missing_fields
from workflows.rules.missing_resources import Mention, Shortfall, mentions, shortfalls
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Site, Subject

_SEARCHING = f"{bases.AREA}:query"
# These rules report only a resource that is missing, and leave one that is unusable to V42.
_MISSING_ONLY = ("V7", "V21")
# The dry run gives these before it has looked for any resource.
_REFUSED_AT_THE_GATEWAY = ("AGENT_PERMISSION_DENIED", "AGENT_TOOL_DISABLED", "AGENT_TOOL_ARGS_INVALID")


@rule("V7")
def process_that_is_not_deployed(subject: Subject) -> Iterator[Fault]:
    """An approval process that is neither deployed nor deployed by an earlier step."""
    return (mention.fault(shortfall) for mention, _visit, shortfall in _left_to("V7", subject))


@rule("V8", "WARNING")
def unavailable_model_or_knowledge_base(subject: Subject) -> Iterator[Fault]:
    """A model, or a `knowledge_retrieval`'s knowledge base, that isn't available."""
    for mention in mentions(subject):
        if mention.reference.checked_by == "V8" and _may_not_search(subject, mention.reference):
            cause = _("%(user)s may search only the manual, without the permission %(permission)s.")
            cause %= {"user": subject.identity.username, "permission": _SEARCHING}
            fix = _("Name a knowledge base that you may search. Until then this step fails.")
            yield mention.fault(Shortfall(cause, fix))
    for mention, _visit, shortfall in _left_to("V8", subject):
        if not _may_not_search(subject, mention.reference):
            yield mention.fault(shortfall)


def _may_not_search(subject: Subject, reference: Reference) -> bool:
    if reference.kind != "knowledgeBases" or reference.templated or subject.identity.can(_SEARCHING):
        return False
    base = subject.inventory.find(reference.kind, reference.name)
    return not (base and base.built_in)


@rule("V13")
def unknown_assignee(subject: Subject) -> Iterator[Fault]:
    """An assignee who isn't an active member."""
    unknown: dict[Site, list[str]] = defaultdict(list)
    for site, reference, _use in mentions(subject):
        if site and reference.checked_by == "V13" and not reference.templated:
            member = subject.inventory.find("members", reference.name)
            # A gate takes a name only in its exact spelling.
            if not (member and member.is_active and member.username == reference.name):
                unknown[site].append(str(reference.name)[:150])
    suggest = Suggester()
    known = [user.username for user in KINDS["members"].known_to(subject.identity)] if unknown else []
    for site, names in unknown.items():
        message = _("%(name)s is assigned to %(names)s, and no active member has that name.")
        message %= {"name": site.name, "names": listing(names)}
        yield Fault.at(site, message, suggest(names[0], known), "config", "assignees")


@rule("V21")
def interface_that_is_not_registered(subject: Subject) -> Iterator[Fault]:
    """As a warning, the code of a data interface that isn't registered."""
    missing, suggest = [mention for mention, _visit, _shortfall in _left_to("V21", subject)], Suggester()
    known = [row.code for row in KINDS["interfaces"].known_to(subject.identity)] if missing else []
    for mention in missing:
        code = str(mention.reference.name)[:100]
        cause = _("It calls the data interface %(code)s, and fails until that is registered.") % {
            "code": code
        }
        yield mention.fault(Shortfall(cause, suggest(code, known), is_tolerable=True))


@rule("V42")
def resource_that_is_lacking(subject: Subject) -> Iterator[Fault]:
    """Any other resource that is missing or unusable, lacks a field that is named, or needs one that is
    missing or unusable. It is a warning where the step can do without."""
    faults: dict[object, Fault] = {}
    for mention, visit, shortfall in _left_to("", subject):
        if not _is_reported(subject, mention, visit, shortfall):
            fault = mention.fault(shortfall)
            # A node may name one resource in several places.
            faults.setdefault((fault.node, fault.message), fault)
    return chain(faults.values(), reads_of_missing_fields(subject))


def _left_to(code: str, subject: Subject) -> Iterator[tuple[Mention, Visit | None, Shortfall]]:
    """Yield the shortfalls that the rule with this code reports. Those with an empty code are V42's."""
    for mention, visit, shortfall in shortfalls(subject):
        own = mention.reference.checked_by
        is_general = (
            shortfall.is_indirect or shortfall.place or (own in _MISSING_ONLY and not shortfall.is_missing)
        )
        if code == ("" if is_general else own):
            yield mention, visit, shortfall


def _is_reported(subject: Subject, mention: Mention, visit: Visit | None, shortfall: Shortfall) -> bool:
    """Return whether V2 refuses the tool, V21 the very argument, or the tool's own dry run the call."""
    tool = subject.catalog.get(mention.use.tool) if mention.use else None
    if tool and not tool.enabled:
        return True
    if shortfall.is_indirect or not (tool and visit):
        return False
    place = shortfall.place or mention.reference.place
    if any(place[-len(each.path) :] == each.path for each in argument_problems(subject).get(visit, ())):
        return True
    dry_run = subject.preview.analysis.dry_runs.get(visit)
    error = dry_run.error if dry_run and dry_run.outcome is DryRunOutcome.REJECTED else None
    return error is not None and error.code not in _REFUSED_AT_THE_GATEWAY
