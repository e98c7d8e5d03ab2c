"""What the training loop learns on: a crop, or any Gymnasium task with continuous actions."""

import math
from collections.abc import Callable
from typing import Protocol

from torch import Tensor

from cropsteer.errors import UserError
from cropsteer_trainer.algorithms.actor_critic import Sizes
from cropsteer_trainer.crop_policy import Correction
from cropsteer_trainer.networks import Actor
from cropsteer_trainer.replay import Rollout


class DivergedError(UserError):
    def __init__(self) -> None:
        super().__init__(
            "training diverged: its numbers are no longer finite. Nothing was published. "
            "Lower --actor-lr, --critic-lr or --reward-scale."
        )


def finite(values: Tensor) -> Tensor:
    if not math.isfinite(values.detach().sum()):
        raise DivergedError
    return values


class Problem(Protocol):
    sizes: Sizes
    #: Only a crop can have one.
    correction: Correction | None

    def play_round(self, choose: Callable[[Tensor], Tensor]) -> Rollout:
        """Play on, with actions in [-1, 1] that `choose` gives for the actor's features."""

    def score(self, actor: Actor) -> float:
        """The actor's mean return, on the same episodes each time."""
