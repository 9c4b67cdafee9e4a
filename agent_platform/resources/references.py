"""A reference: one mention of a resource, with what is asked of it."""

from typing import NamedTuple

from agent_platform.hints import ResourceAction

KeyPath = tuple[str | int, ...]


class Part(NamedTuple):
    """A part of a resource that a step names, such as a form's field or an interface's parameter."""

    name: str
    place: KeyPath


class Reference(NamedTuple):
    """A mention of a resource, by a definition or by another resource."""

    kind: str
    name: int | str | None
    """A number is an id. None means the kind's default."""
    action: ResourceAction = "use"
    place: KeyPath = ()
    """The keys that lead to the name."""
    parts: tuple[Part, ...] = ()
    purpose: str = ""
    """The job that the resource must be fit for, in its kind's terms: for a secret, the host it goes to."""
    read_only: bool = False
    """Whether the one who names it changes nothing."""
    optional: bool = False
    """Whether the one who names it can still work without it."""
    templated: bool = False
    """Whether only the run settles the name. `name` is then the template."""
    checked_by: str = ""
    """The rule that reports it when it is missing, if that is not the general one."""

    @property
    def must_exist(self) -> bool:
        return self.action not in ("create", "adopt")

    @property
    def makes(self) -> bool:
        return not (self.must_exist or self.read_only)

    @property
    def alters(self) -> bool:
        """Whether the step makes the resource or changes its settings."""
        return self.makes or (self.action == "change" and not self.read_only)
