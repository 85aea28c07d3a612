"""Times p3dcollide beside other libraries. Run `python -m benchmarks --help`."""
