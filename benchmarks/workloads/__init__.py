"""Each module is a workload: a docstring, and `contenders()`, a context manager that gives a list of them.

One with targets has `judge`, which is given their results in the same order. One that times a server has
`measure(rounds)` in place of both, and prints its own figures.
"""
