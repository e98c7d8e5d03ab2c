"""A real Pushgateway, Prometheus and cropsteer, each in its own process on loopback."""

import json
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from tests.support import free_port, program, wait_until


def get(url):
    try:
        with urlopen(url, timeout=30) as reply:
            return reply.read().decode()
    except ConnectionError:
        return ""
    except OSError as error:
        if getattr(error, "code", 503) != 503:
            raise
        return ""


@contextmanager
def running(command, ready_url):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            wait_until(lambda: process.poll() is not None or get(ready_url))
            assert process.poll() is None
            yield process
        finally:
            process.kill()


@contextmanager
def pushgateway(port=None):
    address = f"127.0.0.1:{port or free_port()}"
    command = [program("prometheus-pushgateway"), f"--web.listen-address={address}"]
    with running([*command, "--persistence.file="], f"http://{address}/-/ready"):
        yield f"http://{address}"


@contextmanager
def prometheus(folder, *targets):
    """Gives a function that runs a query, and returns its (labels, value) pairs."""
    address, configuration = f"127.0.0.1:{free_port()}", folder / "prometheus.yaml"
    scrape = {
        "job_name": "test",
        "scrape_interval": "1s",
        "honor_labels": True,
        "static_configs": [{"targets": [url.removeprefix("http://") for url in targets]}],
    }
    configuration.write_text(json.dumps({"scrape_configs": [scrape]}))

    def query(expression):
        reply = get(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        rows = json.loads(reply)["data"]["result"]
        return [(row["metric"], float(row["value"][1])) for row in rows]

    command = [
        program("prometheus"),
        f"--config.file={configuration}",
        f"--storage.tsdb.path={folder / 'tsdb'}",
        f"--web.listen-address={address}",
    ]
    with running(command, f"http://{address}/-/ready"):
        yield query


def samples(url, name):
    """The values of a metric on a /metrics page, by policy@version where it has them."""
    return {
        "@".join(filter(None, map(sample.labels.get, ("policy", "version")))): sample.value
        for family in text_string_to_metric_families(get(f"{url}/metrics"))
        for sample in family.samples
        if sample.name == f"cropsteer_{name}"
    }
