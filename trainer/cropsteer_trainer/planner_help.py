"""Direct search on the simulator, before and after learning."""

from collections.abc import Callable
from copy import deepcopy
from itertools import cycle
from typing import cast

import numpy as np
import torch

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.planning.evolution import evolve, population_for
from cropsteer_simulator.planning.hindsight import SCHEDULE_GENERATIONS, plan_by_stage
from cropsteer_simulator.planning.rule import RULE_GENERATIONS, tuned_rule
from cropsteer_simulator.planning.schedules import Trials, restaged
from cropsteer_simulator.seasons import Seasons
from cropsteer_trainer.crop_policy import Correction
from cropsteer_trainer.loop import Run
from cropsteer_trainer.networks import Actor
from cropsteer_trainer.problems.crop import CropProblem

_STAGE_SPREAD, _FEEDBACK_SPREAD = 0.2, 0.03
# Enough to take a lever from one end of its range past the other.
_LARGEST_CORRECTION = 2.5
_QUIET = -7.0  # log of a standard deviation

#: Takes a phase's name and length, and gives what to call after each of its generations.
Ticks = Callable[[str, int], Callable[[], None]]


@torch.no_grad()
def warm_start(run: Run, problem: CropProblem, ticks: Ticks) -> None:
    """Put the tuned rule under the new actor, which so far adds nothing; for one year, its plan."""
    task = problem.task
    table = tuned_rule(task, tick=ticks("Tuning a rule", RULE_GENERATIONS))
    if len(task.train_years) == 1:
        tick = ticks("Planning", SCHEDULE_GENERATIONS)
        table = plan_by_stage(task, task.train_years[0], table, run.seed, tick)
    feedback = torch.zeros(problem.features.state_size, table.shape[1])
    problem.correction = Correction(torch.from_numpy(table), feedback)
    run.evaluate(_quietened(run.agent.actor))


@torch.no_grad()
def refine(run: Run, problem: CropProblem, ticks: Ticks) -> None:
    """Search for a correction to the best actor, and keep it if it scores better."""
    actor, groups, before = run.best_actor, problem.year_groups, problem.correction
    population, stages = population_for(groups[0]), run.settings.refine_stages
    in_turn = cycle([Trials(problem.spliced, years, population) for years in groups])

    def mean_profits(candidates: Float32, blur: float) -> Float64:
        trials, feedback = next(in_turn), torch.from_numpy(candidates[0, :, stages:].copy())

        def base(seasons: Seasons) -> Float32:
            features = problem.see(seasons)
            states = features.view(-1, population, features.shape[1])[..., -feedback.shape[1] :]
            by_state = (states.transpose(0, 1) @ feedback).transpose(0, 1).flatten(0, 1)
            return cast(Float32, (actor(features) + by_state).numpy())

        profits = trials.profits(trials.by_day(candidates[:, :, :stages]), blur, base)
        return np.asarray(profits.mean(axis=0, keepdims=True))

    start = np.zeros((1, stages + problem.features.state_size, actor.actions), np.float32)
    if before:
        start[0, :stages] = restaged(before.schedule.numpy(), stages)
    # With one year, the stage alone says all that there is to know.
    spread = np.full((start.shape[1], 1), _FEEDBACK_SPREAD * (len(groups) > 1), np.float32)
    spread[:stages] = _STAGE_SPREAD
    budget = population, run.settings.refine_generations
    tick = ticks("Refining", run.settings.refine_generations)
    result = evolve(mean_profits, start, spread, *budget, run.seed, tick, _LARGEST_CORRECTION)
    (found,) = result.centre if len(groups) > 1 else result.best
    problem.correction = Correction(torch.tensor(found[:stages]), torch.tensor(found[stages:]))
    if not run.evaluate(_quietened(actor)):
        problem.correction = before


def _quietened(actor: Actor) -> Actor:
    """Search plays without noise, and leaves no margin for any."""
    quiet = deepcopy(actor)
    quiet.head[actor.actions :], quiet.head_bias[actor.actions :] = 0.0, _QUIET
    return quiet
