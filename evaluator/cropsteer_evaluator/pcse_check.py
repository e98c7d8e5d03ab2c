"""Holds the fast engine to the real PCSE, on the episodes that an evaluation turns on."""

from concurrent.futures import Executor

import numpy as np

from cropsteer.errors import UserError
from cropsteer.policy.runtime import Policy
from cropsteer.registry.records import CheckedEpisode
from cropsteer.variables import Float64
from cropsteer_evaluator.episodes import Episodes, ranked
from cropsteer_evaluator.pcse_jobs import replayed_profit
from cropsteer_simulator.task import Task

TOLERANCE = 0.05  # $/ha


def check_on_pcse(
    task: Task, policy: Policy, seed: int, profits: Float64, helper: Executor | None
) -> dict[str, CheckedEpisode]:
    """Replay the best, median and worst episodes' actions, some of them on `helper`."""
    chosen = ranked(profits)
    episodes = Episodes(task, np.array(list(chosen.values())), seed)
    again, actions = episodes.record(policy)
    if not np.allclose(again["profit"], profits[episodes.numbers], rtol=0, atol=TOLERANCE):
        raise UserError(
            "an episode played twice earns two profits: the graph's action should depend on "
            "its own row of the inputs alone"
        )

    # A policy with no noise may play the same season three times.
    keys = [(year, rows.tobytes()) for year, rows in zip(episodes.years, actions, strict=True)]
    seasons = dict(zip(keys, actions, strict=True))
    elsewhere = {
        key: helper.submit(replayed_profit, task, key[0], seasons.pop(key))
        for key in list(seasons)[:2]
        if helper
    }
    replayed = {key: replayed_profit(task, key[0], rows) for key, rows in seasons.items()}
    replayed |= {key: future.result() for key, future in elsewhere.items()}

    checked = {}
    for (rank, number), key in zip(chosen.items(), keys, strict=True):
        year, profit, on_pcse = key[0], profits[number], replayed[key]
        if not abs(profit - on_pcse) <= TOLERANCE:
            raise UserError(
                f"the {rank} episode (number {number}, in {year}) earns {profit:.2f} on the fast "
                f"engine but {on_pcse:.2f} on PCSE; score this policy with --engine pcse"
            )
        checked[rank] = CheckedEpisode(
            episode=number, year=year, profit=profit, pcse_profit=on_pcse
        )
    return checked
