"""Trials: running a definition with the engine's interpreter, but with no writes and no stored journal.

`starting.start` refuses what cannot run, and returns a `Trial`, whose `events()` makes one move at a time.
`gateway` makes reads for real and simulates writes, as each tool's `Simulation` says. `mocks` holds the
author's answers and mocked outputs. A node that would write without a tool runs its `simulate`.
`limits` caps the trials that a tenant runs at once.
"""

from workflows.sandbox.starting import start
from workflows.sandbox.trials import Trial

__all__ = ["Trial", "start"]
