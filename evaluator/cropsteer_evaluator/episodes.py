"""Plays a policy's numbered episodes. A number and a seed fix an episode's year and its noise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cropsteer.errors import UserError
from cropsteer.policy.runtime import Policy
from cropsteer.variables import ACTIONS, DOSES, Float32
from cropsteer_simulator.seasons import EngineName, Seasons, play
from cropsteer_simulator.task import Task

Numbers = NDArray[np.int64]
Outcomes = NDArray[np.void]
OUTCOME = np.dtype(
    [("year", int), ("profit", float), ("yield", float), ("doses", float, len(DOSES))]
)


@dataclass(frozen=True)
class Episodes:
    """Episodes take the test years in turn. With no seed they have no noise, as when served."""

    task: Task
    numbers: Numbers
    seed: int | None

    @classmethod
    def each_year(cls, task: Task) -> "Episodes":
        return cls(task, np.arange(len(task.test_years)), None)

    @property
    def years(self) -> list[int]:
        years: list[int] = np.take(self.task.test_years, self.numbers, mode="wrap").tolist()
        return years

    def batches(self, largest: int) -> list["Episodes"]:
        """Equal parts, with equal years adjacent."""
        in_order = self.numbers[np.argsort(self.years, kind="stable")]
        parts = np.array_split(in_order, -(-len(in_order) // largest))
        return [Episodes(self.task, numbers, self.seed) for numbers in parts]

    def play(self, policy: Policy, engine: EngineName = "fast") -> Outcomes:
        return self._play(self._actor(policy), engine)

    def record(self, policy: Policy) -> tuple[Outcomes, Float32]:
        """The outcomes, and the scaled actions [episodes, days, 13] that led to them."""
        act, days = self._actor(policy), []

        def recording(seasons: Seasons) -> Float32:
            days.append(act(seasons))
            return days[-1]

        return self._play(recording, "fast"), np.stack(days, axis=1)

    def _play(self, act: Callable[[Seasons], Float32], engine: EngineName) -> Outcomes:
        seasons = Seasons(self.task, self.years, engine)
        outcomes = np.empty(len(seasons), OUTCOME)
        outcomes["profit"] = play(seasons, act)
        outcomes["year"] = seasons.years
        outcomes["yield"] = seasons.crop_yield
        outcomes["doses"] = seasons.applied
        return outcomes

    def _actor(self, policy: Policy) -> Callable[[Seasons], Float32]:
        days = max(map(self.task.season_days, set(self.years)))
        noise = np.zeros((len(self.numbers), days, len(ACTIONS)), np.float32)
        if self.seed is not None:
            for number, rows in zip(self.numbers.tolist(), noise, strict=True):
                np.random.default_rng([self.seed, number]).standard_normal(None, np.float32, rows)

        def act(seasons: Seasons) -> Float32:
            today = np.ascontiguousarray(noise[:, seasons.day])
            try:
                return policy.act(seasons.observations, today, seasons.applied)
            except Exception as error:  # ONNX Runtime's errors share no base class.
                raise UserError(f"the graph fails on day {seasons.day + 1}: {error}") from None

        return act


def ranked(profits: NDArray[np.float64]) -> dict[str, int]:
    order = np.argsort(profits, kind="stable").tolist()
    return {"best": order[-1], "median": order[len(order) // 2], "worst": order[0]}
