"""Any Gymnasium task whose observations and actions are boxes of numbers."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from cropsteer.errors import UserError
from cropsteer_trainer.algorithms.actor_critic import Sizes
from cropsteer_trainer.crop_policy import Correction
from cropsteer_trainer.networks import Actor
from cropsteer_trainer.problems import finite
from cropsteer_trainer.replay import Rollout

_STEPS_A_ROUND = 64
_SCORED_EPISODES = 10
_LONGEST_EPISODE = 10_000  # steps, for a task with no limit of its own
_UNBOUNDED, _ORDINARY_SIZES = 1e6, (1, 10)

Environment = gymnasium.Env[Any, Any]


class GymnasiumProblem:
    correction: Correction | None = None

    def __init__(self, identifier: str, parallel: int) -> None:
        self._identifier = identifier
        self._copies = [self._make() for _ in range(parallel)]
        seen, chosen = self._copies[0].observation_space, self._copies[0].action_space
        if not (isinstance(chosen, Box) and chosen.is_bounded()):
            raise UserError(f"{identifier} needs bounded, continuous actions, but has {chosen}")
        if not isinstance(seen, Box):
            raise UserError(f"{identifier} needs a box of numbers to observe, but has {seen}")
        self._observations, self._actions = _Span(seen, keep_ordinary=True), _Span(chosen)
        self._shape = chosen.shape
        self.sizes = Sizes(seen.low.size, seen.low.size, chosen.low.size)
        self._now: list[Any] = []

    def play_round(self, choose: Callable[[Tensor], Tensor]) -> Rollout:
        if not self._now:
            self._now = [copy.reset(seed=int(torch.randint(2**31, ())))[0] for copy in self._copies]
        states, actions, outcomes = [], [], []
        for _ in range(_STEPS_A_ROUND):
            states.append(self._see(self._now))
            actions.append(choose(states[-1]))
            for index, action in enumerate(self._carry_out(actions[-1])):
                observation, reward, ended, cut, _ = self._copies[index].step(action)
                outcomes.append((np.array(observation), float(reward), ended, ended or cut))
                self._now[index] = self._copies[index].reset()[0] if ended or cut else observation
        following, *rest = zip(*outcomes, strict=True)
        rewards, terminal, last = (
            torch.tensor(np.reshape(part, (len(states), -1))) for part in rest
        )
        next_states = self._see(list(following)).reshape(len(states), len(self._copies), -1)
        played = torch.ones_like(last)
        return Rollout(
            torch.stack(states),
            torch.stack(actions),
            rewards.float(),
            next_states,
            terminal,
            last,
            played,
        )

    def score(self, actor: Actor, episodes: int = _SCORED_EPISODES, first_seed: int = 0) -> float:
        """The mean return without noise."""
        running = [self._make() for _ in range(episodes)]
        now = [copy.reset(seed=first_seed + index)[0] for index, copy in enumerate(running)]
        total = 0.0
        while running:
            actions = self._carry_out(actor(self._see(now)))
            steps = [
                (copy, copy.step(action)) for copy, action in zip(running, actions, strict=True)
            ]
            total += sum(float(step[1]) for _, step in steps)
            steps = [(copy, step) for copy, step in steps if not (step[2] or step[3])]
            running, now = [copy for copy, _ in steps], [step[0] for _, step in steps]
        return total / episodes

    def policy(self, actor: Actor) -> nn.Module:
        return _Policy(actor, self._observations, self._actions)

    def _make(self) -> Environment:
        try:
            environment = gymnasium.make(self._identifier, disable_env_checker=True)
        except (gymnasium.error.Error, ModuleNotFoundError) as error:
            raise UserError(f"cannot make the task {self._identifier}: {error}") from None
        return gymnasium.wrappers.TimeLimit(environment, _LONGEST_EPISODE)

    def _see(self, observations: list[Any]) -> Tensor:
        flat = np.array(observations, np.float32).reshape(len(observations), -1)
        return self._observations.to_unit(torch.from_numpy(flat))

    def _carry_out(self, chosen: Tensor) -> Any:
        return self._actions.from_unit(finite(chosen)).numpy().reshape(-1, *self._shape)


class _Span:
    """Maps a box onto [-1, 1]. A side that has no bounds stays as it is."""

    def __init__(self, box: Box, keep_ordinary: bool = False) -> None:
        bounded = (box.low > -_UNBOUNDED) & (box.high < _UNBOUNDED) & (box.low < box.high)
        if keep_ordinary:  # Such bounds are often far wider than what is ever seen.
            size = np.maximum(abs(box.low), abs(box.high))
            bounded &= (size < _ORDINARY_SIZES[0]) | (size > _ORDINARY_SIZES[1])
        low = torch.tensor(np.where(bounded, box.low, -1).ravel(), dtype=torch.float32)
        high = torch.tensor(np.where(bounded, box.high, 1).ravel(), dtype=torch.float32)
        self._middle, self._half = (high + low) / 2, (high - low) / 2

    def to_unit(self, values: Tensor) -> Tensor:
        return (values - self._middle) / self._half

    def from_unit(self, values: Tensor) -> Tensor:
        return values * self._half + self._middle


class _Policy(nn.Module):
    """From the task's own observations, flattened, to its own actions."""

    def __init__(self, actor: Actor, observations: _Span, actions: _Span) -> None:
        super().__init__()
        self.actor, self._observations, self._actions = actor, observations, actions

    def forward(self, observation: Tensor, noise: Tensor) -> Tensor:
        return self._actions.from_unit(self.actor(self._observations.to_unit(observation), noise))
