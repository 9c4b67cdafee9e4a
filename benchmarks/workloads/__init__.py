"""Each module is a workload: a docstring, and `contenders()`, a context manager that gives a list of them."""
