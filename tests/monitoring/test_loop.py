"""From a published version to the farms and to Prometheus, and back again, on real processes."""

import json
import math
import re

import numpy as np
import pytest

from cropsteer.client import Client
from cropsteer.registry import Registry
from cropsteer.variables import ACTIONS
from tests.evaluator.policies import FAIR, GOOD, POOR, feeding
from tests.monitoring.programs import prometheus, pushgateway, running
from tests.support import CROPSTEER, ROOT, cropsteer, cropsteer_json, free_port, wait_until

FILES = ROOT / "helm/cropsteer/files"
TOO_WET = [0.5, 2, 3000, 0, 1500, 1500, 800, 0.2, 60, 0.9, 60]


def test_the_whole_loop(location, tmp_path):
    registry, port, metrics_port = Registry(location), free_port(), free_port()
    server_metrics = f"http://127.0.0.1:{metrics_port}"
    serve = [*CROPSTEER, "serve", "--registry", location, "--poll-seconds", 0.2]
    serve += ["--port", port, "--metrics-port", metrics_port]
    with (
        pushgateway() as gateway,
        running(serve, f"{server_metrics}/readyz"),
        prometheus(tmp_path, gateway, server_metrics) as query,
        Client(f"127.0.0.1:{port}") as client,
    ):

        def evaluate(*nitrogen):
            for amount in nitrogen:
                registry.publish("wheat", feeding(amount))
            flags = ("--new", "--promote", "--registry", location, "--pushgateway", gateway)
            return [one["outcome"] for one in cropsteer_json("evaluate", *flags)["decisions"]]

        def expect_served(version, nitrogen):
            loaded = f'cropsteer_server_policy_loaded{{version="{version}",role="champion"}}'
            wait_until(lambda: query(loaded))
            advice = client.act(TOO_WET, policy="wheat")
            assert int(advice.version) == version
            given = ACTIONS.unscale(advice.scaled)[ACTIONS.index("N")]
            assert given == pytest.approx(nitrogen, abs=1e-3)

        def champions(metric):
            role = 'ignoring (role) cropsteer_evaluation_role{role="champion"}'
            rows = query(f"cropsteer_evaluation_profit_{metric} and {role}")
            return {int(labels["version"]): value for labels, value in rows}

        def expect_reported(version):
            profits = registry.evaluation("wheat", version).profits
            assert len(profits) == 1000
            wait_until(lambda: version in champions("mean"))
            assert champions("mean") == {version: pytest.approx(np.mean(profits))}
            assert champions("max") == {version: max(profits)}

        assert evaluate(FAIR) == ["promoted"]
        expect_reported(1)
        expect_served(1, FAIR)

        assert evaluate(GOOD, POOR) == ["promoted", "refused"]
        expect_reported(2)
        expect_served(2, GOOD)
        assert "less than version 2" in cropsteer("list", "--registry", location).stdout

        cropsteer("rollback", "wheat", "--registry", location)
        expect_served(1, FAIR)
        assert evaluate() == []
        expect_reported(1)

        every_query_finds_data(query)


def every_query_finds_data(query):
    dashboard = json.loads((FILES / "dashboard.json").read_text())
    expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    choices = dashboard["templating"]["list"][1]["query"]
    expressions.append(re.fullmatch(r"label_values\((.*), policy\)", choices)[1])
    # An alert on a misspelt metric would stay silent for ever.
    expressions += set(re.findall(r"cropsteer_\w+", (FILES / "alerts.yaml").read_text()))
    for expression in expressions:
        filled = expression.replace("$policy", "wheat").replace("$__rate_interval", "5m")
        wait_until(lambda e=filled: any(math.isfinite(value) for _, value in query(e)))
