"""Stored definitions: saving, validating, publishing and copying them."""
