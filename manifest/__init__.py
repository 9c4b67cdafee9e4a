"""Builds the change manifest, which tells a person what a workflow will change before it runs.

`outline` is this app's input, `schemas` its output, and `build` leads from one to the other. `card` puts the
result into words. The app has no tables, and knows nothing of the workflow language.
"""
