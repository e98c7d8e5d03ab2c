"""Calls that arrive together share a run of the graph, and no caller can tell."""

import json
import signal
import time

import numpy as np
import pytest
from onnx import TensorProto, helper, load_from_string, numpy_helper
from tritonclient.grpc import service_pb2

from cropsteer.v1 import policy_service_pb2 as api
from tests.server.harness import FIELD, VECTOR, WEIGHTS, fleet, imported, promote, scale, serving
from tests.support import linear_bundle, linear_graph

INFERENCE = "inference.GRPCInferenceService"


def outcome(call):
    return (call.code().name, call.details()) if call.exception() else ("OK", call.result())


def together(server, method, requests):
    """The server is frozen while they are sent, so that it finds them waiting."""
    server.call("ListPolicies")
    server.process.send_signal(signal.SIGSTOP)
    try:
        calls = [method.future(request, timeout=60) for request in requests]
        time.sleep(0.2)
    finally:
        server.process.send_signal(signal.SIGCONT)
    return list(map(outcome, calls))


def alone(method, requests):
    return [outcome(method.future(request, timeout=60)) for request in requests]


def observations(count):
    """Every fifth is beyond the range, and every seventh impossible."""
    rows = fleet(count)
    rows[::5, 1], rows[::7, 9] = 20, 35
    rows[::3, 0] = 1.5  # The policy "fragile" gives NaN here.
    return rows


def act(row, **fields):
    named = dict(zip(map(str.lower, FIELD), row, strict=True))
    return api.ActRequest(observation=named, **fields)


@pytest.mark.parametrize(
    "policy", ["linear", "capped", "thrifty", "fragile", "trial", "builtin:field"]
)
def test_each_gets_what_it_would_get_alone(server, policy):
    requests = []
    for number, row in enumerate(observations(100)):
        request = act(row, policy=policy, field_id=str(number))
        if number % 4 == 1:
            request.ClearField("observation")
            request.scaled_observation.extend(scale(row))
        if number % 6:
            request.applied.MergeFrom(api.Doses(irrigate=0, n=2 * number, p=0, k=number - 5))
        if number % 9 < 3:
            request.sampling.seed = number
        requests.append(request)
    replies = together(server, server.method("Act"), requests)
    assert replies == alone(server.method("Act"), requests)
    assert {"OK", "INVALID_ARGUMENT"} <= {status for status, _ in replies}


def test_one_callers_noise_reaches_no_other(server):
    requests = list(map(act, fleet(20)))
    requests[10].sampling.seed = 1
    assert together(server, server.method("Act"), requests) == alone(server.method("Act"), requests)


@pytest.mark.parametrize("policy", ["linear", "capped"])
def test_so_does_each_call_of_open_inference(server, policy):
    requests = []
    for number, row in enumerate(observations(100)):
        request = service_pb2.ModelInferRequest(model_name=policy, id=str(number))
        for name, values in (("observation", scale(row)), ("applied", [0, 2 * number, 0, 0])):
            tensor = request.inputs.add(name=name, datatype="FP64", shape=(1, len(values)))
            tensor.contents.fp64_contents.extend(values)
        requests.append(request)
    infer = server.method("ModelInfer", INFERENCE)
    replies = together(server, infer, requests)
    assert replies == alone(infer, requests)
    assert {status for status, _ in replies} == {"OK", "INVALID_ARGUMENT"}


def test_they_share_runs_and_each_is_counted_and_logged_once(registry, tmp_path):
    promote(registry, "farm", linear_bundle(0, WEIGHTS))
    rows, log = observations(70), tmp_path / "decisions.jsonl"
    requests = [act(row, field_id=str(number)) for number, row in enumerate(rows)]
    with serving("--registry", registry.location, "--decision-log", log) as server:
        together(server, server.method("Act"), requests)
        assert server.metric("batch_size_bucket", le="1.0") == 70
        assert server.metric("fields_total", outcome="answered") == 60
        assert server.metric("fields_total", outcome="refused") == 10
        assert server.metric("observations_clipped_total", variable="LAI") == 12
    entries = list(map(json.loads, log.read_text().splitlines()))
    assert sorted(int(entry["field_id"]) for entry in entries) == [n for n in range(70) if n % 7]
    assert all(it["observation"]["TAGP"] == rows[int(it["field_id"]), 2] for it in entries)
    assert len({entry["time"] for entry in entries}) < 60  # The lines of one run share a time.


def altered(*nodes, **constants):
    """A linear policy whose output, as `base`, goes on through `nodes`."""
    model = load_from_string(linear_graph(0, WEIGHTS))
    model.graph.node[-1].output[0] = "base"
    model.graph.node.extend(nodes)
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    return imported(model.SerializeToString())


def test_a_graph_that_mixes_its_rows_never_mixes_callers(registry):
    promote(registry, "farm", altered(helper.make_node("Softmax", ["base"], ["action"], axis=0)))
    with serving("--registry", registry.location) as server:
        replies = together(server, server.method("Act"), list(map(act, fleet(50))))
    assert all(reply.scaled_actions == [1] * 13 for _, reply in replies)


def test_a_caller_that_breaks_the_graph_fails_alone(registry):
    # An index that is out of range, unless the scaled DVS and LAI are near each other.
    gap = np.zeros((11, 1), np.float32)
    gap[:2, 0] = 1, -1
    breakable = altered(
        helper.make_node("MatMul", ["observation", "gap"], ["distance"]),
        helper.make_node("Cast", ["distance"], ["index"], to=TensorProto.INT64),
        helper.make_node("Gather", ["zero", "index"], ["nothing"]),
        helper.make_node("Add", ["base", "nothing"], ["action"]),
        gap=gap,
        zero=np.zeros(1, np.float32),
    )
    promote(registry, "farm", breakable)
    rows = np.tile(VECTOR, (50, 1))
    rows[20, 0] = 2
    with serving("--registry", registry.location) as server:
        replies = together(server, server.method("Act"), list(map(act, rows)))
    assert [status for status, _ in replies] == ["OK"] * 20 + ["FAILED_PRECONDITION"] + ["OK"] * 29
