"""The `weather` and `scenario` commands."""
