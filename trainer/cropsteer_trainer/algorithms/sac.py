"""Soft Actor-Critic with a learned temperature (Haarnoja et al., 2018, arXiv:1812.05905)."""

import math

import torch
from torch import Tensor

from cropsteer_trainer.algorithms.actor_critic import ActorCritic, Sizes
from cropsteer_trainer.settings import Settings

_TEMPERATURE_RATE = 1e-3
_LOG_NORMAL_AND_TANH = torch.tensor(0.5 * math.log(2 * math.pi) + 2 * math.log(2))


def squashed_sample(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """a = tanh(u) for u = mean + std * noise, and its surprise -log p(a).

    -log p(a) = -log N(u) + sum log(1 - a^2), and log(1 - a^2) = 2 (log 2 - logaddexp(u, -u)).
    """
    unsquashed = torch.addcmul(mean, log_std.exp(), noise)
    size = unsquashed.abs()
    of_noise = torch.addcmul(_LOG_NORMAL_AND_TANH, noise, noise, value=0.5)
    surprise = (of_noise + log_std).sub(size + size.mul(-2).exp().log1p(), alpha=2)
    return unsquashed.tanh(), surprise.sum(dim=1)


class Sac(ActorCritic):
    def __init__(self, sizes: Sizes, settings: Settings) -> None:
        super().__init__(sizes, settings, critics=2, stochastic=True)
        self.temperature = settings.initial_temperature

    def explore(self, features: Tensor, noise: Tensor) -> Tensor:
        return self.actor.forward(features, noise)

    def value(self, states: Tensor) -> Tensor:
        """V(s) = min Q'(s, a) - temperature * log p(a), for a drawn from the actor."""
        _, actions, surprise = self._sample(states)
        values = self.target_critics.forward(states, actions).amin(0)
        return values.add(surprise, alpha=self.temperature)

    def actor_loss(self, states: Tensor) -> Tensor:
        mean, actions, surprise = self._sample(states)
        values = torch.minimum(*self.critics.judge(states, actions).unbind())
        loss = -values.add(surprise, alpha=self.temperature).mean()
        self._tune_temperature(float(surprise.detach().mean()) / self.sizes.actions)
        return self.penalised(loss, mean)

    def _tune_temperature(self, entropy: float) -> None:
        """Gradient descent on log(temperature) * (entropy - target), with the gradient clipped."""
        first, last = self.settings.entropy, self.settings.final_entropy
        shortfall = first + (last - first) * self.progress - entropy
        self.temperature *= math.exp(_TEMPERATURE_RATE * max(-1.0, min(1.0, shortfall)))

    def _sample(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean, log_std = self.actor.distribution(states[:, : self.sizes.features])
        return mean, *squashed_sample(mean, log_std, torch.randn(mean.shape))

    def get_extra_state(self) -> dict[str, float]:
        return super().get_extra_state() | {"temperature": self.temperature}
