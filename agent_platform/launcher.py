"""The entry point of the `agent-platform` command, which is installed as `_agent_platform_launcher`.

It lies outside our packages so that it still runs when something else has taken the name `agent_platform`.
`installation` checks everything else.
"""

import sys
from importlib.util import find_spec


def main() -> None:
    try:
        from agent_platform import installation
    except Exception as error:  # That module needs only the standard library, so this package isn't ours.
        sys.exit(_explain(error))
    installation.check()

    from agent_platform import cli

    cli.main()


def _explain(error: Exception) -> str:
    from importlib.metadata import distributions

    spec = find_spec("agent_platform")
    origin = spec and spec.origin
    owners = [
        each.name
        for each in distributions()
        if each.name != "agent-platform" and any(str(file.locate()) == origin for file in each.files or ())
    ]
    if owners:
        cause = f"{owners[0]} has taken the name `agent_platform`. Uninstall it, then reinstall the platform."
    elif origin:
        cause = f"{origin} hides the package `agent_platform`. Rename it, or take its folder off PYTHONPATH."
    else:
        cause = f"Its package `agent_platform` cannot be imported ({error}). Reinstall the platform."
    return f"agent-platform cannot start.\n{cause} It needs a virtual environment of its own."
