import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cropsteer.errors import UserError
from cropsteer.variables import ACTIONS
from cropsteer_simulator.seasons import NO_INPUTS, Seasons, replay
from cropsteer_simulator.task import load_task


def actions(**physical):
    values = ACTIONS.low.copy()
    values[[ACTIONS.index(name) for name in physical]] = list(physical.values())
    return np.tile(ACTIONS.scale(values), (365, 1))


def test_yield_above_the_ceiling_is_not_paid():
    lush = actions(IRRAD=4e7, TMIN=8, TMAX=28, RAIN=1, ET0=0.2, N=10, P=2, K=20)
    trace = replay(load_task("chamber"), 1977, lush)
    daily_cost = 10 * 0.25 + 2 * 0.46 + 20 * 0.37
    assert trace.crop_yield > 11_000
    assert trace.rewards[:-1] == pytest.approx(-daily_cost, abs=1e-4)
    assert trace.profit == pytest.approx(3072.74 - daily_cost * len(trace.rewards), abs=0.01)


def test_a_field_pays_for_each_pass_and_stops_at_its_caps():
    trace = replay(load_task("field"), 1977, actions(IRRAD=4e7, IRRIGATE=9, N=100, P=4))
    assert list(trace.applied) == [30, 220, 0, 0]
    assert trace.passes == 8 + 3
    assert trace.profit == pytest.approx(trace.crop_yield * 0.27934 - 150 - 55 - 110)


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_a_season_carries_out_just_what_the_server_would_allow(seed):
    seasons, random = Seasons(load_task("field"), [1977] * 32), np.random.default_rng(seed)
    seasons.reset()
    while not seasons.finished:
        wishes = np.float32(random.uniform(size=(32, 13)) ** 8 * 2 - 1)
        allowed = seasons.limits.enforce(ACTIONS.unscale(wishes), seasons.applied)
        seasons.step(wishes)
        assert (seasons.physical_actions == allowed).all()
    assert (seasons.limits.budget(seasons.applied) < [1, 10, 5, 10]).all()


def test_a_field_keeps_its_weather():
    task = load_task("field")
    bright, dark = (replay(task, 1977, actions(IRRAD=light, N=50)) for light in (4e7, 0))
    assert bright.profit == dark.profit > 0


def test_bad_actions_are_named():
    seasons = Seasons(load_task("chamber"), [1977])
    with pytest.raises(RuntimeError, match="reset"):
        seasons.step(NO_INPUTS[None])
    seasons.reset()
    with pytest.raises(ValueError, match=r"shape \(1, 13\)"):
        seasons.step(NO_INPUTS)
    with pytest.raises(UserError, match="TMAX is not a number on day 1"):
        seasons.step(actions(TMAX=np.nan)[:1])
    with pytest.raises(UserError, match="actions cover 9"):
        replay(seasons.task, 1977, actions(N=1)[:9])
