import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cropsteer.errors import UserError
from cropsteer.registry import Registry
from cropsteer_evaluator import service
from cropsteer_evaluator.outlets import Pushgateway
from cropsteer_evaluator.settings import Settings
from tests.evaluator.policies import FAIR, GOOD, bundle_of, feeding
from tests.monitoring.programs import get, pushgateway, running, samples
from tests.support import CROPSTEER, ROOT, cropsteer, cropsteer_json, free_port, wait_until

MEAN, LAST_SUCCESS = "evaluation_profit_mean", "evaluator_last_success_timestamp_seconds"
SUCCEEDED = "evaluator_last_run_succeeded"


@pytest.fixture
def stored(tmp_path):
    """Three scored versions, and a fourth that failed."""
    shutil.copytree(ROOT / "tests/registry/format-1", tmp_path / "registry")
    return tmp_path / "registry"


def new(registry, gateway, **options):
    flags = ("--new", "--episodes", 12, "--registry", registry, "--pushgateway", gateway)
    return cropsteer("evaluate", *flags, **options)


def test_an_outage_of_the_gateway_loses_nothing(tmp_path):
    registry, port = Registry(str(tmp_path)), free_port()
    registry.publish("wheat", feeding(FAIR))
    registry.publish("wheat", bundle_of(b"broken"))
    with HTTPServer(("127.0.0.1", port), BaseHTTPRequestHandler, False) as down:
        down.server_bind()
        result = new(tmp_path, f"127.0.0.1:{port}", check=False)
    assert (result.returncode, "cannot push to" in result.stderr) == (1, True)
    for _restart in range(2):
        with pushgateway(port) as gateway:
            new(tmp_path, gateway)
            assert samples(gateway, MEAN) == {
                "wheat@1": registry.evaluation("wheat", 1).mean_profit
            }
            assert samples(gateway, "evaluation_failed") == {"wheat@1": 0, "wheat@2": 1}


def test_a_run_that_fails_keeps_the_last_scores_and_success(stored):
    with pushgateway() as gateway:
        new(stored, gateway, check=False)
        before = samples(gateway, MEAN), samples(gateway, LAST_SUCCESS)
        assert (len(before[0]), samples(gateway, SUCCEEDED)) == (3, {"": 1})
        assert new(__file__, gateway, check=False).returncode == 1
        assert (samples(gateway, MEAN), samples(gateway, LAST_SUCCESS)) == before
        assert samples(gateway, SUCCEEDED) == {"": 0}

        manual = (ROOT / "docs/monitoring.md").read_text()
        pushed = re.findall(r"TYPE cropsteer_evaluat(?:ion|or)_(\w+)", get(f"{gateway}/metrics"))
        assert len(pushed) == 20
        assert [name for name in pushed if f"`{name}`" not in manual] == []


def test_old_versions_leave_the_gateway(stored):
    with pushgateway() as gateway:
        new(stored, gateway, check=False)
        for folder in ("versions", "results"):
            shelf = stored / "policies/wheat" / folder
            for version in range(5, 41):
                shutil.copy(shelf / "00000001.json", shelf / f"{version:08}.json")
        new(stored, gateway)
        assert samples(gateway, MEAN).keys() == {f"wheat@{n}" for n in (1, 3, *range(36, 41))}
        assert len(json.loads(get(f"{gateway}/api/v1/metrics"))["data"]) == 2


def test_of_too_many_policies_the_served_ones_are_reported(stored, monkeypatch):
    for name in ("a", "z"):
        shutil.copytree(stored / "policies/wheat", stored / "policies" / name)
        shutil.rmtree(stored / "policies" / name / "aliases")
    monkeypatch.setattr(service, "REPORTED_POLICIES", 1)
    done = service.Service(Registry(str(stored)), Settings(workers=1)).run_round()
    assert {standing.name for standing in done.standings} == {"wheat"}


def test_one_policy_is_pushed_beside_the_scheduled_scores(stored):
    with pushgateway() as gateway:
        new(stored, gateway, check=False)
        flags = ("--episodes", 9, "--registry", stored, "--pushgateway", gateway)
        result = cropsteer_json("evaluate", "wheat@2", *flags)
        page = get(f"{gateway}/metrics")
    (pushed,) = re.findall(r'profit_max{.*part="manual",policy="wheat",version="2"} (.*)', page)
    assert float(pushed) == result["max_profit"]
    assert len(re.findall(r'profit_max{.*part="scores"', page)) == 3


def test_watch_serves_metrics_outlives_an_outage_and_stops_on_sigterm(tmp_path):
    folder, port = tmp_path / "registry", free_port()
    registry, url = Registry(str(folder)), f"http://127.0.0.1:{port}"
    registry.publish("wheat", feeding(FAIR))
    command = [*CROPSTEER, "evaluate", "--watch", "--promote", "--interval", 0.1, "--episodes", 12]
    with running(
        [*command, "--registry", folder, "--metrics-port", port], f"{url}/metrics"
    ) as watch:
        (folder / "policies/loop").symlink_to("loop")
        wait_until(lambda: samples(url, SUCCEEDED) == {"": 0})
        assert samples(url, MEAN).keys() == {"wheat@1"}
        (folder / "policies/loop").unlink()
        registry.publish("wheat", feeding(GOOD))
        wait_until(lambda: "wheat@2" in samples(url, MEAN))
        assert registry.aliases("wheat").champion == 2
        watch.terminate()
        assert watch.wait() == 0


def test_a_busy_gateway_is_tried_again_and_a_refusal_is_explained_without_the_password():
    statuses, seen = [503, 200, 400], []

    class Gateway(BaseHTTPRequestHandler):
        def do_PUT(self):
            seen.append(self.headers["Authorization"])
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(b"inconsistent metrics")

    with HTTPServer(("127.0.0.1", 0), Gateway) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        gateway = Pushgateway(f"http://farm:s%40cret@127.0.0.1:{server.server_port}", "cropsteer")
        gateway.set_scores([])
        with pytest.raises(UserError, match=r"400.*inconsistent metrics") as caught:
            gateway.set_scores([])
        server.shutdown()
    assert seen == ["Basic ZmFybTpzQGNyZXQ="] * 3
    assert "cret" not in str(caught.value)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://", "127.0.0.1:port", "http://["])
def test_a_malformed_gateway_is_refused_before_any_work(url):
    with pytest.raises(UserError, match="--pushgateway takes a URL"):
        Pushgateway(url, "cropsteer")
