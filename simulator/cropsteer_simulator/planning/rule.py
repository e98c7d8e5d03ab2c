"""The tuned rule: one schedule by growth stage for every year, fitted on the training years."""

from collections.abc import Callable

import numpy as np

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.planning.evolution import evolve, population_for
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.planning.schedules import Trials, restaged
from cropsteer_simulator.task import Task

RULE_GENERATIONS = 200
# A coarse table finds the shape, and a finer one the detail: (rows, spread of the search).
_PHASES = ((6, 0.5), (21, 0.3))


def tuned_rule(
    task: Task,
    generations: int = RULE_GENERATIONS,
    seed: int = 0,
    tick: Callable[[], None] = lambda: None,
) -> Float32:
    """[stages, levers]. `tick` is called after each generation."""
    population = population_for(task.train_years)
    trials = Trials(task, task.train_years, population)

    def mean_profits(candidates: Float32, blur: float) -> Float64:
        return np.asarray(trials.profits_by_stage(candidates, blur).mean(axis=0, keepdims=True))

    rule = np.zeros((1, 2, len(Levers(task))), np.float32)
    for stages, spread in _PHASES:
        budget = generations // len(_PHASES)
        start = restaged(rule, stages)
        rule, _ = evolve(mean_profits, start, spread, population, budget, seed, tick)
    return np.asarray(rule[0])
