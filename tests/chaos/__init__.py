"""`make chaos`: runs under fire, on a real installation with servers of its own. See docs/reliability.md."""
