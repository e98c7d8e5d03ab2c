import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cropsteer_simulator.environments import ENVIRONMENT_ID


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("engine", ["fast", "pcse"])
def test_gymnasiums_checker_passes(engine):
    check_env(gymnasium.make(ENVIRONMENT_ID, engine=engine).unwrapped)


@pytest.mark.parametrize(("engine", "days"), [("fast", 500), ("pcse", 10)])
def test_the_vector_form_agrees_with_single_environments(engine, days):
    ours = gymnasium.make_vec(ENVIRONMENT_ID, 2, engine=engine, scenario="field")
    singles = gymnasium.make_vec(ENVIRONMENT_ID, 2, "sync", engine=engine, scenario="field")
    np.testing.assert_equal(ours.reset(seed=5), singles.reset(seed=[5, 5]))
    ours.action_space.seed(0)
    endings = 0
    for _ in range(days):
        actions = ours.action_space.sample()
        np.testing.assert_equal(step := ours.step(actions), singles.step(actions))
        assert step[0] in ours.observation_space
        endings += step[2].all()
    assert endings == days // 250


def test_test_years_are_kept_apart():
    environment = gymnasium.make(ENVIRONMENT_ID, years="test")
    years = {environment.reset(seed=seed)[1]["year"] for seed in range(20)}
    assert len(years) > 3
    assert all(year % 2 == 0 for year in years)
