"""Requests, and the load that h2load makes of them from another core."""

import re
import subprocess
import tempfile
import time
from typing import NamedTuple
from urllib.request import urlopen

import grpc
import numpy as np
import psutil
from google.protobuf.message import Message
from prometheus_client.parser import text_string_to_metric_families
from tritonclient.grpc import InferResult, service_pb2

from benchmarks.serving.servers import LOAD_CORE, MODEL, Server
from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import SERVICE
from cropsteer.variables import OBSERVATIONS, Float32

# The series in which each server counts the calls that it answered, with the labels that mean so.
_SUCCESSES = {
    "cropsteer_server_calls_total": {"status": "OK"},
    "model_infer_request_success_total": {},
    "nv_inference_request_success_total": {},
}


class Request(NamedTuple):
    path: str
    message: Message


def observations(count: int) -> Float32:
    """Scaled. As on real farms, many rows have a value that needs clipping: here, dry soil."""
    scaled = np.random.default_rng(count).uniform(-1, 1, (count, len(OBSERVATIONS)))
    scaled[1::2, OBSERVATIONS.index("SM")] = -1.5
    return scaled.astype(np.float32)


def physical(scaled: Float32):
    return OBSERVATIONS.low + (scaled.astype(np.float64) + 1) * OBSERVATIONS.half_range


def open_inference(scaled: Float32) -> Request:
    message = service_pb2.ModelInferRequest(model_name=MODEL, raw_input_contents=[scaled.tobytes()])
    message.inputs.add(name="observation", datatype="FP32", shape=scaled.shape)
    return Request("/inference.GRPCInferenceService/ModelInfer", message)


def own_api(scaled: Float32) -> Request:
    """In physical units: by name for one field, and packed for more."""
    if len(scaled) > 1:
        packed = api.PackedFields(observations=physical(scaled).tobytes())
        return Request(f"/{SERVICE}/ActBatch", api.ActBatchRequest(policy=MODEL, packed=packed))
    named = dict(zip(map(str.lower, OBSERVATIONS.names), physical(scaled)[0], strict=True))
    return Request(f"/{SERVICE}/Act", api.ActRequest(policy=MODEL, observation=named))


def actions(server: Server, request: Request) -> Float32:
    with grpc.insecure_channel(server.address) as channel:
        reply = channel.unary_unary(request.path)(request.message.SerializeToString())
    if request.path.endswith("/Act"):
        return np.array([api.ActResponse.FromString(reply).scaled_actions], np.float32)
    if request.path.endswith("/ActBatch"):
        content = api.ActBatchResponse.FromString(reply).packed.scaled_actions
        return np.frombuffer(content, "<f4").reshape(-1, 13)
    return InferResult(service_pb2.ModelInferResponse.FromString(reply)).as_numpy("action")


def calls_a_second(server: Server, request: Request, in_flight: int, calls: int) -> float:
    content, before = request.message.SerializeToString(), _successes(server)
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"\0" + len(content).to_bytes(4) + content)
        file.flush()
        load = ["taskset", "-c", str(LOAD_CORE), "h2load", f"-n{calls}", f"-m{in_flight}"]
        load += ["-d", file.name, "-H", "content-type: application/grpc", "-H", "te: trailers"]
        report = subprocess.check_output(
            [*load, f"http://{server.address}{request.path}"], text=True
        )
    time.sleep(0.02)  # Triton counts a call after answering it.
    # h2load does not look at a call's gRPC status.
    if (answered := _successes(server) - before) != calls:
        raise RuntimeError(f"the server answered {answered:g} of {calls} calls:\n{report}")
    return float(re.search(r"finished in \S+ ([\d.]+) req/s", report)[1])


def megabytes(server: Server) -> float:
    process = psutil.Process(server.pid)
    return sum(it.memory_info().rss for it in (process, *process.children(recursive=True))) / 1e6


def _successes(server: Server) -> float:
    with urlopen(server.metrics_url) as page:
        families = list(text_string_to_metric_families(page.read().decode()))
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name in _SUCCESSES and _SUCCESSES[sample.name].items() <= sample.labels.items()
    )
