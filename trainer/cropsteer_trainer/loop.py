"""The one training loop: play a round, learn from replay, and keep the best actor."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

from cropsteer_trainer.algorithms.actor_critic import ActorCritic
from cropsteer_trainer.algorithms.sac import Sac
from cropsteer_trainer.algorithms.td3 import Ddpg, Td3
from cropsteer_trainer.crop_policy import Correction
from cropsteer_trainer.exploration import Noise
from cropsteer_trainer.networks import Actor
from cropsteer_trainer.problems import Problem, finite
from cropsteer_trainer.replay import Replay, n_step_transitions
from cropsteer_trainer.settings import Algorithm, Settings

_AGENTS = {"sac": Sac, "td3": Td3, "ddpg": Ddpg}
# Beside a tuned rule, a gain under this share of the score is luck, and fails in other years.
_LEAST_GAIN = 0.003


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Adam's moments decay into them, and some processors are very slow there."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Run:
    def __init__(
        self, problem: Problem, algorithm: Algorithm, settings: Settings, seed: int
    ) -> None:
        torch.set_num_threads(1)  # Small networks gain nothing from threads.
        torch.manual_seed(seed)
        self.problem, self.algorithm, self.settings, self.seed = problem, algorithm, settings, seed
        sizes = problem.sizes
        self.agent: ActorCritic = _AGENTS[algorithm](sizes, settings)
        self.best_actor = deepcopy(self.agent.actor).requires_grad_(False)
        self.best_score, self.best_step = -math.inf, 0
        self.steps, self.critic_loss = 0, 0.0
        #: (steps, score) for each evaluation so far.
        self.curve: list[tuple[int, float]] = []
        self.planner_help: list[str] = []
        self._replay = Replay(settings.replay_size, sizes.state, sizes.actions)
        self._noise = Noise((settings.parallel, sizes.actions), settings)

    @property
    def finished(self) -> bool:
        since_best = sum(steps > self.best_step for steps, _ in self.curve)
        return self.steps >= self.settings.steps or 0 < self.settings.patience <= since_best

    def advance(self) -> None:
        """One round, and a score if one is due."""
        settings, before = self.settings, self.steps
        self.agent.set_progress(before / settings.steps)
        with torch.no_grad():
            rollout = self.problem.play_round(self._explore)
        rollout = rollout._replace(rewards=rollout.rewards * settings.reward_scale)
        self._replay.add(n_step_transitions(rollout, settings.n_step, settings.gamma))
        self.steps += int(rollout.played.sum())
        if self.steps >= min(settings.warmup_steps, settings.steps):
            with _without_denormals():
                for _ in range(settings.updates_per_round):
                    loss = self.agent.update(self._replay.sample(settings.batch_size))
            self.critic_loss = float(finite(loss))
        period = settings.steps / settings.evaluations
        if self.steps // period > before // period or self.steps >= settings.steps:
            self.evaluate(self.agent.actor)

    def evaluate(self, actor: Actor) -> bool:
        """Score `actor`, and keep it and say so if it is the best yet."""
        with torch.no_grad():
            score = self.problem.score(actor)
        self.curve.append((self.steps, score))
        start_leads = "warm-start" in self.planner_help and self.best_step == 0
        margin = _LEAST_GAIN * abs(self.best_score) if start_leads else 0.0
        if best := score > self.best_score + margin:
            self.best_score, self.best_step = score, self.steps
            self.best_actor.load_state_dict(actor.state_dict())
        return best

    def _explore(self, features: Tensor) -> Tensor:
        if self.steps < self.settings.warmup_steps:
            return torch.erf(self._noise.draw() / math.sqrt(2))
        return self.agent.explore(features, self._noise.draw())

    def state_dict(self) -> dict[str, Any]:
        counts = ("steps", "best_score", "best_step", "curve", "planner_help")
        correction = self.problem.correction
        return {
            "counts": {name: getattr(self, name) for name in counts},
            "agent": self.agent.state_dict(),
            "best_actor": self.best_actor.state_dict(),
            "correction": correction and (correction.schedule, correction.feedback),
            # It is most of a checkpoint, and a finished run has no use for it.
            "replay": None if self.finished else self._replay.state_dict(),
            "noise": self._noise.value,
            "random": torch.get_rng_state(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state["counts"])
        self.agent.load_state_dict(state["agent"])
        self.best_actor.load_state_dict(state["best_actor"])
        self.problem.correction = state["correction"] and Correction(*state["correction"])
        if state["replay"]:
            self._replay.load_state_dict(state["replay"])
        self._noise.value = state["noise"]
        torch.set_rng_state(state["random"])
