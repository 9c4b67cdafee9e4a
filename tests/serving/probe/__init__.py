"""An app that lets the tests see inside a running installation."""
