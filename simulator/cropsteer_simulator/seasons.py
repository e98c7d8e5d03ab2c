"""Plays a batch of seasons in lockstep: the rules, over either engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cropsteer.errors import UserError
from cropsteer.limits import Limits
from cropsteer.variables import ACTIONS, OBSERVATIONS, Float32, Float64
from cropsteer_simulator import rules
from cropsteer_simulator.engines import Engine
from cropsteer_simulator.task import Task

EngineName = Literal["fast", "pcse"]

NO_INPUTS: Float32 = np.full(len(ACTIONS), -1.0, np.float32)


class Seasons:
    """A season for each entry of `years`. The fast engine is quickest with equal years adjacent.

    The arrays that it holds and returns are overwritten by the next step.
    """

    def __init__(
        self, task: Task, years: Sequence[int], engine: EngineName = "fast", threads: int = 1
    ) -> None:
        self.task, self.years = task, tuple(map(int, years))
        self.engine = _engine(engine, task, self.years, threads)
        count = len(self.years)
        self.day, self.finished = 0, True
        self.state = self.engine.state
        self.observations: Float32 = np.zeros((count, len(OBSERVATIONS)), np.float32)
        self.physical_actions: Float64 = np.zeros((count, len(ACTIONS)))
        self.ended = np.zeros(count, np.bool_)
        self._accounts = np.zeros((count, rules.ACCOUNT_COLUMNS))
        self.applied = self._accounts[:, rules.APPLIED]
        self.passes = self._accounts[:, rules.PASSES]
        self.revenue = self._accounts[:, rules.REVENUE]
        self.profit = self._accounts[:, rules.PROFIT]
        self.rewards = self._accounts[:, rules.REWARD]
        self.crop_yield = self.state[:, OBSERVATIONS.index("TWSO")]
        self.limits, self._terms = Limits(task.scenario), rules.terms(task)
        self._action_ranges = rules.repeat_ranges(ACTIONS, count)
        self._observation_ranges = rules.repeat_ranges(task.scenario.observations, count)

    def __len__(self) -> int:
        return len(self.years)

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The days that each season has run."""
        return self._accounts[:, rules.DAYS].astype(np.int64)

    def reset(self) -> Float32:
        self.day, self.finished = 0, False
        self._accounts[:] = self.ended[:] = False
        self.engine.reset()
        rules.scale(self.state, self._observation_ranges, self.observations)
        return self.observations

    def allowed(self, actions: Float32) -> Float32:
        """Scaled `actions` as the next step would carry them out."""
        return ACTIONS.scale(self.limits.enforce(ACTIONS.unscale(actions), self.applied))

    def step(self, actions: ArrayLike) -> tuple[Float32, Float64, NDArray[np.bool_]]:
        """The next day under scaled `actions`. A season that has ended stays so and earns 0."""
        if self.finished:
            raise RuntimeError("no season is running: call reset()")
        scaled, physical = np.ascontiguousarray(actions, np.float32), self.physical_actions
        if scaled.shape != physical.shape:
            raise ValueError(f"actions should have shape {physical.shape}, not {scaled.shape}")
        if not rules.unscale(scaled, self._action_ranges, physical):
            name = ACTIONS.names[np.isnan(scaled).any(axis=0).argmax()]
            raise UserError(f"the action {name} is not a number on day {self.day + 1}")
        if (limits := self.limits).binding:
            rules.enforce(physical, self._accounts, limits.low, limits.high, limits.caps)
        self.day += 1
        self.engine.step(self.day, physical)
        rules.scale(self.state, self._observation_ranges, self.observations)
        self.finished = not rules.settle(
            self.day, physical, self.state, self._terms, self._accounts, self.ended
        )
        return self.observations, self.rewards, self.ended


def _engine(name: EngineName, task: Task, years: Sequence[int], threads: int) -> Engine:
    # Each engine is slow to import, and most runs need one.
    if name == "fast":
        from cropsteer_simulator.engines.fast.engine import FastEngine

        return FastEngine(task, years, threads)
    if name == "pcse":
        from cropsteer_simulator.engines.reference import PcseEngine

        return PcseEngine(task, years)
    raise UserError(f"there is no engine {name!r}: use fast or pcse")


def play(seasons: Seasons, act: Callable[[Seasons], Float32]) -> Float64:
    """Play from emergence to the end, asking `act` each day, and return the profits."""
    seasons.reset()
    while not seasons.finished:
        seasons.step(act(seasons))
    return seasons.profit.copy()


@dataclass(frozen=True)
class Trace:
    """One season, a row a day: the actions as carried out, and what followed them."""

    actions: Float64
    observations: Float32
    states: Float64
    rewards: Float64
    profit: float
    revenue: float
    crop_yield: float
    applied: Float64
    passes: int


def replay(task: Task, year: int, actions: Float32, engine: EngineName = "fast") -> Trace:
    """Play scaled `actions` [days, 13]. Rows past the season's end are not used."""
    if len(actions) < (days := task.season_days(year)):
        raise UserError(
            f"the season of {year} has {days} days, but the actions cover {len(actions)}"
        )
    season = Seasons(task, [year], engine)
    season.reset()
    daily = (season.physical_actions, season.observations, season.state, season.rewards)
    rows = []
    while not season.finished:
        season.step(actions[None, season.day])
        rows.append([values[0].copy() for values in daily])
    carried_out, observations, states, rewards = map(np.array, zip(*rows, strict=True))
    return Trace(
        carried_out,
        observations,
        states,
        rewards,
        profit=float(season.profit[0]),
        revenue=float(season.revenue[0]),
        crop_yield=float(season.crop_yield[0]),
        applied=season.applied[0],
        passes=int(season.passes[0]),
    )
