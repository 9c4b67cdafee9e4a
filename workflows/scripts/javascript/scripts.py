"""Run one script in a child process."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.fair_share import Queueing
from agent_platform.guards import jsontext
from agent_platform.i18n import gettext as _
from agent_platform.i18n import gettext_lazy
from workflows.scripts.javascript import child, pool, replies, syntax_check
from workflows.scripts.javascript.analysis import apis_needed, names_read
from workflows.scripts.javascript.replies import ScriptError, ScriptResult

_LONG_INTEGER = re.compile(r"[:,\[]-?\d{16}")
_RESULT = gettext_lazy("The script's result")


def run(
    code: str,
    state: Mapping[str, Any],
    *,
    timeout: float,
    memory_bytes: int,
    max_output_bytes: int,
    queueing: Queueing = nullcontext,
) -> ScriptResult:
    """Call `code` as the body of a function of `state`, sending only the variables that it reads.

    `timeout` is in seconds of CPU time. Any wait for a free process is spent within `queueing`.
    """
    names = names_read(code)
    variables = jsontext.dumps(dict(state) if names is None else {n: state[n] for n in names if n in state})
    request = {
        "source": syntax_check.function_source(code),
        "apis": apis_needed(code),
        "state": variables,
        "bigints": bool(_LONG_INTEGER.search(variables)),
        "timeout": timeout,
        "memory_bytes": memory_bytes,
    }
    reply = pool.ask(request, max_output_bytes, queueing=queueing)
    logs = replies.log_lines(reply.logs) if reply.logs else []
    if reply.kind == "timeout":
        message = _(
            "The script ran past its limit of %(ms)d ms. Look for an endless loop, or raise timeoutMs."
        )
        raise ScriptError("WORKFLOW_SCRIPT_TIMEOUT", message % {"ms": round(timeout * 1000)}, logs)
    try:
        if reply.kind == "oversize":
            jsontext.check_size(max_output_bytes + 1, _RESULT, max_output_bytes)
        body = jsontext.loads(reply.body or "null", _RESULT, max_depth=child.MAX_DEPTH)
    except PlatformError as error:
        name = error.code if error.code == "LIMIT_EXCEEDED" else replies.FAILED
        raise ScriptError(name, error.message, logs) from None
    if reply.kind == "value":
        return ScriptResult(body, logs)
    raise ScriptError(*replies.explain(body, code, memory_bytes), logs)
