"""What the browser designer is told of the language."""
