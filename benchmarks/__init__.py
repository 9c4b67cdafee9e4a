"""`python -m benchmarks`. It is also a plug-in, which brings the tools that the workloads call."""
