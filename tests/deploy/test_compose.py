"""compose.yaml's services, run as processes."""

import json
import re
import shutil
from urllib.parse import quote

from tests.deploy.chart import run
from tests.support import ROOT, program, wait_until


def test_scores_and_server_metrics_reach_prometheus(node):
    config = run("docker-compose", "--profile=train", "config", "--format=json", cwd=ROOT)
    services = json.loads(config)["services"]
    built = {service["build"]["target"] for service in services.values() if "build" in service}
    assert built <= set(re.findall(r"FROM runtime AS (\w+)", (ROOT / "Dockerfile").read_text()))
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}

    for volume in services["prometheus"]["volumes"]:
        shutil.copy(volume["source"], node.folder / volume["target"].rpartition("/")[2])
    settings = node.folder / "prometheus.yml"
    settings.write_text(node.local(settings.read_text()).replace("15s", "1s"))
    gateway = [
        program("prometheus-pushgateway"),
        "--persistence.file=",
        "--web.listen-address=:9091",
    ]
    node.start_command("pushgateway", gateway, {}, {})
    flags = [f"--config.file={settings}", "--storage.tsdb.path=data", "--web.listen-address=:9090"]
    node.start_command("prometheus", [program("prometheus"), *flags], {}, {})
    wait_until(lambda: node.get(9091, "/-/ready"))
    ports = {
        "server": {"PORT": "50051", "METRICS_PORT": "9464"},
        "evaluator": {"METRICS_PORT": "0"},
    }
    for name, variables in ports.items():
        env = {f"CROPSTEER_{key}": value for key, value in variables.items()}
        [volume] = services[name]["volumes"]
        mounts = {volume["target"]: node.claim(volume["source"])}
        node.start_command(name, ["cropsteer", *services[name]["command"]], env, mounts)

    for query in (
        'cropsteer_evaluation_profit_mean{job="cropsteer"}',
        "cropsteer_server_registry_up",
    ):
        path = f"/api/v1/query?query={quote(query)}"
        wait_until(lambda path=path: '"value"' in (node.get(9090, path) or ""), timeout=180)
