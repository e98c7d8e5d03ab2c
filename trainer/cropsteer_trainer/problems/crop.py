"""A scenario's training years, on the fast engine."""

from collections.abc import Callable
from math import ceil
from typing import cast

import numpy as np
import torch
from torch import Tensor

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.engines.fast.engine import FastEngine
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.splicing import with_spliced_years
from cropsteer_simulator.task import Task
from cropsteer_trainer.algorithms.actor_critic import Sizes
from cropsteer_trainer.crop_policy import Correction, Features
from cropsteer_trainer.networks import Actor
from cropsteer_trainer.problems import finite
from cropsteer_trainer.replay import Rollout
from cropsteer_trainer.settings import Settings

# What the critics see and the actor does not: name in the engine, and a typical size.
_HIDDEN = {
    "available_nutrient": np.array([50.0, 10.0, 80.0]),
    "nutrient_index": np.ones(3),
    "leaf_nutrient": np.array([50.0, 10.0, 80.0]),
    "stem_nutrient": np.array([50.0, 10.0, 80.0]),
    "living_leaf_area": np.array([4.0]),
    "water_factor": np.ones(1),
}
_TYPICAL_SEASON = 200  # days
_PHASE_ENDS = (0.0, 1.0, 1.3, 1.6, 2.0)  # DVS
_SPLICED_YEARS, _YEARS_A_ROUND = 240, 12
_SCORED_YEARS, _SCORED_COPIES = 96, 32  # The copies are of a task's only year.
_DOLLARS_A_REWARD = 100


class CropProblem:
    def __init__(self, task: Task, settings: Settings) -> None:
        self.task, self.levers = task, Levers(task)
        self.features = Features(self.levers, settings.stages)
        self.correction: Correction | None = None
        self._typical = torch.tensor(np.concatenate(list(_HIDDEN.values())), dtype=torch.float32)
        self.spliced = with_spliced_years(task, _SPLICED_YEARS)
        years = self.spliced.train_years
        self._tempo = dict(zip(years, _tempo(self.spliced), strict=True))
        state_size = self.features.size + len(self._typical) + 2 + len(self._tempo[years[0]])
        self.sizes = Sizes(self.features.size, state_size, len(self.levers))
        groups = ceil(len(years) / min(_YEARS_A_ROUND, settings.parallel))
        #: A round, or a generation of direct search, plays one of these.
        self.year_groups = [years[first::groups] for first in range(groups)]
        self._parallel = settings.parallel
        scored = years[:_SCORED_YEARS] if years[1:] else years * _SCORED_COPIES
        self._scored = Seasons(self.spliced, scored)

    def play_round(self, choose: Callable[[Tensor], Tensor]) -> Rollout:
        groups = self.year_groups
        years = groups[int(torch.randint(len(groups), ())) if groups[1:] else 0]
        seasons = Seasons(self.spliced, sorted(np.resize(years, self._parallel)))
        engine = cast(FastEngine, seasons.engine)
        features, hidden, actions, worth = [], [], [], []
        seasons.reset()
        while True:
            features.append(self.see(seasons))
            hidden.append(np.column_stack([engine.peek(name) for name in _HIDDEN]))
            worth.append(self._worth(seasons))
            if seasons.finished:
                break
            actions.append(choose(features[-1]))
            seasons.step(self._carry_out(actions[-1], features[-1], seasons))

        day = torch.arange(len(features))[:, None].expand(-1, len(seasons))
        days_left = torch.from_numpy(seasons.lengths) - day
        states = torch.cat(
            [
                torch.stack(features),
                (torch.tensor(np.array(hidden)).float() / self._typical).clip(0).sqrt() * 2 - 1,
                torch.stack([day, days_left], dim=2) * (2 / _TYPICAL_SEASON) - 1,
                torch.stack([self._tempo[year] for year in seasons.years]).expand(len(day), -1, -1),
            ],
            dim=2,
        )
        rewards = torch.tensor(np.diff(worth, axis=0) / _DOLLARS_A_REWARD, dtype=torch.float32)
        ends, played = days_left[1:] == 0, days_left[1:] >= 0
        return Rollout(states[:-1], torch.stack(actions), rewards, states[1:], ends, ends, played)

    def score(self, actor: Actor) -> float:
        """Mean profit on the training years with the actor's own noise, as it will be evaluated."""
        random, shape = torch.Generator().manual_seed(0), (len(self._scored), len(self.levers))

        def act(seasons: Seasons) -> Float32:
            features = self.see(seasons)
            chosen = actor(features, torch.randn(shape, generator=random))
            return self._carry_out(chosen, features, seasons)

        return float(play(self._scored, act).mean())

    def see(self, seasons: Seasons) -> Tensor:
        applied = torch.from_numpy(seasons.applied.astype(np.float32))
        return self.features(torch.from_numpy(seasons.observations), applied)

    def _carry_out(self, chosen: Tensor, features: Tensor, seasons: Seasons) -> Float32:
        if self.correction:
            chosen = self.correction(chosen, torch.from_numpy(seasons.observations), features)
        levers, applied = finite(chosen).numpy(), seasons.applied.astype(np.float32)
        actions: Float32 = self.levers.actions(levers, seasons.observations, applied)
        return actions

    def _worth(self, seasons: Seasons) -> Float64:
        """Profit if the crop were sold today. Its daily changes add up to the season's profit."""
        prices = self.task.scenario.prices
        paid = np.minimum(seasons.crop_yield, prices.largest_paid_yield or np.inf)
        return seasons.profit - seasons.revenue + prices.grain * paid


def _tempo(task: Task) -> Tensor:
    """[years, phases]: how long each phase lasts beside other years, so the critics know luck."""
    stages = [task.year(year).stage for year in task.train_years]
    days = np.diff([np.interp(_PHASE_ENDS, stage, np.arange(len(stage))) for stage in stages])
    days = days[:, days.std(axis=0) > 0]
    return torch.tensor((days - days.mean(axis=0)) / (2 * days.std(axis=0)), dtype=torch.float32)
