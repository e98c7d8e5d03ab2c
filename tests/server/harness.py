"""The real command as a process, and policies whose right answers are known."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import grpc
import numpy as np
import pytest
from onnx import TensorProto, helper, load_from_string, numpy_helper
from prometheus_client.parser import text_string_to_metric_families
from tritonclient.grpc import InferenceServerException, InferInput

from cropsteer.client import CallError, Client
from cropsteer.policy.bundle import Bundle
from cropsteer.registry import Registry, aliases
from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import SERVICE
from cropsteer.variables import OBSERVATIONS
from tests.support import CROPSTEER, builtin_scenario, linear_bundle, linear_graph, wait_until

FIELD = {
    "DVS": 0.5,
    "LAI": 2.0,
    "TAGP": 3000.0,
    "TWSO": 0.0,
    "TWLV": 1500.0,
    "TWST": 1400.0,
    "TWRT": 800.0,
    "TRA": 0.2,
    "RD": 60.0,
    "SM": 0.35,
    "WWLOW": 60.0,
}
VECTOR = np.array(list(FIELD.values()))
OBSERVATION = api.Observation(**{name.lower(): value for name, value in FIELD.items()})
NOTHING_YET = {"IRRIGATE": 0, "N": 0, "P": 0, "K": 0}
WEIGHTS = np.random.default_rng(0).uniform(-0.3, 0.3, (11, 13)).astype(np.float32)
BIAS, SPREAD = 0.1, 0.05
TOKEN = "a-token-for-the-tests-only"


def scale(physical):
    return (
        2 * (np.asarray(physical) - OBSERVATIONS.low) / (OBSERVATIONS.high - OBSERVATIONS.low) - 1
    )


def expected(physical, noise=0.0):
    """What the policy "linear" has to answer."""
    return np.clip(np.clip(scale(physical), -1, 1) @ WEIGHTS + BIAS + SPREAD * noise, -1, 1)


def fleet(count, seed=0):
    return np.random.default_rng(seed).uniform(OBSERVATIONS.low, OBSERVATIONS.high, (count, 11))


def promote(registry, name, bundle, canary_share=None):
    version = registry.publish(name, bundle)
    registry.promote(name, version, canary_share)
    return version


def crown(registry, name, version):
    """Promote with no check, as if the version had been damaged since."""
    registry.change_aliases(name, lambda now: aliases.crown(now, version, ""))


def truncate(registry, bundle):
    (file,) = Path(registry.location).glob(f"files/{bundle.manifest.graph_sha256}*")
    file.write_bytes(bundle.graph[:100])


def numbered(version):
    """A policy whose every action tells which version it is."""
    return linear_bundle(version / 100)


def fragile_bundle():
    """It gives NaN where the scaled DVS is exactly 0.5, and zeros elsewhere."""
    weights = np.zeros((11, 13))
    weights[0] = 1
    model = load_from_string(linear_graph(-0.5, weights))
    model.graph.node[-1].output[0] = "distance"
    model.graph.initializer.append(numpy_helper.from_array(np.float32(0), "zero"))
    model.graph.node.append(helper.make_node("Div", ["zero", "distance"], ["action"]))
    return imported(model.SerializeToString())


def thrifty_bundle():
    """It reads the totals: each scaled action is minus a thousandth of their sum."""
    model = load_from_string(linear_graph(0.0))
    graph = model.graph
    graph.node[-1].output[0] = "base"
    graph.input.append(helper.make_tensor_value_info("applied", TensorProto.FLOAT, ["N", 4]))
    graph.initializer.append(numpy_helper.from_array(np.full((4, 13), -1e-3, np.float32), "rate"))
    graph.node.append(helper.make_node("Gemm", ["applied", "rate", "base"], ["action"]))
    return imported(model.SerializeToString())


def imported(graph):
    return Bundle.create(graph, scenario=builtin_scenario("chamber"), algorithm="imported")


def stocked_registry(folder):
    registry = Registry(str(folder))
    promote(registry, "linear", linear_bundle(BIAS, WEIGHTS, SPREAD))
    # It wishes for any dose from nothing to far too much, as the observation varies.
    promote(registry, "capped", linear_bundle(-0.6, WEIGHTS, 0.3, scenario="field"))
    promote(registry, "greedy", linear_bundle(1.0, scenario="field"))
    promote(registry, "fragile", fragile_bundle())
    promote(registry, "thrifty", thrifty_bundle())
    promote(registry, "trial", numbered(1))
    promote(registry, "trial", numbered(2), canary_share=0.3)
    registry.publish("trial", numbered(3))
    registry.publish("unpromoted", numbered(1))
    return registry


class Server:
    def __init__(self, process, log_file):
        self.process, self._log_file = process, log_file
        started = wait_until(lambda: self.logged("serving") or process.poll() is not None)
        assert process.poll() is None, log_file.read_text()
        self.port, self.metrics_port = started[0]["port"], started[0]["metrics_port"]
        self.address = f"127.0.0.1:{self.port}"
        self.client = Client(self.address)
        #: With none of the client's retries, and a connection of its own.
        self.channel = grpc.insecure_channel(
            self.address, [("grpc.enable_retries", 0), ("grpc.use_local_subchannel_pool", 1)]
        )

    @property
    def log(self):
        return self._log_file.read_text()

    def logged(self, message):
        entries = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [entry for entry in entries if entry["message"] == message]

    def method(self, name, service=SERVICE):
        reply = getattr(api, f"{name}Response") if service == SERVICE else None
        return self.channel.unary_unary(
            f"/{service}/{name}",
            lambda request: request if isinstance(request, bytes) else request.SerializeToString(),
            reply and reply.FromString,
        )

    def call(self, name, **fields):
        return self.method(name)(getattr(api, f"{name}Request")(**fields), timeout=60)

    def get(self, path):
        try:
            with urlopen(f"http://127.0.0.1:{self.metrics_port}{path}", timeout=60) as page:
                return page.status, page.read().decode()
        except HTTPError as error:
            return error.code, ""

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == f"cropsteer_server_{name}" and labels.items() <= sample.labels.items()
        )


@contextmanager
def serving(*options, env=None, ready=True):
    """The server has to end cleanly, with nothing but JSON in its log and no traceback."""
    command = [*CROPSTEER, "serve", "--port", "0", "--metrics-port", "0", *map(str, options)]
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        env = {**os.environ, "CROPSTEER_POLL_SECONDS": "0.02", **(env or {})}
        process = subprocess.Popen(command, stderr=log, env=env)
        try:
            server = Server(process, Path(log.name))
            with server.client, server.channel:
                wait_until(lambda: not ready or server.get("/readyz")[0] == 200)
                yield server
            process.terminate()
            assert process.wait(60) == 0, server.log
            assert all("traceback" not in json.loads(line) for line in server.log.splitlines())
        finally:
            process.kill()
            process.wait()


def infer(triton, model, datatype="FP64", options=None, **tensors):
    kind = {"FP32": np.float32, "FP64": np.float64}[datatype]
    inputs = [
        InferInput(name, list(values.shape), datatype).set_data_from_numpy(values.astype(kind))
        for name, values in tensors.items()
    ]
    return triton.infer(model, inputs, **(options or {}))


@contextmanager
def refused(code, *words):
    with pytest.raises((grpc.RpcError, CallError, InferenceServerException)) as caught:
        yield
    match caught.value:
        case CallError() as error:
            found, message = error.code, error.message
        case InferenceServerException() as error:
            found, message = error.status().removeprefix("StatusCode."), error.message()
        case error:
            found, message = error.code().name, error.details()
    assert found == code, message
    assert all(word in message for word in words), message
