"""The server against the simulator and the evaluator."""

import numpy as np
import pytest

from cropsteer.policy.builtin import load_builtin
from cropsteer.variables import ACTIONS
from cropsteer_server.advice.bounds import POSSIBLE_OBSERVATIONS, Bounds
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import load_task, task_of
from tests.server.harness import promote, serving
from tests.support import cropsteer, cropsteer_json, wait_until


@pytest.mark.parametrize("scenario", ["chamber", "field"])
def test_a_season_of_pcse_over_grpc_earns_what_the_evaluator_reports(registry, scenario):
    bundle = load_builtin(scenario)
    promote(registry, "farm", bundle)
    with serving("--registry", registry.location) as server:
        options = ["--registry", registry.location, "--episodes", 12, "--no-baselines"]
        cropsteer("evaluate", "--new", *options)
        report = cropsteer_json("show", "farm", "--registry", registry.location)["evaluation"]

        def ask(seasons):
            return server.client.act(seasons.state[0], applied=seasons.applied[0]).scaled[None]

        task = task_of(bundle)
        (profit,) = play(Seasons(task, task.test_years[:1], "pcse"), ask)
        reported = report["deterministic"]["profit_by_year"][str(task.test_years[0])]
        assert profit == pytest.approx(reported, abs=0.05)
        assert profit > 0

        wait_until(lambda: server.client.describe().HasField("evaluation"))
        described = server.client.describe().evaluation
        assert (described.episodes, described.mean_profit) == (12, report["mean_profit"])


def test_no_state_that_the_simulator_reaches_counts_as_impossible():
    task, random = load_task("chamber"), np.random.default_rng(0)
    habits = random.choice([-1, -0.5, 0, 0.3, 1], (500, len(ACTIONS)))

    def act(seasons):
        assert not Bounds(POSSIBLE_OBSERVATIONS).faults(seasons.state)
        return habits + random.normal(0, 0.2, habits.shape) * (habits[:, 8:9] > 0)

    play(Seasons(task, [task.test_years[0]] * len(habits)), act)
