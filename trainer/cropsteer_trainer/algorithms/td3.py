"""TD3 (Fujimoto et al., 2018, arXiv:1802.09477) and DDPG (Lillicrap et al., arXiv:1509.02971)."""

from copy import deepcopy

import torch
from torch import Tensor

from cropsteer_trainer.algorithms.actor_critic import ActorCritic, Sizes
from cropsteer_trainer.settings import Settings

_TARGET_NOISE_LIMIT = 2.5  # standard deviations


class Td3(ActorCritic):
    def __init__(self, sizes: Sizes, settings: Settings, critics: int = 2) -> None:
        super().__init__(sizes, settings, critics, stochastic=False)
        self.target_actor = deepcopy(self.actor).requires_grad_(False)
        self._followers += self.target_actor.parameters()
        self._leaders += [weights.detach() for weights in self.actor.parameters()]

    def explore(self, features: Tensor, noise: Tensor) -> Tensor:
        first, last = self.settings.noise_std, self.settings.final_noise_std
        std = first * (last / first) ** self.progress
        return self.actor.forward(features).add(noise, alpha=std).clamp(-1, 1)

    def value(self, states: Tensor) -> Tensor:
        """V(s) = min Q'(s, actor'(s) + clipped noise)."""
        actions = self.target_actor.forward(states[:, : self.sizes.features])
        if std := self.settings.target_noise:
            noise = torch.randn_like(actions).clamp_(-_TARGET_NOISE_LIMIT, _TARGET_NOISE_LIMIT)
            actions = actions.add_(noise, alpha=std).clamp_(-1, 1)
        return self.target_critics.forward(states, actions).amin(0)

    def actor_loss(self, states: Tensor) -> Tensor:
        mean, _ = self.actor.distribution(states[:, : self.sizes.features])
        values = self.critics.judge(states, mean.tanh(), only_first=True)
        return self.penalised(-values.mean(), mean)


class Ddpg(Td3):
    """TD3 with one critic. Its default settings also take away the delay and the target's noise."""

    def __init__(self, sizes: Sizes, settings: Settings) -> None:
        super().__init__(sizes, settings, critics=1)
