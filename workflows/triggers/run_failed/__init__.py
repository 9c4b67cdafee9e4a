"""The trigger for failed runs."""
