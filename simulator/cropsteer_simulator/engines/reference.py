"""The `pcse` engine: each season runs on PCSE's own engine."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float64
from cropsteer_simulator.engines import FERTILISER_RECOVERY, IRRIGATION_EFFICIENCY
from cropsteer_simulator.engines.pcse_library import (
    Engine,
    ParameterProvider,
    WeatherDataProvider,
    forget_radiation,
    pcse,
)
from cropsteer_simulator.task import LONGEST_SEASON, Task
from cropsteer_simulator.weather.record import COLUMNS

_CONFIGURATION = str(Path(__file__).with_name("wofost_npk.conf").resolve())


class PcseEngine:
    def __init__(self, task: Task, years: Sequence[int]) -> None:
        self._task, self._years = task, years
        self._seasons: list[_Season] = []
        self.state: Float64 = np.zeros((len(years), len(OBSERVATIONS)))

    def reset(self) -> None:
        self._seasons = [_Season(self._task, year) for year in self._years]
        self._observe()

    def step(self, day: int, actions: Float64) -> None:
        for season, row in zip(self._seasons, actions.tolist(), strict=True):
            named = dict(zip(ACTIONS.names, row, strict=True))
            season.advance({name: named[name] for name in self._task.scenario.actions})
        self._observe()
        forget_radiation()

    def _observe(self) -> None:
        for row, season in zip(self.state, self._seasons, strict=True):
            today = season.get_output()[-1]
            row[:] = [today[name] for name in OBSERVATIONS.names]


class _SteeredWeather(WeatherDataProvider):  # type: ignore[misc]
    """The record, with the day's actions laid over it."""

    def __init__(self, task: Task, year: int) -> None:
        super().__init__()
        self.latitude, self.year = task.weather.latitude, task.year(year)
        self.actions: dict[str, float] = {}

    def __call__(self, day: date) -> SimpleNamespace:
        record = self.year.weather[(day - self.year.emergence).days].tolist()
        today = dict(zip(COLUMNS, record, strict=True)) | self.actions
        # Not PCSE's container, whose range check refuses real downpours.
        return SimpleNamespace(
            **today, LAT=self.latitude, DTEMP=(today["TEMP"] + today["TMAX"]) / 2
        )


class _Season(Engine):  # type: ignore[misc]
    def __init__(self, task: Task, year: int) -> None:
        values: dict[str, Any] = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in task.parameters.items()
        }
        emergence = task.year(year).emergence
        calendar = {
            "crop_name": "wheat",
            "variety_name": "scenario",
            "crop_start_date": emergence,
            "crop_start_type": "emergence",
            "crop_end_date": emergence + timedelta(LONGEST_SEASON + 1),
            "crop_end_type": "harvest",
            "max_duration": LONGEST_SEASON + 1,
        }
        campaign = {"CropCalendar": calendar, "TimedEvents": None, "StateEvents": None}
        super().__init__(
            ParameterProvider(cropdata=values),
            _SteeredWeather(task, year),
            [{emergence: campaign}],
            _CONFIGURATION,
        )

    def advance(self, actions: dict[str, float]) -> None:
        if self.kiosk["DVS"] < self.parameterprovider["DVSEND"]:
            self.weatherdataprovider.actions = actions
            self.run(days=1)

    def calc_rates(self, day: date, drv: SimpleNamespace) -> None:
        # Integration wipes the rates, a dose among them. So doses go in after it, here.
        water, *nutrients = (getattr(drv, name, 0.0) for name in DOSES.names)
        self._send_signal(pcse.signals.irrigate, amount=water, efficiency=IRRIGATION_EFFICIENCY)
        fertiliser = {}
        for nutrient, amount in zip("NPK", nutrients, strict=True):
            fertiliser[f"{nutrient}_amount"] = amount
            fertiliser[f"{nutrient}_recovery"] = FERTILISER_RECOVERY
        self._send_signal(pcse.signals.apply_npk, **fertiliser)
        super().calc_rates(day, drv)
