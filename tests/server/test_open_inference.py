import numpy as np
import pytest
from numpy.testing import assert_allclose
from tritonclient.grpc import InferenceServerClient, InferRequestedOutput, service_pb2
from tritonclient.grpc.service_pb2_grpc import GRPCInferenceServiceStub

from tests.server.harness import FIELD, VECTOR, expected, fleet, infer, refused, scale


@pytest.fixture
def triton(server):
    with InferenceServerClient(server.address) as client:
        yield client


def test_health_and_metadata(triton):
    assert triton.is_server_live()
    assert triton.is_server_ready()
    assert triton.get_server_metadata().name == "cropsteer"
    assert triton.is_model_ready("trial")
    assert triton.is_model_ready("trial", "3")
    assert not triton.is_model_ready("trial", "4")
    assert not triton.is_model_ready("unpromoted")
    with refused("NOT_FOUND"):
        triton.get_model_metadata("barley")

    def tensors(listed):
        return {it.name: (it.datatype, list(it.shape)) for it in listed}

    trial, capped = triton.get_model_metadata("trial"), triton.get_model_metadata("capped")
    assert trial.versions == ["1", "2", "3"]
    assert tensors(trial.inputs) == {"observation": ("FP32", [-1, 11]), "noise": ("FP32", [-1, 13])}
    assert tensors(trial.outputs) == {"action": ("FP32", [-1, 13])}
    assert tensors(capped.inputs)["applied"] == ("FP32", [-1, 4])
    assert list(tensors(capped.outputs)) == [
        "action",
        "physical_action",
        "controlled",
        "budget_left",
    ]


@pytest.mark.parametrize("datatype", ["FP32", "FP64"])
def test_raw_tensors_with_and_without_noise(triton, datatype):
    rows, noise = fleet(1500), np.random.default_rng(1).normal(size=(1500, 13))
    options = {"request_id": "42", "outputs": [InferRequestedOutput("action")]}
    reply = infer(triton, "linear", datatype, options, observation=scale(rows))
    assert_allclose(reply.as_numpy("action"), expected(rows), atol=1e-6)
    header = reply.get_response()
    assert (header.id, header.model_name, header.model_version) == ("42", "linear", "1")
    noisy = infer(triton, "linear", datatype, noise=noise, observation=scale(rows))
    assert_allclose(noisy.as_numpy("action"), expected(rows, noise), atol=1e-6)


def test_typed_tensors_get_typed_tensors(server):
    rows, request = fleet(3), service_pb2.ModelInferRequest(model_name="linear")
    contents = {"fp32_contents": scale(rows).ravel()}
    request.inputs.add(name="observation", datatype="FP32", shape=(3, 11), contents=contents)
    (action,) = GRPCInferenceServiceStub(server.channel).ModelInfer(request).outputs
    assert (action.name, action.datatype, action.shape) == ("action", "FP32", [3, 13])
    assert_allclose(action.contents.fp32_contents, expected(rows).ravel(), atol=1e-6)


def test_versions_and_the_canary(server, triton):
    def answering(**options):
        reply = infer(triton, "trial", options=options, observation=scale([VECTOR]))
        return int(reply.get_response().model_version)

    assert [answering(), answering(model_version="3"), answering(model_version="canary")] == [
        1,
        3,
        2,
    ]
    ids = list("abcdefghijklmnop")
    ours = [server.client.act(FIELD, policy="trial", field_id=it).version for it in ids]
    assert [answering(parameters={"field_id": it}) for it in ids] == ours
    assert set(ours) == {1, 2}


def test_clipping_is_flagged_and_an_impossible_row_is_named(triton):
    rows = fleet(4)
    rows[2, 9] = 0.1
    reply = infer(triton, "linear", observation=scale(rows))
    assert reply.get_response().parameters["clipped"].string_param == "SM"
    assert_allclose(reply.as_numpy("action"), expected(rows), atol=1e-6)
    rows[3, 9] = 35
    with refused("INVALID_ARGUMENT", "row 3: SM", "35 cm3/cm3"):
        infer(triton, "linear", observation=scale(rows))


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"noise": np.zeros((1, 13))}, "`observation` is missing"),
        ({"observations": np.zeros((1, 11))}, "the inputs are observation"),
        ({"observation": np.zeros((11, 1))}, "[N, 11]"),
        ({"observation": np.zeros((0, 11))}, "no field"),
        ({"observation": np.zeros((2, 11)), "noise": np.zeros((1, 13))}, "number of rows"),
        ({"observation": np.zeros((1, 11)), "noise": np.full((1, 13), np.nan)}, "`noise`"),
    ],
)
def test_wrong_tensors(triton, tensors, cause):
    with refused("INVALID_ARGUMENT", cause):
        infer(triton, "linear", **tensors)
