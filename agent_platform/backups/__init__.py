"""Backs the database up while it serves, and restores it.

`operations` has the two commands' steps. The backup is one file (`archive`), whose data `sqlite` or `mysql`
writes and loads. `keys` sees that the stored secrets stay readable, and `guard` that no process uses a
database that is being restored. What a restore means for runs is in `workflows/engine/restores.py`.
"""
