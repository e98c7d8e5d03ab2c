"""Lays a batch of seasons out in blocks, and runs the blocks on one thread or several."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import numpy as np

from cropsteer.limits import Limits
from cropsteer.variables import ACTIONS, OBSERVATIONS, WEATHER_ACTIONS, Float64
from cropsteer_simulator.engines.fast.calendar import calendar
from cropsteer_simulator.engines.fast.constants import constants
from cropsteer_simulator.engines.fast.day import run_day
from cropsteer_simulator.engines.fast.state import BLOCK, STATE
from cropsteer_simulator.task import Task

_CACHE_LINE = 64  # bytes


class FastEngine:
    def __init__(self, task: Task, years: Sequence[int], threads: int = 1) -> None:
        sets_weather = Limits(task.scenario).controlled[WEATHER_ACTIONS]
        self._constants = constants(task.parameters, sets_weather)
        calendars = {year: calendar(task.parameters, task.year(year)) for year in set(years)}
        longest = max(calendars.values(), key=len)
        self._calendar = np.zeros((len(calendars), len(longest)), longest.dtype)
        for row, days in zip(self._calendar, calendars.values(), strict=True):
            row[: len(days)] = days

        places, start = [], 0
        for year, run in groupby(years):
            end = start + len(list(run))
            index, last_day = list(calendars).index(year), task.season_days(year)
            places += [(index, last_day, i, min(BLOCK, end - i)) for i in range(start, end, BLOCK)]
            start = end
        # Vector loads that straddle two cache lines cost double.
        memory = np.zeros(len(places) * STATE.itemsize + _CACHE_LINE, np.uint8)
        aligned = memory[-memory.ctypes.data % _CACHE_LINE :]
        self._blocks = aligned[: len(places) * STATE.itemsize].view(STATE)
        self._blocks[["year", "last_day", "first_season", "seasons"]] = places
        self._in_use = np.arange(BLOCK) < self._blocks["seasons"][:, None]

        self._shares = np.array_split(self._blocks, min(threads, len(places)))
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))
        self.state: Float64 = np.zeros((len(years), len(OBSERVATIONS)))

    def reset(self) -> None:
        self.step(0, np.zeros((len(self.state), len(ACTIONS))))

    def step(self, day: int, actions: Float64) -> None:
        inputs = (self._calendar, self._constants, day, actions, self.state)
        others = [self._pool.submit(run_day, share, *inputs) for share in self._shares[1:]]
        run_day(self._shares[0], *inputs)
        for other in others:
            other.result()

    def peek(self, name: str) -> Float64:
        """A part of the state that is not observed, by its name in `state`, a row a season."""
        values: Float64 = np.moveaxis(self._blocks[name], -1, 1)[self._in_use]
        return values
