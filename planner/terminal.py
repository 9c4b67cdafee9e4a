"""The `agent-platform workflow plan` subcommand."""

from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, suggestion
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate
from agent_platform.tenancy.identity import Identity
from manifest.card import build
from planner import drafts, permissions, planning
from planner.drafts import Draft
from workflows.definitions import operations as definitions
from workflows.dsl.inputs import initial_state
from workflows.dsl.reader import read
from workflows.terminal import builtin_subcommands, cards, keyboard, questions, result_output
from workflows.terminal.screen import Screen
from workflows.terminal.subcommands import subcommand


@subcommand(
    "plan",
    "sentence",
    _("Has a model draft a workflow, shows what it would change, and asks before it runs."),
    input={"metavar": "JSON", "help": _("The run's input, an object. What it lacks is asked for.")},
    revise={"metavar": "CODE", "help": _("Change this workflow's newest version, into a new draft.")},
)
def plan(
    screen: Screen,
    identity: Identity,
    *,
    sentence: str,
    input: str | None,
    revise: str | None,
    **_options: Any,
) -> int:
    given = {} if input is None else builtin_subcommands.read_input(input)
    base_id = None if revise is None else _newest(identity, revise)
    planning.check(identity, sentence, base_id)
    try:
        screen.say(_("Planning…"))
        draft = planning.plan(
            identity, sentence, base_def_id=base_id, on_round=lambda ended: _show_round(screen, ended)
        )
    except KeyboardInterrupt:
        screen.say()
        return builtin_subcommands.INTERRUPTED
    _show_draft(screen, draft)

    runs = input is not None or not draft.trigger_type
    plan_hash, status, more = draft.manifest.plan_hash or "", builtin_subcommands.OK, {}
    if not _ask_to_confirm(screen, identity, draft, given if runs else None):
        _show_how_to_go_on(screen, draft, runs=runs)
    elif runs:
        execution = drafts.confirm(identity, draft.def_id, plan_hash, given)
        status, view = builtin_subcommands.follow(screen, identity, execution, published=True)
        more["execution"] = view.model_dump(mode="json", by_alias=True)
    else:
        published = drafts.publish(identity, draft.def_id, plan_hash)
        screen.say(_("Published %(name)s. Its trigger needs `agent-platform serve`.") % {"name": published})
    if screen.as_json:
        # Print the current status, with the manifest that the user was asked about.
        now = drafts.describe(identity, draft.def_id).model_copy(update={"manifest": draft.manifest})
        screen.document(now.model_dump(mode="json", by_alias=True) | more)
    return status


def _newest(identity: Identity, code: str) -> int:
    if newest := definitions.versions_of(identity, code).first():
        return newest.pk
    hint = suggestion(code, set(permissions.visible(identity).values_list("code", flat=True)))
    message = _("There is no workflow %(name)s.") % {"name": code}
    raise PlatformError("WORKFLOW_DEF_NOT_FOUND", f"{message} {hint}")


def _show_round(screen: Screen, ended: planning.Round) -> None:
    screen.say(_("Round %(round)d: %(outcome)s") % {"round": ended.round, "outcome": ended.message})
    for error in ended.errors:
        screen.quote(f"{error.path}: {error.message}" if error.path else error.message)


def _show_draft(screen: Screen, draft: Draft) -> None:
    shown = draft.model_dump(include={"name", "code", "version", "summary"})
    screen.say()
    screen.say(_("%(name)s, saved as the draft %(code)s v%(version)d") % shown)
    screen.quote(shown["summary"], "  | ")
    screen.say()
    if draft.trigger_type:
        screen.quote(f"{_('trigger')}  {jsontext.dumps(draft.dsl['trigger'])}", "  ")
    nodes = read(draft.dsl)[0].nodes
    width = max(map(len, nodes), default=0)
    for node in draft.dsl["nodes"]:
        kind, name = node.get("config", {}).get("toolId") or node["type"], node.get("name")
        screen.say(moderate(f"  {node['id']:<{width}}  {kind}{f': {name}' if name else ''}"))
    if findings := [*draft.errors, *draft.warnings]:
        screen.say()
    for finding in findings:
        result_output.show_finding(screen, "", finding)
    cards.show(screen, build.card(draft.manifest))


def _ask_to_confirm(screen: Screen, identity: Identity, draft: Draft, given: dict[str, Any] | None) -> bool:
    """Ask for missing input into `given`, and return whether the user confirms. Refusals are raised first."""
    if not keyboard.is_terminal():
        return False
    permissions.check_publishing(identity, permissions.readable(identity, draft.def_id))
    keyboard.discard_typed()
    if given is None:
        return questions.confirm(screen, _("Publish it? It then starts by itself. [y/n]"))
    graph = read(draft.dsl)[0]
    try:
        for key, variable in graph.variables.items():
            if variable.required and variable.default is None and given.get(key) is None:
                given[key] = questions.value_for(screen, variable)
    except EOFError:
        return False
    except KeyboardInterrupt:
        screen.say()
        return False
    initial_state(graph, given)
    if draft.trigger_type:
        return questions.confirm(screen, _("Publish and run it? It then also starts by itself. [y/n]"))
    return questions.confirm(screen, _("Publish and run it? [y/n]"))


def _show_how_to_go_on(screen: Screen, draft: Draft, *, runs: bool) -> None:
    file = f"{draft.code}.json"
    screen.say(_("Nothing was published or run. To read the draft, or edit it, and go on:"))
    screen.say(f"    agent-platform workflow export {draft.code} --version {draft.version} > {file}")
    screen.say(f"    agent-platform workflow {f'run {file}' if runs else f'import {file} --publish'}")
