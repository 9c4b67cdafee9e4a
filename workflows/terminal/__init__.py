"""The parts of the `workflow` command."""
