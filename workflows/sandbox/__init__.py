"""A trial of a definition: the engine's interpreter and attempts, on a journal that is never stored.

`start` refuses what cannot run, and gives a `Trial`, whose `events()` makes the moves one at a time.
Its `gateway` lets reads through and rehearses writes, with `rows` for what is particular to forms' rows.
The author's answers and pins are its `cues`, and `stand_ins` take the place of nodes that would write.
Whoever gives a trial a thread takes one of the `seats` for it.
"""

from workflows.sandbox.starting import start
from workflows.sandbox.trials import Trial

__all__ = ["Trial", "start"]
