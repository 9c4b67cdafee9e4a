"""Runs definitions durably. Five nouns: definition, execution, step, wait, lease.

`lifecycle` starts an execution of a definition, with its sub-workflows fixed by `pins`, and nudges a
worker. There a `driver` claims its lease (`leases`), folds its `journal` through the interpreter, and
makes an attempt (`attempts`) at each step that is ready. When only `waits` are left, the execution
comes to rest (`states`) and holds nothing. An answer wakes it, and any driver goes on from the journal.
Nudges may be lost; the `sweep` finds whatever is due.

Lock order: the execution's row, then its waits. Inserting into the journal takes a shared lock on the
execution's row, so a transaction that will change that row locks it before anything else.
"""
