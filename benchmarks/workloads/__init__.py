"""The workloads. Each module has a docstring and `contenders()`, a context manager that yields a list.

One with targets has `judge`, which is given their results in the same order. One that times a server has
`measure(rounds)` in place of both, and prints its own figures.
"""
