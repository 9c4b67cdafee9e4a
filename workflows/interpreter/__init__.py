"""The pure interpreter: from a definition and its journal, which steps are ready.

It imports no Django and does no I/O. A short tour:

- `entries` are the journal's rows. Everything that the interpreter knows, it knows from them.
- `scope` is the state, as one branch or item sees it.
- `flows` is how a block node (`parallel`, `iteration`, `sub_workflow`) starts its children.
- `tree` is the shape of a run in progress: tasks, on branches, in groups.
- `approved_values` is what each gate has approved, and `undo` the steps that reverse a failed run.
- `row_origins` and `lost_updates` follow each value back to the reads of rows that it derives from.
- `restarts` is where a retry may go back to, and `unusable_values` the values that it may ask for again.
- `machine` folds entries into that tree, and offers the moves that are open.

A driver takes a move, makes an entry of what happened, and applies it. A new driver applies the same
entries and arrives at the same tree, which is all that recovery is.
"""
