"""The whole policy as it is exported: observations to features, to levers, to the 13 actions."""

import numpy as np
import torch
from torch import Tensor, nn

from cropsteer.variables import DOSES, OBSERVATIONS
from cropsteer_simulator.planning.levers import Levers
from cropsteer_simulator.planning.schedules import knots, stage_weights
from cropsteer_simulator.task import Task
from cropsteer_trainer.networks import Actor

# Most decisions fall while these are still a small share of their range.
_GROWING = ("LAI", "TAGP", "TWLV", "TWST", "TWRT")


class Features:
    """The actor's input: a weight for each growth stage, and then the state of the crop."""

    def __init__(self, levers: Levers, stages: int) -> None:
        self._knots = torch.from_numpy(knots(stages))
        self._growing = torch.tensor([name in _GROWING for name in OBSERVATIONS.names])
        self._per_total = torch.tensor(2 / levers.totals, dtype=torch.float32)
        self._takes_totals = levers.takes_totals
        self.state_size = len(OBSERVATIONS) + len(DOSES) * levers.takes_totals
        self.size = stages + self.state_size

    def __call__(self, observations: Tensor, applied: Tensor | None) -> Tensor:
        observations = observations.clip(-1.0, 1.0)
        stretched = (2.0 * observations + 2.0).sqrt() - 1.0
        parts = [
            stage_weights(observations[:, :1], self._knots),
            torch.where(self._growing, stretched, observations),
        ]
        if self._takes_totals and applied is not None:
            parts.append((applied * self._per_total - 1.0).clip(-1.0, 3.0))
        return torch.cat(parts, dim=1)


class Correction:
    """What direct search adds to an actor's levers: a schedule by stage, and linear feedback."""

    def __init__(self, schedule: Tensor, feedback: Tensor) -> None:
        self.schedule, self.feedback = schedule, feedback

    def __call__(self, levers: Tensor, observations: Tensor, features: Tensor) -> Tensor:
        # A schedule can have a thousand rows, so only the two that matter are read.
        last = self.schedule.shape[0] - 1
        place = (observations[:, :1].clip(-1.0, 1.0) + 1.0) * (last / 2)
        row = place.floor().clip(max=float(last - 1))
        below, above = (self.schedule.index_select(0, row[:, 0].long() + step) for step in (0, 1))
        by_stage = below + (place - row) * (above - below)
        by_state = features[:, -self.feedback.shape[0] :] @ self.feedback
        corrected: Tensor = (levers + by_stage + by_state).clip(-1.0, 1.0)
        return corrected


class CropPolicy(nn.Module):
    def __init__(
        self, task: Task, actor: Actor, stages: int, correction: Correction | None
    ) -> None:
        super().__init__()
        self.levers = Levers(task, lambda values: torch.from_numpy(np.array(values)))
        self.features = Features(self.levers, stages)
        self.actor, self._correction = actor, correction

    def forward(self, observation: Tensor, noise: Tensor, applied: Tensor | None = None) -> Tensor:
        features = self.features(observation, applied)
        chosen = self.actor(features, noise[:, : len(self.levers)])
        if self._correction:
            chosen = self._correction(chosen, observation, features)
        actions: Tensor = self.levers.actions(chosen, observation, applied)
        return actions
