"""Rules about the nodes that ask a model."""

import time
from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform import json_schema
from tools.registry import Risk
from workflows.dsl.findings import key_name
from workflows.nodes.llm import LlmNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject

SCHEMA_SECONDS = 5


@rule("V0")
def unusable_output_schema(subject: Subject) -> Iterator[Fault]:
    """An `outputSchema` that replies cannot be checked against."""
    message = _("%(key)s is not valid.") % {"key": key_name(("outputSchema",))}
    deadline = time.monotonic() + SCHEMA_SECONDS
    for site, config in subject.everywhere(LlmNode):
        if config.output_schema is None:
            continue
        try:
            json_schema.check(subject.identity.tenant_id, config.output_schema)
        except json_schema.UnusableSchemaError as error:
            yield Fault.at(site, f"{site.name}: {message}", error.message, "config", "outputSchema")
            # Each schema may use up a check's whole time, and the definition has failed already.
            if time.monotonic() > deadline:
                return


@rule("V3")
def write_offered_to_a_model(subject: Subject) -> Iterator[Fault]:
    """A tool in `agent_loop` that isn't read-only."""
    message = _("%(name)s offers its model `%(tool)s`, which does more than read.")
    fix = _("Remove it from `tools`. To write, add `tool` after this node and give it the result.")
    for site, use in subject.tool_uses:
        if use.offered and (tool := subject.catalog.get(use.tool)) and tool.risk is not Risk.READ_ONLY:
            yield Fault.at(site, message % {"name": site.name, "tool": use.tool}, fix, *use.tool_at)
