"""Rules about the arguments that a definition gives to tools."""

import re
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.hints import fields_of
from agent_platform.validation import Problem, format_path
from manifest.arguments import check
from manifest.outline import PlannedCall
from tools.arguments import UNDISCLOSED
from tools.changes import Rehearsal
from tools.http import calls as http_calls
from tools.registry import TOOLS, Tool
from workflows.analysis.outline import Visit
from workflows.dsl import templates
from workflows.dsl.findings import key_name, node_name
from workflows.dsl.graph import Node
from workflows.dsl.nodetypes import ToolUse
from workflows.nodes.tool_calls import unfixed
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import ARGS, Subject, shared, step_name

_IDENTIFIER = re.compile(r"""(?<![\w`"'.\[])[a-z]+(?:[A-Z_][A-Za-z]*)+(?![\w`])""", re.ASCII)


@shared
def _own_uses(subject: Subject) -> list[tuple[Node, ToolUse, Tool]]:
    """List the calls in which the definition's own nodes give arguments to a tool that exists."""
    return [
        (site.node, use, tool)
        for site, use in subject.tool_uses
        if not (site.caller or use.offered) and (tool := subject.catalog.get(use.tool))
    ]


@rule("V0")
def template_that_picks_what_runs(subject: Subject) -> Iterator[Fault]:
    """A template in place of a secret's name or an interface's code."""
    for node, use, tool in _own_uses(subject):
        for path in unfixed(tool, use.args):
            message = _("%(key)s decides what runs, so no template may supply it.")
            message %= {"key": key_name((*node.place, *use.place_of(*path)))}
            place = (*node.place, *use.place_of())
            yield Fault(node, f"{node_name(node)}: {message}", _("Write it out."), place)


@rule("V0")
def secret_in_braces(subject: Subject) -> Iterator[Fault]:
    """`{{secret:NAME}}` in a tool's arguments, where it would be sent on as it stands."""
    for node, use, tool in _own_uses(subject):
        for argument, text in templates.strings(use.args):
            if name := http_calls.secret_named_in(text):
                fix = _("Only a data interface's own URL and headers take it. Put it there.")
                if path := next(iter(tool.secret_args), None):
                    fix = _(
                        "Choose %(name)s in `args.%(key)s`. For a secret in the URL, use a data interface."
                    )
                    fix %= {"name": name, "key": format_path(path)}
                place = (*node.place, *use.place_of(*argument))
                yield Fault(node, f"{node_name(node)}: {http_calls.not_filled_in(name)}", fix, place)


@rule("V0")
def undo_that_does_not_exist(subject: Subject) -> Iterator[Fault]:
    """A built-in undo on a step that has none."""
    for node in subject.graph.nodes.values():
        if not (node.spec.compensation and node.spec.compensation.builtin):
            continue
        tools = [subject.catalog.get(use.tool) for use in node.tool_uses if not use.offered]
        writes = [tool for tool in tools if tool is None or tool.effect.writes]
        if writes and all(tool is None or tool.undo for tool in writes):
            continue
        yield Fault(
            node,
            _("%(id)s has no undo of its own.") % {"id": node_name(node)},
            _("Choose the tool that undoes it in `compensate_ref`, and fill in its `before_image`."),
            (*node.place, "compensation", "builtin"),
        )


@rule("V21")
def arguments_that_are_no_object(subject: Subject) -> Iterator[Fault]:
    """Arguments, in `args` or `before_image`, that aren't an object."""
    yield from subject.reading_faults("V21")
    for node, use, tool in _own_uses(subject):
        if isinstance(use.args, str) and not templates.whole(use.args) and not tool.fixed_args:
            message = _("The arguments of %(id)s are text, whatever is filled in.") % {"id": node_name(node)}
            fix = _("Write them as an object, with the templates in its values.")
            yield Fault(node, message, fix, (*node.place, *use.place_of()))


@rule("V21")
def json_body_that_is_text(subject: Subject) -> Iterator[Fault]:
    """As a warning, a JSON body that is text and spells an object or a list."""
    for node, use, tool in _own_uses(subject):
        for key in tool.json_args if isinstance(use.args, dict) else ():
            if not (kind := _kind_spelled(use.args.get(key))):
                continue
            place = (*node.place, *use.place_of(key))
            message = _("%(name)s sends its %(key)s as one text in quotes, although that text spells JSON.")
            message %= {"name": node_name(node), "key": key_name(place)}
            fix = _(
                "Choose “Take it as: %(kind)s” below the field. In a file, write it without the outer quotes."
            )
            yield Fault(node, message, fix % {"kind": kind}, place, severity="WARNING")


def _kind_spelled(value: Any) -> str | None:
    """Return the designer's word for the object or the list that a text spells, if it spells one."""
    if not isinstance(value, str):
        return None
    # A digit can stand for a placeholder both within quotes and as a value of its own.
    filled = "".join(part if isinstance(part, str) else "1" for part in templates.split(value))
    try:
        spelled = jsontext.loads(filled, "", max_depth=settings.AGENT_MAX_JSON_DEPTH)
    except PlatformError:
        return None
    return _("Object") if isinstance(spelled, dict) else _("List") if isinstance(spelled, list) else None


@rule("V21")
def arguments_that_break_the_schema(subject: Subject) -> Iterator[Fault]:
    """Arguments that break the schema of their tool or its data interface, templates aside."""
    invalid = _("%(path)s calls `%(tool)s`, and %(argument)s is not valid.")
    missing = _("%(path)s calls `%(tool)s` without %(argument)s."), _("Fill it in.")
    for visit, call in calls(subject):
        problems = argument_problems(subject).get(visit, [])
        if problems and not _may_be_told(subject, call, problems):
            message = _("%(path)s calls `%(tool)s` with arguments that don't fit.")
            fix = _("You may not see its parameters. Ask an administrator for the permission to call it.")
            yield Fault.at(visit, message % {"path": step_name(visit), "tool": call.name}, fix, *ARGS)
            continue
        for problem in problems:
            argument = argument_name(visit, format_path(problem.path)[:200])
            names = {"path": step_name(visit), "tool": call.name, "argument": argument}
            # An unknown key was typed as JSON, where its fix needs the very spelling.
            cause = (
                problem.message if problem.kind == "extra_forbidden" else with_terms(problem.message, visit)
            )
            message, fix = missing if problem.kind == "missing" else (invalid, cause)
            yield Fault.at(visit, message % names, fix, *ARGS, *problem.path)


def argument_name(visit: Visit, argument: str) -> str:
    """Name an argument of a step's tool, given as a path, by its place in the node. The empty path is all."""
    place = visit.use.args_at if visit.use else ARGS
    if place is None:  # The node's type puts them together.
        return f"`{argument or 'args'}`"
    holder = format_path(place).removeprefix("config.")
    return f"`{holder}{'.' if argument[:1] not in ('', '[') else ''}{argument}`"


def with_terms(text: str, visit: Visit) -> str:
    """Put backticks around the arguments and the built-in tools that a step's tool names in a message.

    The tool cannot mark them itself, as a failed step shows and stores the same message as plain text.
    """
    tool = visit.call.tool if visit.call else None
    keys = {key for key, _field in fields_of(tool.args_schema)} if tool and tool.is_built_in else set()
    return _IDENTIFIER.sub(
        lambda word: f"`{word[0]}`" if word[0] in keys or word[0] in TOOLS else word[0], text
    )


def _may_be_told(subject: Subject, call: PlannedCall, problems: list[Problem]) -> bool:
    """Return whether the author may know of the parameters that these problems would reveal."""
    assert call.tool
    return UNDISCLOSED not in problems and subject.catalog.is_known_to(subject.identity, call.tool)


@shared
def calls(subject: Subject) -> list[tuple[Visit, PlannedCall]]:
    """List the steps, undos among them, that give arguments to a tool that exists."""
    visits = subject.outlined.visits
    return [(visit, call) for visit in visits if (call := visit.call) and call.tool and not call.builtin]


@shared
def argument_problems(subject: Subject) -> dict[Visit, list[Problem]]:
    """Return the problems of each step's arguments, whatever its templates turn out to be."""
    rehearsal = Rehearsal(subject.identity, remembered={})
    return {
        visit: problems
        for visit, call in calls(subject)
        if call.tool and (problems := _problems(rehearsal, call.tool, call.args))
    }


def _problems(rehearsal: Rehearsal, tool: Tool, args: Any) -> list[Problem]:
    if problems := check(tool, args).problems:
        return problems
    return tool.validate(rehearsal, args) if tool.validate and isinstance(args, dict) else []
