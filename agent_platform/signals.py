"""Signals by which the root commands call on the apps above them."""

from django.dispatch import Signal

demo_requested = Signal()
"""Sent by `serve --demo` once the database is migrated, with the command's `stdout`."""

restored = Signal()
"""Sent by `restore` before the database may serve, with `taken_at`. A receiver returns lines to print."""

abandoning = Signal()
"""Sent when a process is about to exit with work in flight, so that its leases can be handed back."""

request_turned_away = Signal()
"""The web server had no room for a proven caller's `request`. Receivers run on the event loop."""
