"""Runs definitions durably. Five nouns: definition, execution, step, wait, lease.

`lifecycle` starts an execution of a definition, with its sub-workflows pinned by `analysis.versions`,
and nudges a worker, whose `dispatcher` picks it from the `run_queue`. A `driver` claims its lease (`leases`),
folds its `journal` through the interpreter (`journal_sync`), and makes an attempt (`attempts`) at each step
that is ready. When only `waits` are left, the execution suspends (`transitions`) and holds nothing. An answer
wakes it, and any driver goes on from the journal. Nudges may be lost: dispatchers also look for due runs, and
the `sweep` for due waits.

`concurrency` and `overlap` keep a run queued until its workflow has a place for it.

Four modules keep writes right: `compensation` undoes them, `reapproval` holds them to what was approved,
`lost_updates` keeps a write from overwriting a newer value, and `unusable_values` asks again for a value
that could not be used.

Lock order: the execution's row, then its waits. Inserting into the journal takes a shared lock on the
execution's row, so a transaction that will change that row locks it before anything else.
"""
