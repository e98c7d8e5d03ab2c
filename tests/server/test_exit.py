"""The process ends with the right status, whatever its background threads are doing."""

import os
from pathlib import Path

import grpc
import numpy as np
import pytest
from onnx import helper, load_from_string, numpy_helper

from cropsteer.v1 import policy_service_pb2 as api
from tests.server.harness import OBSERVATION, crown, imported, numbered, promote, serving
from tests.support import cropsteer, linear_graph


@pytest.fixture
def busy(registry):
    """Options that keep a thread in ONNX Runtime: it loads a slow, bad champion again and again."""
    model = load_from_string(linear_graph(np.nan))
    graph, links = model.graph, [f"link-{number}" for number in range(300)]
    graph.node[-1].output[0] = links[0]
    graph.initializer.append(numpy_helper.from_array(np.eye(13, dtype=np.float32), "same"))
    for source, target in zip(links, [*links[1:], "action"], strict=True):
        graph.node.append(helper.make_node("MatMul", [source, "same"], [target]))
    promote(registry, "farm", numbered(1))
    crown(registry, "farm", registry.publish("farm", imported(model.SerializeToString())))
    return ["--registry", registry.location, "--poll-seconds", 0.001]


@pytest.mark.parametrize("attempt", range(3))
def test_sigterm_in_the_middle_of_a_load(busy, attempt):
    with serving(*busy) as server:
        server.process.terminate()
        assert server.process.wait(60) == 0, server.log


def test_a_failed_start_in_the_middle_of_a_load(busy, server):
    ports = ["--port", 0, "--metrics-port", server.metrics_port]
    result = cropsteer("serve", *busy, *ports, check=False, timeout=60)
    assert result.returncode == 1
    assert "--metrics-port" in result.stderr.splitlines()[-1]


def test_sigterm_while_the_registry_hangs(registry):
    promote(registry, "farm", numbered(1))
    registry.publish("farm", bundle := numbered(2))
    (graph,) = Path(registry.location).glob(f"files/{bundle.manifest.graph_sha256}*")
    graph.unlink()
    os.mkfifo(graph)  # Opening it blocks for ever, like a file on a lost network volume.
    with serving("--registry", registry.location) as server:
        request = api.ActRequest(policy="farm@2", observation=OBSERVATION)
        with pytest.raises(grpc.RpcError):
            server.method("Act")(request, timeout=1)
        server.process.terminate()
        assert server.process.wait(30) == 0
