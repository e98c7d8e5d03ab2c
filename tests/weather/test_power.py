"""Downloads, from a local stand-in for NASA POWER."""

import json
import socket
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from cropsteer.errors import UserError
from cropsteer_simulator.task import load_task
from tests.support import cropsteer, cropsteer_json
from tests.weather.samples import made_up_days, power_file

FETCH = ("weather", "fetch", "--latitude", "-33.5", "--longitude", "-70.6", "--first-year", "2001")


class Power(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.queries.append(query)
        status, body = self.server.faults.pop(0) if self.server.faults else (200, record(query))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def record(query):
    first, last = (datetime.strptime(query[key], "%Y%m%d").date() for key in ("start", "end"))
    latitude = float(query["latitude"])
    days = made_up_days((last - first).days + 1, first, latitude)
    return power_file(days, latitude, query["longitude"])


@pytest.fixture(autouse=True)
def power(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Power) as server:
        server.queries, server.faults = [], []
        monkeypatch.setenv("CROPSTEER_POWER_URL", f"http://127.0.0.1:{server.server_port}/point")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_pcse_v0_downloads_its_weather_once(power):
    first, second = load_task("pcse-v0"), load_task("pcse-v0")
    assert first.fingerprint == second.fingerprint
    assert first.train_years == (1988,)
    assert power.queries == [
        {
            "parameters": "ALLSKY_SFC_SW_DWN,T2M,T2M_MIN,T2M_MAX,T2MDEW,WS2M,PRECTOTCORR",
            "community": "AG",
            "latitude": "35.0",
            "longitude": "128.0",
            "start": "19880101",
            "end": "19891231",
            "format": "CSV",
            "time-standard": "LST",
        }
    ]


def test_fetch_writes_a_file_and_never_replaces_one(power, tmp_path):
    fetched = cropsteer_json(*FETCH, "--last-year", 2002)
    assert (fetched["latitude"], fetched["longitude"], fetched["days"]) == (-33.5, -70.6, 730)
    assert cropsteer_json("weather", "check", "weather.csv") == fetched
    assert "exists already" in cropsteer(*FETCH, check=False).stderr
    assert "not 2001 to 1999" in cropsteer(*FETCH, "--last-year", 1999, check=False).stderr
    assert len(power.queries) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["weather.csv"]


def test_a_busy_service_is_asked_again(power):
    power.faults.append((429, "Too many requests"))
    assert load_task("pcse-v0").weather.latitude == 35
    assert len(power.queries) == 2


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (422, json.dumps({"header": "Failed", "messages": ["Bad start."]}), "422: Bad start"),
        (422, json.dumps({"detail": [{"msg": "Field required"}]}), "422: Field required"),
        (500, "<p>Down for\nrepair</p>", "500: <p>Down for repair"),
        (200, "<html>Sign in to this network</html>", "no usable weather"),
    ],
)
def test_a_refusal_is_shown_and_not_cached(power, status, body, message):
    power.faults.append((status, body))
    with pytest.raises(UserError, match=message):
        load_task("pcse-v0")
    assert load_task("pcse-v0").train_years == (1988,)


def test_offline_the_message_says_how_to_pass_weather(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CROPSTEER_POWER_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        result = cropsteer("scenario", "check", "pcse-v0", check=False)
    assert result.returncode == 1
    assert "cannot be reached" in result.stderr
    assert "--weather FILE" in result.stderr
