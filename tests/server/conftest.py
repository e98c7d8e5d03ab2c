import pytest

from cropsteer.registry import Registry
from tests.server.harness import serving, stocked_registry


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all the tests that change nothing."""
    registry = stocked_registry(tmp_path_factory.mktemp("registry"))
    options = ["--registry", registry.location, "--default-policy", "linear"]
    with serving(*options, "--poll-seconds", 60) as running:
        yield running


@pytest.fixture
def registry(tmp_path):
    return Registry(str(tmp_path / "registry"))
