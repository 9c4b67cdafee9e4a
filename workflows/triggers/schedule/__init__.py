"""The schedule trigger."""
