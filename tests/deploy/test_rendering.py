"""What the chart promises, read from what it renders."""

import tomllib

import pytest
import yaml

from tests.deploy.chart import CHART, VALUE_SETS, ProgramFailed, find, pod_of, pods, render, run
from tests.support import ROOT


@pytest.fixture(scope="module")
def rendered():
    return {name: render(values) for name, values in VALUE_SETS.items()}


def container_of(documents, kind, component):
    return pod_of(find(documents, kind, component))["spec"]["containers"][0]


@pytest.mark.parametrize("helm", ["helm", "helm3"])
def test_the_chart_lints_and_deploys_this_version(helm):
    run(helm, "lint", "--strict", CHART)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    image = container_of(render(helm=helm), "Deployment", "server")["image"]
    assert image == f"cropsteer-server:{version}"


@pytest.mark.parametrize("name", VALUE_SETS)
def test_every_pod_is_locked_down(rendered, name):
    policies = [
        document["spec"]["podSelector"]["matchLabels"].items()
        for document in rendered[name]
        if document["kind"] == "NetworkPolicy"
    ]
    for pod in pods(rendered[name]):
        [container] = pod["spec"]["containers"]
        assert pod["spec"]["automountServiceAccountToken"] is False
        assert pod["spec"]["enableServiceLinks"] is False
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        labels = pod["metadata"]["labels"].items()
        assert name == "least" or any(selector <= labels for selector in policies)


def test_the_server_can_only_read_the_registry(rendered):
    for kind, component, role in [("Deployment", "server", "read"), ("CronJob", None, "write")]:
        mounts = container_of(rendered["defaults"], kind, component)["volumeMounts"]
        assert {"name": "registry", "mountPath": "/registry", "readOnly": role == "read"} in mounts
        keys = container_of(rendered["s3-keys"], kind, component)["envFrom"]
        assert keys == [{"secretRef": {"name": f"s3-{role}"}}]
        account = pod_of(find(rendered["operators"], kind, component))["spec"]["serviceAccountName"]
        [metadata] = [
            d["metadata"] for d in rendered["operators"] if d["metadata"]["name"] == account
        ]
        assert metadata["annotations"]["eks.amazonaws.com/role-arn"].endswith(role)


def test_no_list_of_peers_is_empty_which_would_admit_everyone(rendered):
    rules = find(rendered["s3-keys"], "NetworkPolicy", "server")["spec"]["ingress"]
    assert [len(rule["from"]) for rule in rules] == [1]


@pytest.mark.parametrize(
    ("name", "component", "ports"),
    [
        ("defaults", "server", {53}),
        ("defaults", "evaluator", {53, 9091}),
        ("s3-keys", "server", {53, 443, 9000}),
        ("s3-keys", "evaluator", {53, 443, 9000}),
        ("operators", "console", {53, 443, 3128}),
        ("training", "sweep", {53, 443, 8786}),
    ],
)
def test_a_pod_may_reach_what_it_needs_and_no_more(rendered, name, component, ports):
    rules = find(rendered[name], "NetworkPolicy", component)["spec"]["egress"]
    assert {port["port"] for rule in rules for port in rule["ports"]} == ports


def test_an_autoscaler_owns_the_replicas_and_a_budget_needs_several_nodes(rendered):
    assert "replicas" not in find(rendered["s3-keys"], "Deployment", "server")["spec"]
    assert find(rendered["s3-keys"], "PodDisruptionBudget")
    assert not find(rendered["defaults"], "PodDisruptionBudget")


def test_monitoring_ships_the_tested_files_with_the_operators_labels(rendered):
    rule, monitor, dashboard = (
        find(rendered["operators"], kind)
        for kind in ("PrometheusRule", "ServiceMonitor", "ConfigMap")
    )
    assert rule["spec"] == yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    assert dashboard["data"] == {"cropsteer.json": (CHART / "files/dashboard.json").read_text()}
    assert {each["metadata"]["labels"]["release"] for each in (rule, monitor)} == {"prometheus"}
    assert monitor["spec"]["endpoints"] == [{"port": "metrics", "honorLabels": True}]
    scraped = [
        service["metadata"]["name"]
        for service in rendered["operators"]
        if service["kind"] == "Service"
        and monitor["spec"]["selector"]["matchLabels"].items()
        <= service["metadata"]["labels"].items()
        and any(port["name"] == "metrics" for port in service["spec"]["ports"])
    ]
    assert sorted(scraped) == ["farm-cropsteer-headless", "farm-cropsteer-pushgateway"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"server": {"replica": 3}}, "replica"),
        ({"registry": {"volume": {"accessMode": "ReadWriteOncePod"}}}, "accessMode"),
        ({"registry": {"s3": {"url": "s3://b", "writerSecret": "keys"}}}, "readerSecret"),
        ({"tls": {"existingSecret": "a", "certManager": {"issuerRef": {"name": "b"}}}}, "not both"),
        ({"training": {"enabled": True, "scenario": "farm.toml"}}, "filesConfigMap"),
        ({"sweep": {"enabled": True}}, "sweep.scheduler"),
    ],
)
def test_a_wrong_value_is_named(values, message):
    with pytest.raises(ProgramFailed, match=message):
        render(values)
