"""The best season that search can find for one who knows the year's weather."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.planning.evolution import evolve
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.planning.schedules import Trials, knots, restaged
from cropsteer_simulator.seasons import replay
from cropsteer_simulator.task import Task

_STAGES, _SPREAD = 41, 0.35
_SEASONS_AT_ONCE = 512
_FINE_STAGES, _POPULATION, _RESTARTS = 1001, 128, 4
SCHEDULE_GENERATIONS = 3200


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


def plan_by_stage(
    task: Task, year: int, rule: Float32, seed: int, tick: Callable[[], None]
) -> Float32:
    """A year's plan as a fine table by stage, so that a policy with no calendar can follow it."""
    trials = Trials(task, [year], _POPULATION)
    stages = trials.stages[0, :, 0]
    # A row of the table lies between two days. Cold days that share a stage share their levers.
    shares = [np.interp(knots(_FINE_STAGES), stages, day) for day in np.eye(len(stages))]
    to_table = np.array(shares, np.float32).T
    as_followed = trials.by_day(to_table[None, None])[0, 0]

    def profits(by_day: Float32, blur: float) -> Float64:
        return trials.profits(as_followed @ by_day, blur)

    days = trials.by_day(rule[None, None])[:, 0]
    for restart in range(_RESTARTS):
        budget = _POPULATION, SCHEDULE_GENERATIONS // _RESTARTS
        days, _ = evolve(profits, days, _SPREAD, *budget, seed * _RESTARTS + restart, tick)
    return np.asarray(to_table @ days[0])
