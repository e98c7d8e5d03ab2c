"""cropsteer, MLServer and Triton side by side: `python -m benchmarks.serving`."""
