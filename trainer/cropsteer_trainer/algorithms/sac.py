"""Soft Actor-Critic with a learned temperature (Haarnoja et al., 2018, arXiv:1812.05905)."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from cropsteer_trainer.algorithms.actor_critic import ActorCritic, Sizes
from cropsteer_trainer.settings import Settings

_TEMPERATURE_RATE = 1e-3
_LOG_NORMAL_AND_TANH = 0.5 * math.log(2 * math.pi) + 2 * math.log(2)


def squashed_sample(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """a = tanh(u) for u = mean + std * noise, and log p(a) = log N(u) - sum log(1 - a^2).

    log(1 - tanh(u)^2) = 2 (log 2 + u - softplus(2u)), which stays finite for any u.
    """
    unsquashed = torch.addcmul(mean, log_std.exp(), noise)
    stretch = functional.softplus(unsquashed, beta=2).mul(2).sub(unsquashed)
    log_density = (-0.5 * noise.square() - _LOG_NORMAL_AND_TANH - log_std).add(stretch, alpha=2)
    return unsquashed.tanh(), log_density.sum(dim=1)


class Sac(ActorCritic):
    def __init__(self, sizes: Sizes, settings: Settings) -> None:
        super().__init__(sizes, settings, critics=2, stochastic=True)
        self.temperature: Tensor
        self.register_buffer("temperature", torch.tensor(settings.initial_temperature))

    def explore(self, features: Tensor, noise: Tensor) -> Tensor:
        return self.actor.forward(features, noise)

    def value(self, states: Tensor) -> Tensor:
        """V(s) = min Q'(s, a) - temperature * log p(a), for a drawn from the actor."""
        _, actions, log_density = self._sample(states)
        return self.target_critics.forward(states, actions).amin(0) - self.temperature * log_density

    def actor_loss(self, states: Tensor) -> Tensor:
        mean, actions, log_density = self._sample(states)
        values = self.critics.forward(states, actions).min(0).values
        loss = (float(self.temperature) * log_density - values).mean() + self.saturation(mean)

        # Gradient descent on log(temperature) * (entropy - target), with the gradient clipped.
        first, last = self.settings.entropy, self.settings.final_entropy
        target = first + (last - first) * self.progress
        shortfall = target + float(log_density.detach().mean()) / self.sizes.actions
        self.temperature *= math.exp(_TEMPERATURE_RATE * max(min(shortfall, 1.0), -1.0))
        return loss

    def _sample(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean, log_std = self.actor.distribution(states[:, : self.sizes.features])
        return mean, *squashed_sample(mean, log_std, torch.randn_like(mean))
