import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cropsteer.client import Client
from cropsteer.errors import UserError
from cropsteer.v1.packing import SERVICE
from cropsteer.variables import OBSERVATIONS
from tests.server.harness import FIELD, VECTOR, expected, fleet, refused, scale


@contextmanager
def proxy(server, before):
    """Passes calls on to the server, after `before(context)`."""

    def forward(name):
        def handle(request, context):
            before(context)
            return server.method(name)(request).SerializeToString()

        return grpc.unary_unary_rpc_method_handler(handle)

    handlers = {name: forward(name) for name in ("Act", "ActBatch")}
    front = grpc.server(
        ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler(SERVICE, handlers)]
    )
    port = front.add_insecure_port("127.0.0.1:0")
    front.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        front.stop(None)


def test_one_field_by_name_in_order_or_scaled(server):
    backwards = {name.lower(): FIELD[name] for name in reversed(FIELD)}
    for advice in (
        server.client.act(backwards),
        server.client.act(pd.Series(backwards)),
        server.client.act(VECTOR),
        server.client.act(scale(VECTOR), scaled=True),
    ):
        assert_allclose(advice.scaled, expected(VECTOR), atol=1e-6)
        assert (advice.policy, advice.version, len(advice.actions)) == ("linear", 1, 13)


def test_a_fleet_past_the_limit_of_a_call(server):
    rows = fleet(50_001)
    rows[[3, 10_000, 50_000], 9] = 35
    rows[25_000, 1] = 11
    advice = server.client.act_batch(rows, field_ids=[f"field-{row}" for row in range(len(rows))])
    good = advice.versions == 1
    assert list(advice.errors) == np.flatnonzero(~good).tolist() == [3, 10_000, 50_000]
    assert_allclose(advice.scaled[good], expected(rows[good]), atol=1e-6)
    assert np.isnan(advice.scaled[~good]).all()
    assert np.isnan(advice.actions[~good]).all()
    assert np.argwhere(advice.clipped).tolist() == [[25_000, 1]]


def test_each_part_of_a_sampled_fleet_has_its_own_noise(server):
    first, again = (server.client.act_batch([VECTOR] * 10_001, seed=5).scaled for _ in range(2))
    assert_array_equal(first, again)
    assert not np.allclose(first[0], first[10_000])


def test_a_data_frame_is_read_by_its_column_names(server):
    frame = pd.DataFrame(rows := fleet(11), columns=OBSERVATIONS.names).iloc[:, ::-1]
    advice = server.client.act_batch(frame.assign(farm="north"))
    assert_allclose(advice.scaled, expected(rows), atol=1e-6)
    assert (
        "SM (soil moisture) is missing"
        in server.client.act_batch(frame.drop(columns="SM")).errors[0]
    )


def test_an_empty_fleet(server):
    assert server.client.act_batch([]).actions.shape == (0, 13)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"observations": VECTOR}, r"\[N, 11\], not \[11\]"),
        ({"observations": [["dry"] * 11]}, "should be numbers"),
        ({"observations": [VECTOR], "field_ids": ["a", "b"]}, "field_ids covers 2"),
        ({"observations": [VECTOR], "seed": -1}, "seed"),
    ],
)
def test_misshapen_arguments(server, question, cause):
    with pytest.raises(UserError, match=cause):
        server.client.act_batch(**question)


@pytest.mark.parametrize("status", ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"])
def test_passing_trouble_is_retried_even_for_a_large_request(server, status):
    failures = [grpc.StatusCode[status]] * 2
    with (
        proxy(server, lambda context: failures and context.abort(failures.pop(), "")) as address,
        Client(address) as client,
    ):
        assert not client.act_batch(fleet(10_000)).errors
    assert not failures


def test_a_refusal_is_not_retried_and_a_call_has_a_deadline(server):
    deadlines = []

    def refuse(context):
        deadlines.append(context.time_remaining())
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "no")

    with proxy(server, refuse) as address, Client(address) as client, refused("INVALID_ARGUMENT"):
        client.act(FIELD)
    (deadline,) = deadlines
    assert deadline < 31


def test_the_client_is_light_and_imports_beside_tritonclient():
    script = (
        "import sys, tritonclient.grpc, cropsteer.client, cropsteer.cli.act; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "pcse", "numba", "onnxruntime", "cropsteer_server"} & set(loaded)
