"""Tells operators how the installation is doing: readiness, metrics and traces. See docs/monitoring.md."""
