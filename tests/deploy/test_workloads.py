"""The chart's own commands, variables and mounts, run as processes."""

import re

import pytest
from distributed import LocalCluster

from cropsteer.client import CallError, Client
from cropsteer.registry import Registry
from cropsteer.variables import OBSERVATIONS
from cropsteer_simulator.scenarios import FOLDER
from tests.certificates import tls_secret
from tests.deploy.chart import find, pod_of, render
from tests.support import wait_until

CLAIM = "farm-cropsteer-registry"
SHORT_TRAINING = ["--steps", 3000]


def start(node, documents, component):
    pod = pod_of(find(documents, "Deployment", component))
    process = node.start(pod)
    node.pass_probes(pod)
    return process


def profits(node):
    pattern = (
        r'cropsteer_evaluation_profit_(mean|max)\{.*job="farm-cropsteer.fields".*policy="(.*?)"'
    )
    return set(re.findall(pattern, node.get(9091, "/metrics")))


def test_default_values_serve_at_once_and_report_scores(node):
    documents = render()
    node.add_secret(find(documents, "Secret"))
    server = start(node, documents, "server")
    start(node, documents, "pushgateway")

    assert "builtin:chamber" in node.run(find(documents, "Pod", "test"))
    with Client(node.local("farm:50051")) as stranger, pytest.raises(CallError) as refusal:
        stranger.act(OBSERVATIONS.low, policy="builtin:chamber")
    assert refusal.value.code == "UNAUTHENTICATED"

    node.run(pod_of(find(documents, "CronJob")))
    assert {("mean", "builtin:chamber"), ("max", "builtin:chamber")} <= profits(node)
    server.terminate()
    assert server.wait(timeout=35) == 0


def test_probes_and_the_helm_test_pass_with_tls(node):
    host = "farm-cropsteer.fields.svc"
    tls = {"certManager": {"issuerRef": {"name": "internal"}}, "test": {"serverName": host}}
    documents = render({"tls": tls, "token": {"existingSecret": "tokens"}})
    certificate = find(documents, "Certificate")["spec"]
    node.files[certificate["secretName"]] = tls_secret(certificate["dnsNames"])
    node.files["tokens"] = {"token": b"the-first-of-two-tokens\nthe-second-of-two-tokens\n"}
    start(node, documents, "server")
    assert "builtin:chamber" in node.run(find(documents, "Pod", "test"))


def test_what_the_job_trains_is_scored_promoted_and_served(node):
    scenario = (FOLDER / "chamber.toml").read_text().replace('"chamber"', '"farm"')
    node.files["farm"] = {"farm.toml": scenario.encode()}
    good_enough = [*SHORT_TRAINING, "--refine", "--refine-generations", 20]
    training = {"scenario": "farm.toml", "filesConfigMap": "farm", "args": good_enough}
    documents = render(
        {
            "training": {"enabled": True, "algorithm": "ddpg", **training},
            "evaluator": {"episodes": 48},
            "server": {"env": {"CROPSTEER_POLL_SECONDS": 0.1}},
        }
    )
    node.add_secret(find(documents, "Secret"))
    start(node, documents, "server")
    start(node, documents, "pushgateway")
    node.run(pod_of(find(documents, "Job")))
    node.run(pod_of(find(documents, "CronJob")))

    registry = Registry(str(node.claim(CLAIM)))
    assert registry.manifest("farm", 1).algorithm == "ddpg"
    assert registry.evaluation("farm", 1).episodes == 48
    assert profits(node) == {("mean", "farm"), ("max", "farm")}
    wait_until(lambda: re.search(r'loaded\{policy="farm".*champion', node.get(9464, "/metrics")))


def test_the_sweep_runs_on_a_dask_cluster(node):
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as dask:
        sweep = {
            "scheduler": dask.scheduler_address,
            "space": ["n_step=2,4"],
            "args": SHORT_TRAINING,
        }
        documents = render({"sweep": {"enabled": True, **sweep}})
        assert "--n-step=" in node.run(pod_of(find(documents, "Job"))).splitlines()[-1]
