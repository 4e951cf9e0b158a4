"""Commands that measure wrapsel. Run each as `python -m benchmarks.NAME`."""
