"""Daily weather: reading it, completing it and downloading it."""
