"""The best season that search can find for one who knows the year's weather."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cropsteer.variables import Float32
from cropsteer_simulator.planning.evolution import evolve
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.planning.schedules import Trials, restaged
from cropsteer_simulator.seasons import replay
from cropsteer_simulator.task import Task

_STAGES, _SPREAD = 41, 0.35
_SEASONS_AT_ONCE = 512


class Plan(NamedTuple):
    year: int
    profit: float
    #: [days, 13], scaled.
    actions: Float32


def plan_seasons(
    task: Task,
    years: Sequence[int],
    rule: Float32,
    population: int,
    generations: int,
    seed: int = 0,
    tick: Callable[[int], None] = lambda years: None,
) -> list[Plan]:
    """Improve on `rule` in each year: first by stage, then by day.

    After each generation, `tick` is told how many years it served.
    """
    size = max(_SEASONS_AT_ONCE // population, 1)
    plans = []
    for group in (years[start : start + size] for start in range(0, len(years), size)):
        trials = Trials(task, group, population)
        first = generations // (2 if Levers(task).in_passes else 8)
        step = partial(tick, len(group))
        tables = np.repeat(restaged(rule, _STAGES)[None], len(group), axis=0)
        tables, _ = evolve(trials.profits_by_stage, tables, _SPREAD, population, first, seed, step)
        days, rest = trials.by_day(tables[:, None])[:, 0], generations - first
        days, _ = evolve(trials.profits, days, _SPREAD, population, rest, seed, step)
        record: list[Float32] = []
        Trials(task, group, 1).profits(days[:, None], record=record)
        for year, actions in zip(group, np.stack(record, axis=1), strict=True):
            actions = actions[: task.season_days(year)]
            plans.append(Plan(year, replay(task, year, actions).profit, actions))
    return plans
