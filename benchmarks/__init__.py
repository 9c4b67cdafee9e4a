"""The benchmarks: `python -m benchmarks`. The package is also a plug-in, with the workloads' tools."""
