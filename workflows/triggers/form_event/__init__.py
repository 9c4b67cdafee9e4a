"""The form event trigger."""
