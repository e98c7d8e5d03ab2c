"""Seasons a second on each engine, stepped a day at a time from Python, as training steps them."""

from functools import partial

import gymnasium
import numpy as np

from benchmarks.measuring import CORES, print_table, rates, repeat
from cropsteer.policy.builtin import load_builtin
from cropsteer.policy.runtime import Policy
from cropsteer_evaluator.episodes import Episodes
from cropsteer_simulator.environments import ENVIRONMENT_ID
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import task_of
from cropsteer_trainer.settings import Settings

BUNDLE = load_builtin("chamber")
TASK = task_of(BUNDLE)
YEAR = TASK.test_years[0]
# A good policy's season, so that the crop grows and every process has work to do.
ACTIONS = Episodes(TASK, np.arange(1), 0).record(Policy(BUNDLE.graph))[1][0]


def daily_actions(count):
    """[days, count, 13]: no two seasons are alike."""
    jitter = np.random.default_rng(0).normal(0, 0.003, (len(ACTIONS), count, 13))
    return (ACTIONS[:, None] + jitter).astype(np.float32)


def batch(count, engine="fast", threads=1):
    seasons, actions = Seasons(TASK, [YEAR] * count, engine, threads), daily_actions(count)
    return count, lambda: play(seasons, lambda now: actions[now.day])


def environment(count):
    if count == 1:
        made, actions = gymnasium.make(ENVIRONMENT_ID), daily_actions(1)[:, 0]
    else:
        made, actions = gymnasium.make_vec(ENVIRONMENT_ID, count), daily_actions(count)

    def season():
        made.reset(options={"year": YEAR})
        for action in actions:
            made.step(action)

    return count, season


def main():
    parallel = Settings().parallel
    ways = {
        "`pcse`": batch(1, "pcse"),
        "`fast`, 1 season": batch(1),
        f"`fast`, {parallel} seasons, as in training": batch(parallel),
        "`fast`, 256 seasons, as in evaluation": batch(256),
        "`fast`, 1,024 seasons": batch(1024),
        "`fast`, 8,192 seasons": batch(8192),
        f"`fast`, 8,192 seasons on {len(CORES)} threads": batch(8192, threads=len(CORES)),
        "Gymnasium, single": environment(1),
        "Gymnasium, vector of 1,024": environment(1024),
    }
    found = rates({name: partial(repeat, call) for name, (_, call) in ways.items()}, seconds=0.2)
    found = {name: rate * ways[name][0] for name, rate in found.items()}
    print_table(
        [f"Seasons of {len(ACTIONS)} days", "Seasons a second", "Against PCSE"],
        ([name, f"{rate:,.1f}", f"{rate / found['`pcse`']:,.0f}x"] for name, rate in found.items()),
    )


if __name__ == "__main__":
    main()
