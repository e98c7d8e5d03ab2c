import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cropsteer.limits import Limits
from cropsteer.variables import ACTIONS, DOSE_ACTIONS, OBSERVATIONS
from tests.support import builtin_scenario


def test_the_middle_of_each_dose_costs_179_dollars():
    doses = ACTIONS.unscale(np.zeros(13))[DOSE_ACTIONS]
    assert doses @ builtin_scenario("pcse-v0").prices.doses == pytest.approx(179)


@given(arrays(np.float32, 11, elements=st.floats(-3, 3, width=32)))
def test_scaling_undoes_unscaling_and_clips(scaled):
    again = OBSERVATIONS.scale(OBSERVATIONS.unscale(scaled))
    np.testing.assert_allclose(again, scaled.clip(-1, 1), atol=1e-7)


@given(arrays(np.float32, (30, 13), elements=st.floats(-1, 1, width=32)))
def test_limited_doses_keep_their_sizes_and_caps_through_scaling(wishes):
    limits, applied = Limits(builtin_scenario("field")), np.zeros(4)
    for wish in ACTIONS.unscale(wishes):
        allowed = limits.enforce(wish, applied)
        assert (limits.enforce(ACTIONS.unscale(ACTIONS.scale(allowed)), applied) == allowed).all()
        doses = allowed[DOSE_ACTIONS]
        assert ((doses == 0) | (doses >= [1, 10, 5, 10]) & (doses <= [4, 100, 50, 100])).all()
        applied += doses
    assert (applied <= np.array([30, 220, 50, 300]) + 1e-9).all()
