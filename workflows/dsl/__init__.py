"""The workflow language: its typed models, templates and graph. Nothing here imports Django."""
