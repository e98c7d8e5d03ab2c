import pytest
from hypothesis import HealthCheck, settings

from tests.support import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which lies beside the checkout and is never part of it."""
    if not SHARED.is_dir():
        pytest.skip("the reference data at ../shared is absent")
    return SHARED
