"""Exploration noise, and how settings change over a run."""

import math

import torch
from torch import Tensor

from cropsteer_trainer.settings import Settings


class Noise:
    """Standard normal at every step. Ornstein-Uhlenbeck noise also remembers its past."""

    def __init__(self, shape: tuple[int, int], settings: Settings) -> None:
        self._kept = 1 - settings.noise_reversion if settings.noise == "ou" else 0.0
        self.value = torch.randn(shape)

    def draw(self) -> Tensor:
        fresh = math.sqrt(1 - self._kept**2)
        self.value = torch.randn_like(self.value).mul_(fresh).add_(self.value, alpha=self._kept)
        return self.value


def learning_rate_factor(schedule: str, progress: float) -> float:
    factors = {"linear": 1 - progress, "cosine": (1 + math.cos(math.pi * progress)) / 2}
    return factors.get(schedule, 1.0)
