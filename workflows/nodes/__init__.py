"""The node types. Each module here, or in another app's `nodes`, registers its own."""
