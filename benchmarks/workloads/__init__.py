"""Each module is a workload: a docstring, and `contenders()`, a context manager that gives a list of them.

One that times a server has `measure(rounds)` instead, and prints its own figures.
"""
