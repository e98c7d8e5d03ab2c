from tests.registry.stores import location, s3  # noqa: F401
