"""The manifest card: a manifest or a receipt in words, for a page or a terminal to draw."""
