"""Custom tools, which a tenant defines in the admin."""
