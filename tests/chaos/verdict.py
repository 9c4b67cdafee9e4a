"""Holds what happened against what was promised."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tests.chaos.limited import LIMIT
from tests.chaos.workload import due, is_rejected


@dataclass
class Evidence:
    seed: int
    runs: int
    folder: Path
    seconds: float = 0
    faults: Counter = field(default_factory=Counter)
    stuck: list = field(default_factory=list)
    # What the people saw
    accepted: dict = field(default_factory=dict)
    doubts: list = field(default_factory=list)
    refusals: Counter = field(default_factory=Counter)
    # What the database holds
    outcomes: dict = field(default_factory=dict)
    rows: Counter = field(default_factory=Counter)
    steps: Counter = field(default_factory=Counter)
    takeovers: int = 0
    # Of the workflow that has a limit
    limited: dict = field(default_factory=dict)
    have_queued: int = 0
    limited_outcomes: dict = field(default_factory=dict)
    most_at_once: Counter = field(default_factory=Counter)
    # What the partner got
    sent: Counter = field(default_factory=Counter)
    booked: Counter = field(default_factory=Counter)
    keys: dict = field(default_factory=dict)


def problems(evidence):
    """Each broken promise, with its cases."""
    numbers = range(evidence.runs)
    rows, payments, notices = (
        Counter(entry for entries in kind for entry in entries)
        for kind in zip(*map(due, numbers), strict=True)
    )
    outcomes = {number: evidence.outcomes.get(evidence.accepted.get(number)) for number in numbers}
    asked = Counter(entry for entry, outcome in evidence.doubts if outcome == "repeat")
    found = {
        "stuck": evidence.stuck,
        "runs lost": [number for number, outcome in outcomes.items() if not outcome],
        "runs doubled": sorted(evidence.outcomes.keys() - evidence.accepted.values()),
        "runs that ended wrongly or never": [
            f"execution {evidence.accepted[number]} {outcome}"
            for number, outcome in outcomes.items()
            if outcome not in (None, "REJECTED" if is_rejected(number) else "SUCCEEDED")
        ],
        "keys over their limit": [key for key, most in evidence.most_at_once.items() if most > LIMIT],
        "limited runs lost": [
            number for number in numbers if evidence.limited.get(number) not in evidence.limited_outcomes
        ],
        "limited runs doubled": sorted(evidence.limited_outcomes.keys() - evidence.limited.values()),
        "limited runs stranded or failed": [
            f"execution {pk} {status}"
            for pk, status in evidence.limited_outcomes.items()
            if status != "SUCCEEDED"
        ],
        "steps committed twice": [step for step, count in evidence.steps.items() if count > 1],
        "rows lost": list(rows - evidence.rows),
        "rows doubled or not due": list(evidence.rows - rows),
        "payments lost": list(payments - evidence.booked),
        "payments sent unasked": list(evidence.sent - payments - asked),
        "idempotent calls lost": sorted(notices.keys() - evidence.keys.keys()),
        "idempotent calls under two keys": [
            entry for entry, keys in evidence.keys.items() if len({*keys}) > 1
        ],
    }
    if evidence.stuck:
        # It was cut short, so what is missing may only have been still to come.
        found = {name: cases for name, cases in found.items() if not name.endswith("lost")}
    return {name: cases for name, cases in found.items() if cases}


def report(evidence):
    said = Counter(outcome for _entry, outcome in evidence.doubts)
    repeats = sum(len(keys) - 1 for keys in evidence.keys.values())
    lines = [
        f"Seed {evidence.seed}: {evidence.runs} runs in {evidence.seconds:.0f} s, through",
        *(f"  {count:3} x {kind}" for kind, count in sorted(evidence.faults.items())),
        f"Runs:             {_listed(Counter(evidence.outcomes.values()))}",
        f"Limited runs:     {len(evidence.limited_outcomes)}, of which {evidence.have_queued} queued; "
        f"at most {max(evidence.most_at_once.values(), default=0)} at once for a key, of {LIMIT} allowed",
        f"Changed hands:    {evidence.takeovers} times",
        f"Steps:            {evidence.steps.total()}, which added {evidence.rows.total()} rows",
        f"Payments:         {evidence.sent.total()} sent, {evidence.booked.total()} booked",
        f"In doubt:         {_listed(said)}",
        f"Idempotent calls: {len(evidence.keys)}, and {repeats} repeats",
        f"API calls failed: {_listed(evidence.refusals)}",
    ]
    if not (found := problems(evidence)):
        return "\n".join([*lines, "PASSED: nothing was lost, stuck, doubled or repeated unasked."])
    failures = [f"FAILED, {name}: {len(cases)}, such as {cases[:3]}" for name, cases in found.items()]
    return "\n".join([*lines, *failures, f"The logs are in {evidence.folder}"])


def _listed(counts):
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"
