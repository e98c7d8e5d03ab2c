import pytest

from cropsteer_simulator.weather.files import read_weather


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a weather file."""

    def read(content, site=None):
        path = tmp_path / "weather.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_weather(path, site)

    return read
