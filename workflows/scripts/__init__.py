"""Runtimes for users' scripts, one for each language."""
