"""What the root commands ask of the apps above them."""

from django.dispatch import Signal

demo_requested = Signal()
"""Sent by `serve --demo` once the database is migrated, with the command's `stdout`."""
