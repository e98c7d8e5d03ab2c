"""The off-policy update that all three algorithms share."""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cropsteer_trainer.algorithms.descent import Descent
from cropsteer_trainer.exploration import learning_rate_factor
from cropsteer_trainer.networks import Actor, Critics
from cropsteer_trainer.replay import Batch
from cropsteer_trainer.settings import Settings


class Sizes(NamedTuple):
    #: What the actor sees. The critics see the whole state, which starts with these.
    features: int
    state: int
    actions: int


class ActorCritic(nn.Module, ABC):
    def __init__(self, sizes: Sizes, settings: Settings, critics: int, stochastic: bool) -> None:
        super().__init__()
        self.sizes, self.settings = sizes, settings
        self.actor = Actor(sizes.features, sizes.actions, settings, stochastic)
        self.critics = Critics(sizes.state, sizes.actions, settings, critics)
        self.target_critics = deepcopy(self.critics).requires_grad_(False)
        self._actor_step = Descent(list(self.actor.parameters()), settings.max_grad_norm)
        self._critic_step = Descent(list(self.critics.parameters()), settings.max_grad_norm)
        self._followers: list[Tensor] = list(self.target_critics.parameters())
        self._leaders = [weights.detach() for weights in self.critics.parameters()]
        self.updates = 0
        self.progress = 0.0

    @abstractmethod
    def explore(self, features: Tensor, noise: Tensor) -> Tensor:
        """The action to try, given standard normal `noise`."""

    @abstractmethod
    def value(self, states: Tensor) -> Tensor:
        """What `states` are worth, by the target networks."""

    @abstractmethod
    def actor_loss(self, states: Tensor) -> Tensor: ...

    def set_progress(self, progress: float) -> None:
        """Move every schedule to this share of the budget."""
        self.progress = progress
        factor = learning_rate_factor(self.settings.lr_schedule, progress)
        self._actor_step.rate = factor * self.settings.actor_lr
        self._critic_step.rate = factor * self.settings.critic_lr

    def update(self, batch: Batch) -> Tensor:
        """One update of the critics and, when it is due, of the actor. Gives the critics' loss."""
        with torch.inference_mode():
            later_values = self.value(batch.later_states)
        targets = torch.addcmul(batch.returns, batch.discounts, later_values)
        values = self.critics.forward(batch.states, batch.actions)
        critic_loss = nn.functional.mse_loss(values, targets.expand_as(values))
        self._critic_step.lower(critic_loss)

        self.updates += 1
        if self.updates % self.settings.policy_delay == 0:
            self._actor_step.lower(self.actor_loss(batch.states))
            torch._foreach_lerp_(self._followers, self._leaders, self.settings.tau)
        return critic_loss.detach()

    def penalised(self, loss: Tensor, mean: Tensor) -> Tensor:
        """`loss`, plus a cost for driving the actor's tanh to where its gradient vanishes."""
        weight = self.settings.saturation_penalty
        return loss.add(mean.square().mean(), alpha=weight) if weight else loss

    def get_extra_state(self) -> dict[str, float]:
        return {"updates": self.updates}

    def set_extra_state(self, state: dict[str, float]) -> None:
        vars(self).update(state)
