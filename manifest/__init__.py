"""What will be different afterwards: from an outline of a workflow to a manifest that a person can read.

`outline` is what this app is given, `shapes` what it gives back, and `build` leads from one to the other.
It has no tables, and knows nothing of the workflow language.
"""
