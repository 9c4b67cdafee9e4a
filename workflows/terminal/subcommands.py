"""The subcommands of `workflow`. An app adds its own in a module named `terminal`."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Action = TypeVar("Action", bound=Callable[..., int])


class Subcommand(NamedTuple):
    action: Callable[..., int]
    """Takes the screen, the identity and the options, and returns the exit status."""
    subject: str
    """The name of its one positional argument."""
    purpose: str
    options: dict[str, dict[str, Any]]
    """argparse's keywords, by the option's name."""


SUBCOMMANDS: dict[str, Subcommand] = {}


def subcommand(
    name: str, subject: str, purpose: str, **options: dict[str, Any]
) -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        SUBCOMMANDS[name] = Subcommand(action, subject, purpose, options)
        return action

    return register
