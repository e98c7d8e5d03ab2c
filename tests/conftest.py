import socket

import pytest
from hypothesis import HealthCheck, settings

import cropsteer.policy  # noqa: F401  (turns ONNX Runtime's telemetry off, before any test loads it)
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


@pytest.fixture(scope="session", autouse=True)
def _contained(tmp_path_factory):
    """No test reaches NASA POWER, or the cache of whoever runs it."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("CROPSTEER_POWER_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
