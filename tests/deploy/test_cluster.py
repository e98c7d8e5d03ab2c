"""The chart against a real API server, controllers and scheduler."""

import base64
import json

import pytest

from tests.deploy.chart import CHART, VALUE_SETS, ProgramFailed, find, pod_of, render
from tests.deploy.control_plane import control_plane
from tests.support import wait_until

COMPONENT = "app.kubernetes.io/component"
# The operators' own schemas are not at hand, so the content of these kinds goes unchecked here.
CUSTOM_KINDS = {
    "Certificate": "cert-manager.io",
    "PrometheusRule": "monitoring.coreos.com",
    "ServiceMonitor": "monitoring.coreos.com",
}


def definition(kind, group):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.send("create", [definition(*custom) for custom in CUSTOM_KINDS.items()])
        cluster.run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
        cluster.restricted_namespace("fields")
        yield cluster


def validate(cluster, documents):
    strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
    return cluster.send("apply", documents, *strictly)


@pytest.mark.parametrize("name", VALUE_SETS)
def test_the_api_server_accepts_each_value_set_as_restricted(cluster, name):
    documents = render(VALUE_SETS[name])
    assert validate(cluster, documents).count("created") == len(documents)


def test_a_long_release_name_still_gives_valid_names(cluster):
    assert validate(cluster, render(VALUE_SETS["training"], release="2.farm" + "x" * 47))


def test_validation_catches_a_misspelt_field_and_an_unsafe_pod(cluster):
    server = find(render(), "Deployment", "server")
    with pytest.raises(ProgramFailed, match="unknown field"):
        validate(cluster, [server | {"spec": server["spec"] | {"replica": 1}}])
    del pod_of(server)["spec"]["securityContext"]
    with pytest.raises(ProgramFailed, match="restricted"):
        validate(cluster, [server])


@pytest.mark.parametrize("helm", ["helm", "helm3"])
def test_install_upgrade_roll_back_and_uninstall(cluster, helm):
    namespace = cluster.restricted_namespace(helm)

    def release(verb, *arguments):
        return cluster.run(helm, verb, "farm", *arguments, "--namespace", namespace)

    def objects(kind, component):
        return cluster.get(namespace, kind, f"--selector={COMPONENT}={component}")

    def token():
        return base64.b64decode(objects("secrets", "server")[0]["data"]["token"])

    def server_image():
        return pod_of(objects("deployments", "server")[0])["spec"]["containers"][0]["image"]

    training = "--set=training.enabled=true"
    assert "cropsteer act" in release(
        "install", CHART, training, "--set=evaluator.schedule=@every 1s"
    )
    first_token = token()
    assert len(first_token) == 40
    # A pod exists only if admission, which enforces "restricted" here, let it through.
    for component in ("server", "evaluator", "pushgateway", "console", "training"):
        wait_until(lambda component=component: objects("pods", component))

    release(
        "upgrade", CHART, training, "--set=image.tag=next", "--set=server.autoscaling.enabled=true"
    )
    assert (server_image(), token()) == ("cropsteer-server:next", first_token)
    # The first run never ends here, and none has started beside it.
    assert len(objects("jobs", "evaluator")) == 1

    rotation = json.dumps({"stringData": {"token": "the-token-after-rotation"}})
    cluster.run(
        "kubectl", "patch", "secret", "farm-cropsteer-token", "-n", namespace, "-p", rotation
    )
    release("rollback", "1")
    assert (server_image(), token()) == ("cropsteer-server:0.1.0", b"the-token-after-rotation")

    [claim] = objects("persistentvolumeclaims", "registry")
    release("uninstall")
    assert not cluster.get(namespace, "deployments,cronjobs,services,networkpolicies")
    release("install", CHART)
    [kept] = objects("persistentvolumeclaims", "registry")
    assert kept["metadata"]["uid"] == claim["metadata"]["uid"]
    assert "deletionTimestamp" not in kept["metadata"]


@pytest.fixture(scope="module")
def nodes(cluster):
    room = {"cpu": "64", "memory": "256Gi", "pods": "100"}
    for name in ("a", "b", "c"):
        metadata = {"name": name, "labels": {"kubernetes.io/hostname": name}}
        node = {"metadata": metadata, "status": {"capacity": room, "allocatable": room}}
        cluster.send("create", [{"apiVersion": "v1", "kind": "Node", **node}])


@pytest.mark.usefixtures("nodes")
@pytest.mark.parametrize(("mode", "node_count"), [("ReadWriteOnce", 1), ("ReadWriteMany", 3)])
def test_pods_share_a_node_only_where_the_volume_demands_it(cluster, mode, node_count):
    namespace = cluster.restricted_namespace(mode.lower())
    volume = {
        "accessModes": [mode],
        "capacity": {"storage": "5Gi"},
        "claimRef": {"namespace": namespace, "name": "farm-cropsteer-registry"},
        "csi": {"driver": "disk.example", "volumeHandle": namespace},
    }
    header = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": namespace}}
    cluster.send("create", [header | {"spec": volume}])
    values = f"registry.volume.accessMode={mode},server.replicas=3,evaluator.schedule=@every 1s"
    cluster.run("helm", "install", "farm", CHART, "--namespace", namespace, "--set", values)

    def placed():
        users = cluster.get(
            namespace, "pods", f"--selector={COMPONENT} in (server,evaluator,console)"
        )
        names = [pod["spec"].get("nodeName") for pod in users]
        return len(names) == 5 and all(names) and names

    assert len(set(wait_until(placed, timeout=120))) == node_count
