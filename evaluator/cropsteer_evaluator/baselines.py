"""What a policy is set beside: doing nothing, a tuned rule, and the best plan in hindsight."""

import numpy as np

from cropsteer.cli.output import note
from cropsteer.limits import Limits
from cropsteer.variables import WEATHER_ACTIONS, Float64
from cropsteer_simulator.seasons import NO_INPUTS, Seasons, play
from cropsteer_simulator.task import Task

DOING_NOTHING = "no inputs"

ByYear = dict[str, dict[int, float]]


def is_open_field(task: Task) -> bool:
    return not Limits(task.scenario).controlled[WEATHER_ACTIONS].any()


def doing_nothing(task: Task, years: list[int]) -> Float64:
    return play(Seasons(task, years), lambda _: np.tile(NO_INPUTS, (len(years), 1)))


def work_out(task: Task, thorough: bool) -> ByYear:
    """The profit in each test year of doing nothing and, if `thorough`, of the slow baselines."""
    years = list(task.test_years)
    if thorough:
        from cropsteer_simulator.planning.baselines import baselines

        note("Baselines: tuning a rule and planning with hindsight, unless they are cached.")
        profits = baselines(task, task.test_years)
    else:
        profits = {DOING_NOTHING: doing_nothing(task, years)}
    return {name: dict(zip(years, row.tolist(), strict=True)) for name, row in profits.items()}
