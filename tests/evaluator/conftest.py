import pytest

from cropsteer.registry import Registry
from tests.registry.stores import location, s3  # noqa: F401


@pytest.fixture
def registry(tmp_path):
    return Registry(str(tmp_path / "registry"))
