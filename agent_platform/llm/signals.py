from django.dispatch import Signal

usage_logged = Signal()
"""Sent with `row`, a UsageLog, inside the transaction that writes it."""

quota_warned = Signal()
"""Sent with `quota`, its `use` so far and a `message`, once a period, in the transaction that notes that."""
