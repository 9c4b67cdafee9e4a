from django.dispatch import Signal

usage_logged = Signal()
"""Sent with `row`, a UsageLog, inside the transaction that writes it."""
