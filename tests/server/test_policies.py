"""Which version answers, and what happens as the registry changes."""

from pathlib import Path

import numpy as np
import pytest

from cropsteer.policy.builtin import builtin_names, load_builtin
from cropsteer.policy.runtime import Policy
from cropsteer.variables import ACTIONS, OBSERVATIONS
from cropsteer_server.advice.catalogue import MOST_PINNED
from tests.server.harness import (
    FIELD,
    NOTHING_YET,
    OBSERVATION,
    VECTOR,
    crown,
    imported,
    numbered,
    promote,
    refused,
    serving,
    truncate,
)
from tests.support import cropsteer, linear_bundle, wait_until


def answering(server, policy="", **options):
    advice = server.client.act(FIELD, policy=policy, **options)
    assert advice.scaled[0] == pytest.approx(advice.version / 100)
    return advice.version


@pytest.mark.parametrize(
    ("reference", "version"),
    [("trial", 1), ("trial@champion", 1), ("trial@canary", 2), ("trial@3", 3), ("unpromoted@1", 1)],
)
def test_references(server, reference, version):
    assert answering(server, reference) == version


@pytest.mark.parametrize(
    ("reference", "code", "cause"),
    [
        ("unpromoted", "NOT_FOUND", "no champion"),
        ("linear@canary", "NOT_FOUND", "no canary"),
        ("trial@4", "NOT_FOUND", "trial@4"),
        ("barley", "NOT_FOUND", "this server has capped"),
        ("chamber", "NOT_FOUND", "there is no policy chamber"),
        ("builtin:barley", "NOT_FOUND", "builtin:barley"),
        ("../linear", "INVALID_ARGUMENT", "not a policy name"),
        ("linear@best", "INVALID_ARGUMENT", "after @"),
    ],
)
def test_references_that_lead_nowhere(server, reference, code, cause):
    with refused(code, cause):
        server.client.act(FIELD, policy=reference)


def test_a_canary_takes_its_share_and_each_field_stays_with_one_version(server):
    ids, rows = [f"field-{number}" for number in range(4000)], np.tile(VECTOR, (4000, 1))
    rows[::100, 9] = 35
    advice = server.client.act_batch(rows, policy="trial", field_ids=ids)
    good = advice.versions > 0
    assert list(advice.errors) == list(range(0, 4000, 100))
    assert np.mean(advice.versions[good] == 2) == pytest.approx(0.3, abs=0.03)
    assert advice.scaled[good, 0] == pytest.approx(advice.versions[good] / 100)
    assert [answering(server, "trial", field_id=it) for it in ids[1:50]] == list(
        advice.versions[1:50]
    )
    assert {answering(server, "trial@champion", field_id=it) for it in ids[:50]} == {1}


def test_a_canary_that_needs_totals_costs_the_champions_fields_nothing(registry):
    promote(registry, "farm", numbered(1))
    promote(registry, "farm", linear_bundle(0, scenario="field"), canary_share=0.5)
    with serving("--registry", registry.location) as server:
        advice = server.client.act_batch(
            np.tile(VECTOR, (40, 1)), field_ids=list(map(str, range(40)))
        )
    assert set(advice.versions) == {1, -1}
    assert all("needs `applied`" in error for error in advice.errors.values())


def test_listing(server):
    listing = server.client.policies()
    policies = {policy.name: policy for policy in listing.policies}
    assert listing.default_policy == "linear"
    assert policies["trial"].versions == [1, 2, 3]
    assert policies["trial"].aliases == {"champion": 1, "canary": 2}
    assert policies["trial"].canary_share == 0.3
    assert not policies["unpromoted"].aliases
    assert "builtin:chamber" in policies


def test_describing(server):
    described = server.client.describe("capped")
    assert (described.scenario, described.needs_applied) == ("field", True)
    assert [(it.name, it.unit) for it in described.observations] == [
        (it.name, it.unit) for it in OBSERVATIONS
    ]
    nitrogen = described.actions[ACTIONS.index("N")]
    assert (nitrogen.unit, nitrogen.high, nitrogen.control.season_cap) == ("kg/ha", 100, 220)
    assert not described.actions[0].HasField("control")
    assert not described.HasField("evaluation")


def test_with_no_registry_the_builtin_policies_answer_to_both_names():
    assert "chamber" in builtin_names()
    with serving() as server:
        assert server.client.act(FIELD).policy == "builtin:chamber"
        for name in builtin_names():
            plain, prefixed = (
                server.client.act(FIELD, policy=policy, applied=NOTHING_YET)
                for policy in (name, f"builtin:{name}")
            )
            assert (plain.policy, plain.actions) == (f"builtin:{name}", prefixed.actions)
        own = Policy(load_builtin("chamber").graph).act(OBSERVATIONS.scale([VECTOR]))[0]
        assert server.client.act(FIELD).scaled == pytest.approx(own, abs=1e-6)


def test_the_default_is_the_only_champion_and_never_a_guess(registry):
    with serving("--registry", registry.location) as server:
        with refused("INVALID_ARGUMENT", "name a policy"):
            answering(server)
        promote(registry, "north", numbered(1))
        wait_until(lambda: server.client.policies().default_policy == "north")
        assert answering(server) == 1
        promote(registry, "south", numbered(1))
        wait_until(lambda: not server.client.policies().default_policy)
        with refused("INVALID_ARGUMENT", "north, south"):
            answering(server)


def test_it_follows_promotion_and_rollback_but_not_publication(registry):
    promote(registry, "farm", numbered(1))
    with serving("--registry", registry.location) as server:
        registry.publish("farm", numbered(2))
        wait_until(lambda: server.client.policies().policies[0].versions == [1, 2])
        assert answering(server) == 1
        cropsteer("promote", "farm@2", "--registry", registry.location)
        wait_until(lambda: answering(server) == 2)
        assert server.metric("policy_loaded", policy="farm") == 1
        assert server.metric("policy_loaded", policy="farm", version="2", role="champion") == 1
        registry.rollback("farm")
        wait_until(lambda: answering(server) == 1)


@pytest.mark.parametrize("damage", ["half-written", "no graph", "not finite"])
def test_a_bad_champion_leaves_the_last_good_one_serving(registry, damage):
    promote(registry, "farm", numbered(1))
    bad = {"half-written": numbered(2), "no graph": imported(b"?"), "not finite": numbered(np.nan)}
    with serving("--registry", registry.location) as server:
        registry.publish("farm", bad[damage])
        if damage == "half-written":
            truncate(registry, bad[damage])
        crown(registry, "farm", 2)
        wait_until(lambda: server.metric("policy_load_failing", policy="farm"))
        assert answering(server) == 1
        with refused("FAILED_PRECONDITION", "farm@2"):
            answering(server, "farm@2")
        with serving("--registry", registry.location) as newcomer:
            assert answering(newcomer) == 1
        promote(registry, "farm", numbered(3))
        wait_until(lambda: answering(server) == 3)
        assert not server.metric("policy_load_failing")


@pytest.mark.parametrize("replaced_by_a_file", [False, True])
def test_a_registry_that_goes_away_leaves_the_last_good_one_serving(registry, replaced_by_a_file):
    promote(registry, "farm", numbered(1))
    folder = Path(registry.location)
    with serving("--registry", folder) as server:
        assert server.metric("registry_up") == 1
        moved = folder.rename(folder.with_name("moved"))
        if replaced_by_a_file:
            folder.touch()
        wait_until(lambda: not server.metric("registry_up"))
        assert (answering(server), server.get("/readyz")[0]) == (1, 200)
        with refused("UNAVAILABLE", "registry is down"):
            server.call("Act", policy="farm@9", observation=OBSERVATION)
        folder.unlink(missing_ok=True)
        moved.rename(folder)
        promote(registry, "farm", numbered(2))
        wait_until(lambda: answering(server) == 2 and server.metric("registry_up"))


def test_it_is_alive_but_not_ready_until_it_has_read_the_registry(registry):
    (folder := Path(registry.location)).touch()
    with serving("--registry", folder, ready=False) as server:
        assert (server.get("/livez")[0], server.get("/readyz")[0]) == (200, 503)
        with refused("UNAVAILABLE", "registry"):
            server.call("Act", policy="farm", observation=OBSERVATION)
        folder.unlink()
        server.client.wait_until_ready()


def test_versions_asked_for_by_number_do_not_pile_up(registry):
    versions = [registry.publish("farm", numbered(number + 1)) for number in range(MOST_PINNED + 3)]
    with serving("--registry", registry.location) as server:
        assert [answering(server, f"farm@{it}") for it in versions * 2] == versions * 2
        assert server.metric("policy_loaded", role="pinned") == MOST_PINNED
