from enum import StrEnum


class Effect(StrEnum):
    """The kind of side effect that a step or a tool has, which decides what the engine promises for it."""

    NONE = "none"
    """Only computes. Its journal entry may share the next commit."""
    READ = "read"
    """Reads or calls a model. After a crash it runs again."""
    DATABASE = "database"
    """Writes to the platform's database, in the transaction that records it: exactly once."""
    REPEATABLE = "repeatable"
    """Writes outside that transaction, and a repeat with the same idempotency key is safe."""
    OUTSIDE = "outside"
    """Writes outside, and is never repeated unasked."""

    @property
    def writes(self) -> bool:
        return self not in (Effect.NONE, Effect.READ)
