"""The crop and soil model, twice: real PCSE as the reference, and a compiled copy for speed."""

from typing import Protocol

from cropsteer.variables import Float64

IRRIGATION_EFFICIENCY = 0.7
FERTILISER_RECOVERY = 0.7


class Engine(Protocol):
    """Moves a batch of seasons on by a day. It knows nothing of scaling, money or limits."""

    #: [seasons, 11]: the observations in physical units.
    state: Float64

    def reset(self) -> None:
        """Run day 0 on the recorded weather, with no inputs."""

    def step(self, day: int, actions: Float64) -> None:
        """Run `day` under physical `actions` [seasons, 13]. A mature crop stays as it is."""
