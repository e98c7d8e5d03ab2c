"""The figures of docs/benchmarks.md. Each module prints its own tables. They need Linux."""
