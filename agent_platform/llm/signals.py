from django.dispatch import Signal

tokens_counted = Signal()
"""Sent with `row`, a UsageLog, and `tokens`, the change in its total, in each transaction that saves it."""

usage_opening = Signal()
"""Sent with `row` in the transaction that is about to insert it. A receiver may call `row.drop_input()`."""

usage_logged = Signal()
"""Sent with `row`, once for each, in the transaction that gives it its outcome."""

quota_warned = Signal()
"""Sent with `quota`, its `use` so far and a `message`, once a period, in the transaction that notes that."""
