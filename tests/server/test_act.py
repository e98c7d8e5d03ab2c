from math import inf, nan

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS
from tests.server.harness import (
    FIELD,
    OBSERVATION,
    SPREAD,
    VECTOR,
    expected,
    fleet,
    refused,
    scale,
)


def named(**changes):
    return api.Observation(**{name.lower(): it for name, it in (FIELD | changes).items()})


@pytest.mark.parametrize(
    ("message", "variables"),
    [(api.Observation, OBSERVATIONS), (api.Actions, ACTIONS), (api.Doses, DOSES)],
)
def test_messages_hold_the_variables_in_order(message, variables):
    assert tuple(field.json_name for field in message.DESCRIPTOR.fields) == variables.names


def test_act_gives_scaled_and_physical_actions_and_the_version(server):
    reply = server.call("Act", policy="linear", observation=OBSERVATION)
    assert_allclose(reply.scaled_actions, expected(VECTOR), atol=1e-6)
    assert reply.actions.irrigate == pytest.approx(25 * (expected(VECTOR)[9] + 1), abs=1e-4)
    assert reply.actions.tmin == pytest.approx(5 + 55 * expected(VECTOR)[1], abs=1e-4)
    assert reply.policy == api.PolicyVersion(name="linear", version=1)
    assert not reply.clipped
    assert not reply.HasField("budget_left")


def test_a_scaled_observation_gives_the_same_actions(server):
    by_name = server.call("Act", observation=OBSERVATION)
    assert server.call("Act", scaled_observation=scale(VECTOR)) == by_name


@pytest.mark.parametrize("name", OBSERVATIONS.names)
@pytest.mark.parametrize("value", [None, nan, inf, -inf, -5])
def test_a_missing_or_impossible_value_is_named(server, name, value):
    with refused("INVALID_ARGUMENT", f"{name} (", OBSERVATIONS[name].unit.strip("-")):
        server.call("Act", observation=named(**{name: value}))


def test_soil_moisture_in_percent_is_refused_with_its_unit(server):
    with refused("INVALID_ARGUMENT", "SM (soil moisture) is 35, but can only be 0 to 1 cm3/cm3"):
        server.call("Act", observation=named(SM=35))


def test_physical_values_sent_as_scaled_are_refused(server):
    with refused("INVALID_ARGUMENT", "TAGP", "3000 scaled"):
        server.call("Act", scaled_observation=VECTOR)


def test_an_unusual_value_is_clipped_and_flagged(server):
    unusual = FIELD | {"TWSO": 14_000, "SM": 0.1}
    at_the_edge = server.call("Act", observation=named(TWSO=11_000, SM=0.3))
    assert not at_the_edge.clipped
    for question in (
        {"observation": named(**unusual)},
        {"scaled_observation": scale(list(unusual.values()))},
    ):
        reply = server.call("Act", **question)
        assert reply.clipped == ["TWSO", "SM"]
        assert reply.scaled_actions == at_the_edge.scaled_actions


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({}, "give one of"),
        ({"observation": OBSERVATION, "scaled_observation": [0] * 11}, "give one of"),
        ({"scaled_observation": [0] * 10}, "has 10 values"),
    ],
)
def test_the_observation_comes_once_and_whole(server, question, cause):
    with refused("INVALID_ARGUMENT", cause):
        server.call("Act", **question)


def test_sampling_is_asked_for_and_repeats_by_seed(server):
    def draw(**sampling):
        return server.call("Act", observation=OBSERVATION, sampling=sampling).scaled_actions

    assert draw(seed=0) == draw(seed=0) != draw(seed=1)
    assert draw() != draw()
    draws = server.client.act_batch(np.tile(VECTOR, (5000, 1)), seed=0).scaled
    assert_allclose(draws[0], draw(seed=0), atol=1e-6)
    assert np.median(draws.std(axis=0)) == pytest.approx(SPREAD, rel=0.05)


def test_an_action_that_is_not_finite_is_never_returned(server):
    with refused("FAILED_PRECONDITION", "fragile@1", "not a finite number"):
        server.call("Act", policy="fragile", observation=named(DVS=1.5))
    rows = [VECTOR, [1.5, *VECTOR[1:]], VECTOR]
    packed = {"observations": np.array(rows).tobytes()}
    reply = server.call("ActBatch", policy="fragile", packed=packed)
    assert [(error.index, error.code) for error in reply.errors] == [(1, "FAILED_PRECONDITION")]
    actions = np.frombuffer(reply.packed.scaled_actions, "<f4").reshape(3, 13)
    assert_array_equal(actions, [[0] * 13, [-1] * 13, [0] * 13])


def test_a_bad_row_costs_the_other_named_fields_nothing(server):
    rows = [named(), named(LAI=None), named(DVS=1.2, SM=0.1), named(TWRT=-1)]
    reply = server.call("ActBatch", fields=[{"observation": row} for row in rows])
    assert [(error.index, error.message[:4]) for error in reply.errors] == [
        (1, "LAI "),
        (3, "TWRT"),
    ]
    assert reply.fields[1] == reply.fields[3] == api.ActResponse()
    for row in (0, 2):
        alone = server.call("Act", observation=rows[row])
        assert_allclose(reply.fields[row].scaled_actions, alone.scaled_actions, atol=1e-6)
        assert (reply.fields[row].clipped, reply.fields[row].policy) == (
            alone.clipped,
            alone.policy,
        )


def test_a_packed_batch_of_the_largest_size(server):
    rows = fleet(10_000)
    rows[7, 9], rows[9_999, 1] = 35, 11
    reply = server.call("ActBatch", packed={"observations": rows.tobytes()})
    packed, good = reply.packed, np.arange(10_000) != 7
    scaled = np.frombuffer(packed.scaled_actions, "<f4").reshape(-1, 13)
    physical = np.frombuffer(packed.actions, "<f8").reshape(-1, 13)
    assert_allclose(scaled[good], expected(rows[good]), atol=1e-6)
    assert_array_equal(physical[good], ACTIONS.unscale(scaled[good]))
    assert not physical[7].any()
    assert [error.index for error in reply.errors] == [7]
    assert_array_equal(np.frombuffer(packed.answered_by, np.int8), np.where(good, 0, -1))
    assert np.flatnonzero(np.frombuffer(packed.clipped, np.uint8)).tolist() == [9_999 * 11 + 1]


def test_the_largest_named_batch_fits_a_default_client(server):
    dry = named(SM=0.1, WWLOW=20, TAGP=50, TWLV=1, TWST=1, TWRT=1, RD=5)
    row = api.Field(
        field_id="f" * 64, observation=dry, applied={"irrigate": 1, "n": 1, "p": 1, "k": 1}
    )
    assert len(server.call("ActBatch", policy="greedy", fields=[row] * 10_000).fields) == 10_000


@pytest.mark.parametrize(
    ("question", "code", "cause"),
    [
        ({}, "INVALID_ARGUMENT", "give one of"),
        ({"packed": {}}, "INVALID_ARGUMENT", "give one of"),
        ({"packed": {"observations": bytes(44)}}, "INVALID_ARGUMENT", "float64 takes 88"),
        (
            {"packed": {"observations": bytes(88), "field_ids": ["a", "b"]}},
            "INVALID_ARGUMENT",
            "field_ids",
        ),
        (
            {"packed": {"observations": bytes(88), "applied": bytes(64)}},
            "INVALID_ARGUMENT",
            "applied",
        ),
        ({"packed": {"observations": bytes(88 * 10_001)}}, "RESOURCE_EXHAUSTED", "10,000"),
        ({"fields": [{}] * 10_001}, "RESOURCE_EXHAUSTED", "10,000"),
    ],
)
def test_a_misshapen_batch_is_refused_whole(server, question, code, cause):
    with refused(code, cause):
        server.call("ActBatch", **question)


def test_a_request_that_is_no_protobuf_is_the_callers_fault(server):
    with refused("INVALID_ARGUMENT", "cropsteer.v1.ActRequest"):
        server.method("Act")(b"\xff\xff\xff")
    with refused("UNIMPLEMENTED"):
        server.method("Plough", "cropsteer.v1.Other")(b"")
