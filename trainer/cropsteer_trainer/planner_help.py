"""Direct search on the simulator, before and after learning."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.planning.evolution import evolve, population_for
from cropsteer_simulator.planning.rule import tuned_rule
from cropsteer_simulator.planning.schedules import restaged
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_trainer.loop import Run
from cropsteer_trainer.networks import Actor
from cropsteer_trainer.problems.crop import CropProblem

_STAGE_SPREAD, _FEEDBACK_SPREAD = 0.3, 0.1
_QUIET = -5.0  # log of a standard deviation


def warm_start(run: Run, problem: CropProblem, tick: Callable[[], None]) -> None:
    """Make the new actor follow the tuned rule. Its perceptron still adds nothing."""
    shortcut = torch.zeros(problem.sizes.features, problem.sizes.actions)
    stages = problem.features.stages
    shortcut[:stages] = torch.from_numpy(restaged(tuned_rule(problem.task, tick=tick), stages))
    for module in run.agent.modules():
        if isinstance(module, Actor):
            module.shortcut = shortcut
            module.head_bias.data[module.actions :] = _QUIET
    run.evaluate(run.agent.actor)


@torch.no_grad()
def refine(run: Run, problem: CropProblem, tick: Callable[[], None]) -> None:
    """Search for a linear correction to the best actor, and keep it if it scores better."""
    actor, years = deepcopy(run.best_actor), problem.task.train_years
    population = population_for(years)
    seasons = Seasons(problem.task, np.repeat(years, population).tolist())

    def mean_profits(candidates: Float32) -> Float64:
        corrections = torch.from_numpy(candidates[0])

        def act(seasons: Seasons) -> Float32:
            features = problem.see(seasons)
            by_candidate = features.view(len(years), population, -1).transpose(0, 1)
            correction = (by_candidate @ corrections).transpose(0, 1).reshape(len(seasons), -1)
            return problem.carry_out((actor.distribution(features)[0] + correction).tanh(), seasons)

        return np.asarray(play(seasons, act).reshape(1, len(years), population).mean(axis=1))

    start = np.zeros((1, actor.inputs, actor.actions), np.float32)
    is_stage = np.arange(actor.inputs)[:, None] < problem.features.stages
    spread = np.where(is_stage, _STAGE_SPREAD, _FEEDBACK_SPREAD).astype(np.float32)
    generations = run.settings.refine_generations
    found = torch.from_numpy(
        evolve(mean_profits, start, spread, population, generations, run.seed, tick)
    )
    actor.shortcut = found[0] if actor.shortcut is None else actor.shortcut + found[0]
    # The search played without noise, and has left no margin for any.
    actor.head[actor.actions :], actor.head_bias[actor.actions :] = 0.0, _QUIET
    run.evaluate(actor)
