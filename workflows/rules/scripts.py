"""Rules about a script's own code."""

import re
from collections.abc import Iterator
from functools import cache

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from workflows import javascript
from workflows.nodes.script import ScriptNode
from workflows.rules.registry import Fault, Subject, rule

ABSENT = "fetch", "require", "tools"
_CRYPTO_MODULE = re.compile(r"""\brequire(?=\s*\(\s*(["'`])(?:node:)?crypto\1\s*\))""")


@rule("V22")
def script_that_cannot_run(subject: Subject) -> Iterator[Fault]:
    """A script that calls `tools` or `fetch`, requires a module other than `crypto`, or doesn't parse."""
    flaw_in = cache(_flaw_in)
    for site, config in subject.everywhere(ScriptNode):
        if flaw := flaw_in(config.code):
            yield Fault.at(site, f"{site.name}: {flaw[0]}", flaw[1], "config", "code")


def _flaw_in(code: str) -> tuple[str, str] | None:
    if names := javascript.undeclared(_CRYPTO_MODULE.sub("String", code), ABSENT):
        cause = _(
            "The script uses %(names)s, and scripts have no network, no tools and no module but crypto."
        )
        fix = _(
            "Make the call in a tool node before it, such as http_get, and read its outputVar from `state`."
        )
        return cause % {"names": listing(names)}, fix
    if error := javascript.syntax_error(code):
        fix = _("Write the body of a function that reads `state.name`, with no import, await or {{…}}.")
        if "crypto.subtle" in code:
            fix = _("Scripts cannot wait for crypto.subtle. Use crypto.createHash or crypto.createHmac.")
        return _("The script doesn't parse. %(cause)s") % {"cause": error}, fix
    return None
