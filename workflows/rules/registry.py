"""The registry of rules. A rule is a function that takes a Subject and yields the faults that it finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from workflows.dsl.findings import Severity
from workflows.rules.subject import Fault, Subject

__all__ = ["RULES", "Fault", "Rule", "rule"]

Check = Callable[[Subject], Iterable[Fault]]


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    severity: Severity
    finds: str
    check: Check


RULES: list[Rule] = []


def rule(code: str, severity: Severity = "ERROR") -> Callable[[Check], Check]:
    """Register a check. Its docstring says what it finds, for the manual. Checks may share a code."""

    def register(check: Check) -> Check:
        if not check.__doc__:
            raise TypeError(f"The rule {check.__module__}.{check.__name__} needs a docstring: users read it.")
        RULES.append(Rule(code, severity, " ".join(check.__doc__.split()), check))
        return check

    return register
