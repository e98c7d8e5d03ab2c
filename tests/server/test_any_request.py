"""Whatever arrives gets the right answer or a clear status."""

import grpc
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from tritonclient.grpc import InferResult, service_pb2

from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import SERVICE
from cropsteer.variables import DOSES, OBSERVATIONS
from cropsteer_server.advice.bounds import POSSIBLE_OBSERVATIONS as POSSIBLE
from tests.server.harness import OBSERVATION, VECTOR, expected, scale

INFERENCE = "inference.GRPCInferenceService"
CLEAR = {"INVALID_ARGUMENT", "NOT_FOUND", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION"}
METHODS = [
    *((name, SERVICE) for name in ("Act", "ActBatch", "ListPolicies", "DescribePolicy")),
    *((name, INFERENCE) for name in ("ModelInfer", "ModelReady", "ModelMetadata", "ServerLive")),
    ("Check", "grpc.health.v1.Health"),
]

known = st.sampled_from(["", "linear", "capped", "fragile", "thrifty", "trial", "trial@3"])
policies = st.one_of(known, known, known, st.text(), st.just("\N{EAR OF RICE}" * 5000))
numbers = st.floats() | st.floats(-2, 2) | st.floats(0, 40_000)


@st.composite
def rows(draw):
    """A usual field with up to two values changed to anything."""
    changes = draw(st.dictionaries(st.integers(0, 10), numbers, max_size=2))
    return [changes.get(column, value) for column, value in enumerate(VECTOR.tolist())]


observations = rows().map(
    lambda row: dict(zip(map(str.lower, OBSERVATIONS.names), row, strict=True))
)
doses = st.fixed_dictionaries(
    {name.lower(): numbers | st.just(0) | st.none() for name in DOSES.names}
)
samplings = st.none() | st.fixed_dictionaries({}, optional={"seed": st.integers(0, 2**64 - 1)})


def outcome(server, name, request, service=SERVICE):
    try:
        return server.method(name, service)(request, timeout=60)
    except grpc.RpcError as error:
        status, details = error.code().name, error.details()
    assert status in CLEAR, details
    assert details
    return None


def assert_usable(scaled):
    assert len(scaled) == 13
    assert (np.abs(scaled) <= 1).all()


@settings(max_examples=150)
@given(st.lists(rows(), min_size=1, max_size=6))
def test_exactly_the_possible_rows_get_the_right_answer(server, fields):
    table = np.array(fields)
    possible = ((table >= POSSIBLE.low) & (table <= POSSIBLE.high)).all(axis=1)
    advice = server.client.act_batch(table)
    assert list(advice.errors) == np.flatnonzero(~possible).tolist()
    assert_allclose(advice.scaled[possible], expected(table[possible]), atol=1e-6)
    beyond = (table < OBSERVATIONS.low) | (table > OBSERVATIONS.high)
    assert (advice.clipped == beyond & possible[:, None]).all()
    named = dict(zip(map(str.lower, OBSERVATIONS.names), fields[0], strict=True))
    if (alone := outcome(server, "Act", api.ActRequest(observation=named))) is not None:
        assert_allclose(alone.scaled_actions, expected(table[0]), atol=1e-6)
    assert (alone is not None) == possible[0]


@settings(max_examples=200)
@given(
    st.builds(
        api.ActRequest,
        policy=policies,
        field_id=st.text(),
        observation=observations | st.none(),
        applied=doses | st.none(),
        sampling=samplings,
    ),
    st.none() | st.lists(st.floats(-1, 1) | st.floats(width=32), min_size=10, max_size=12),
)
def test_any_act(server, request_, scaled):
    if scaled and not request_.HasField("observation"):
        request_.scaled_observation.extend(scaled)
    if reply := outcome(server, "Act", request_):
        assert_usable(reply.scaled_actions)


@settings(max_examples=150)
@given(
    policies,
    st.lists(
        st.builds(api.Field, field_id=st.text(), observation=observations, applied=doses),
        max_size=5,
    ),
    samplings,
)
def test_any_named_batch(server, policy, fields, sampling):
    request = api.ActBatchRequest(policy=policy, fields=fields, sampling=sampling)
    if reply := outcome(server, "ActBatch", request):
        bad = {error.index for error in reply.errors}
        assert len(reply.fields) == len(fields)
        for row in set(range(len(fields))) - bad:
            assert_usable(reply.fields[row].scaled_actions)


@settings(max_examples=150)
@given(known, st.integers(1, 3), st.booleans(), st.data())
def test_any_packed_bytes(server, policy, count, scaled, data):
    def content(row_bytes):
        size = count * row_bytes
        return data.draw(st.binary(min_size=size, max_size=size) | st.binary())

    packed = api.PackedFields(applied=content(32), field_ids=map(str, range(count)))
    setattr(
        packed, "scaled_observations" if scaled else "observations", content(88 // (1 + scaled))
    )
    if reply := outcome(server, "ActBatch", api.ActBatchRequest(policy=policy, packed=packed)):
        assert np.isfinite(np.frombuffer(reply.packed.actions, "<f8")).sum() == 13 * count
    assert not [line for line in server.log.splitlines() if "Warning" in line]


@settings(max_examples=250)
@given(policies, st.booleans(), st.data())
def test_any_inference(server, policy, raw, data):
    def usually(value, otherwise):
        return data.draw(otherwise) if data.draw(st.integers(0, 11)) == 11 else value

    request = service_pb2.ModelInferRequest(model_name=policy, model_version=usually("", st.text()))
    for name, width in ("observation", 11), ("noise", 13), ("applied", 4):
        values = np.full(usually(2 * width, st.integers(0, 30)), 0.25, np.float32)
        values[-1:] = usually(0.25, st.floats(width=32))
        tensor = request.inputs.add(
            name=usually(name, st.text()),
            datatype=usually("FP32", st.sampled_from(["FP64", "BYTES", "BOOL", ""])),
            shape=usually(
                (2, width), st.lists(st.just(width) | st.integers(-(2**63), 2**63 - 1), max_size=3)
            ),
        )
        if usually(raw, st.booleans()):
            request.raw_input_contents.append(values.tobytes())
        else:
            tensor.contents.fp32_contents.extend(values)
    if output := usually("", st.text()):
        request.outputs.add(name=output)
    if content := outcome(server, "ModelInfer", request, INFERENCE):
        reply = service_pb2.ModelInferResponse.FromString(content)
        for action in InferResult(reply).as_numpy("action") if raw else ():
            assert_usable(action)


@settings(max_examples=300)
@given(st.sampled_from(METHODS), st.integers(0, 160), st.binary(max_size=6))
def test_any_bytes(server, method, place, junk):
    good = api.ActRequest(
        policy="linear", observation=OBSERVATION, scaled_observation=scale(VECTOR)
    )
    content = good.SerializeToString()
    outcome(server, method[0], content[:place] + junk + content[place + len(junk) :], method[1])
    assert server.process.poll() is None
