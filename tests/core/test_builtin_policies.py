import numpy as np
import pytest

from cropsteer.policy.builtin import builtin_names, load_builtin
from cropsteer.policy.runtime import Policy
from cropsteer_simulator.planning.baselines import baselines
from cropsteer_simulator.scenarios import builtin_scenarios, load_scenario
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import task_of


def profits(name, weather=None, copies=1, noisy=False):
    bundle = load_builtin(name)
    task, policy = task_of(bundle, weather), Policy(bundle.graph)
    seasons, random = Seasons(task, task.test_years * copies), np.random.default_rng(0)

    def act(seasons):
        noise = random.standard_normal((len(seasons), 13), np.float32) * noisy
        return policy.act(seasons.observations, noise, seasons.applied)

    return task, play(seasons, act)


@pytest.mark.parametrize("name", builtin_scenarios())
def test_each_scenario_has_a_small_policy_that_holds_no_weather(name):
    assert name in builtin_names()
    bundle = load_builtin(name)
    assert sum(map(len, bundle.files().values())) < 300_000
    assert bundle.manifest.scenario == load_scenario(name)
    assert not bundle.attachments


def test_pcse_v0_passes_the_best_plan_known(shared):
    _, earned = profits("pcse-v0", shared / "pcse-v0/weather-35n-128e.csv", 1000, noisy=True)
    assert earned.mean() > 2938


def test_chamber_comes_within_2_percent_of_hindsight():
    task, earned = profits("chamber")
    assert earned.mean() >= 0.98 * baselines(task, task.test_years)["hindsight"].mean()


def test_field_matches_the_tuned_rule_and_nears_hindsight():
    task, earned = profits("field")
    known = baselines(task, task.test_years)
    assert known["no inputs"].mean() < known["tuned rule"].mean() <= earned.mean()
    assert (known["tuned rule"] <= known["hindsight"] + 0.01).all()
    assert earned.mean() >= 0.95 * known["hindsight"].mean()
