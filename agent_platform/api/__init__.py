"""The HTTP API's plumbing. An app declares its routes with a `Router` in its `urls` module."""
