"""A policy with seasonal caps, through each way of calling."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.grpc import InferenceServerClient

from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.variables import ACTIONS, DOSES
from tests.server.harness import (
    FIELD,
    NOTHING_YET,
    OBSERVATION,
    VECTOR,
    fleet,
    infer,
    refused,
    scale,
)
from tests.support import builtin_scenario

CONTROLS = [builtin_scenario("field").actions[name] for name in DOSES.names]
SMALLEST, LARGEST, CAPS = np.array([(it.min, it.max, it.season_cap) for it in CONTROLS]).T
WEATHER = list(ACTIONS.names[:9])


@pytest.fixture(scope="module")
def ways(server):
    """Each gives the doses, the scaled actions and the budget left."""

    def single(policy, observation, applied, seed):
        advice = server.client.act(observation, policy=policy, applied=applied, seed=seed)
        return list(advice.actions.values()), advice.scaled, list(advice.budget_left.values())

    def packed(policy, observation, applied, seed):
        advice = server.client.act_batch([observation], policy=policy, applied=[applied], seed=seed)
        return advice.actions[0, 9:], advice.scaled[0], advice.budget_left[0]

    def open_inference(policy, observation, applied, seed):
        noise = np.random.default_rng(seed).normal(size=(1, 13))
        tensors = {"observation": scale([observation]), "applied": applied[None], "noise": noise}
        reply = infer(triton, policy, **tensors)
        physical, scaled, left = map(reply.as_numpy, ("physical_action", "action", "budget_left"))
        return physical[0, 9:], scaled[0], left[0]

    with InferenceServerClient(server.address) as triton:
        yield single, packed, open_inference


@settings(max_examples=80)
@given(
    policy=st.sampled_from(["capped", "greedy"]),
    start=st.tuples(*(st.just(0.0) | st.floats(0, 1.2 * cap) for cap in CAPS)),
    days=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2**32)), min_size=8, max_size=30),
)
def test_no_sequence_of_calls_passes_a_cap(ways, policy, start, days):
    applied = np.array(start)
    for way, seed in days:
        doses, scaled, left = map(np.array, ways[way](policy, fleet(1, seed)[0], applied, seed))
        applied = applied + doses
        assert (applied <= np.maximum(CAPS, start) + 1e-8).all()
        assert ((doses == 0) | ((doses >= SMALLEST) & (doses <= LARGEST))).all()
        assert left == pytest.approx(np.maximum(CAPS - applied, 0), abs=1e-8)
        assert ACTIONS.unscale(scaled)[9:].round(3).tolist() == doses.tolist()
        assert (scaled[:9] == -1).all()
    if policy == "greedy":  # The limits do not simply withhold everything.
        assert (CAPS - applied < SMALLEST + 1e-3).all()


def test_the_reply_marks_what_the_farm_does_not_control(server):
    applied = api.Doses(irrigate=0, n=190, p=47, k=300)
    reply = server.call("Act", policy="greedy", observation=OBSERVATION, applied=applied)
    assert reply.actions == api.Actions(irrigate=LARGEST[0], n=30, p=0, k=0)
    assert reply.budget_left == api.Doses(irrigate=CAPS[0] - LARGEST[0], n=0, p=3, k=0)
    assert reply.policy.uncontrolled == WEATHER
    assert len(reply.scaled_actions) == 13
    advice = server.client.act_batch([VECTOR], policy="greedy", applied=[[0] * 4])
    assert np.isnan(advice.actions[0]).tolist() == [True] * 9 + [False] * 4
    with InferenceServerClient(server.address) as triton:
        reply = infer(triton, "greedy", observation=scale([VECTOR]), applied=np.zeros((1, 4)))
    assert reply.as_numpy("controlled").tolist() == [[False] * 9 + [True] * 4]


@pytest.mark.parametrize("policy", ["capped", "thrifty"])
def test_a_request_without_the_totals_is_refused(server, policy):
    with refused("INVALID_ARGUMENT", "needs `applied`"):
        server.client.act(FIELD, policy=policy)
    with refused("INVALID_ARGUMENT", "needs `applied`"):
        server.client.act_batch([VECTOR], policy=policy)
    with refused("INVALID_ARGUMENT", "applied P", "missing"):
        server.call(
            "Act", policy=policy, observation=OBSERVATION, applied={"irrigate": 0, "n": 0, "k": 0}
        )
    with InferenceServerClient(server.address) as triton, refused("INVALID_ARGUMENT", "`applied`"):
        infer(triton, policy, observation=scale([VECTOR]))


@pytest.mark.parametrize("total", [-1, np.nan, np.inf, 1e300])
def test_impossible_totals_cannot_buy_more_budget(server, total):
    with refused("INVALID_ARGUMENT", "applied N", "kg/ha"):
        server.client.act(FIELD, policy="greedy", applied=NOTHING_YET | {"N": total})


def test_the_graph_gets_the_totals(server):
    advice = server.client.act(FIELD, policy="thrifty", applied=[10, 20, 30, 40])
    assert advice.scaled == pytest.approx([-0.1] * 13)
