"""The off-policy update that all three algorithms share."""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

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
        self._followers = list(self.target_critics.parameters())
        self._leaders = list(self.critics.parameters())
        self._updates = 0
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
        with torch.no_grad():
            targets = torch.addcmul(batch.returns, batch.discounts, self.value(batch.later_states))
        values = self.critics(batch.states, batch.actions)
        critic_loss = nn.functional.mse_loss(values, targets.expand_as(values))
        self._critic_step(critic_loss)

        self._updates += 1
        if self._updates % self.settings.policy_delay == 0:
            self._actor_step(self.actor_loss(batch.states))
            with torch.no_grad():
                torch._foreach_lerp_(self._followers, self._leaders, self.settings.tau)
        return critic_loss.detach()

    def saturation(self, mean: Tensor) -> Tensor:
        return self.settings.saturation_penalty * mean.square().mean()

    def get_extra_state(self) -> dict[str, Any]:
        steps = [self._actor_step.adam.state_dict(), self._critic_step.adam.state_dict()]
        return {"updates": self._updates, "optimisers": steps}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self._updates = state["updates"]
        self._actor_step.adam.load_state_dict(state["optimisers"][0])
        self._critic_step.adam.load_state_dict(state["optimisers"][1])


class Descent:
    """A step of Adam on some parameters. No gradient is computed for any others."""

    def __init__(self, parameters: list[nn.Parameter], max_norm: float) -> None:
        self.parameters, self._max_norm, self.rate = parameters, max_norm, 0.0
        self.adam = torch.optim.Adam(parameters, fused=True)

    def __call__(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters)
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        if self._max_norm:
            nn.utils.clip_grad_norm_(self.parameters, self._max_norm)
        self.adam.param_groups[0]["lr"] = self.rate
        self.adam.step()
