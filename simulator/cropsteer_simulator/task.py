"""A scenario joined with its weather and parameters: all that it takes to play its seasons."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np

from cropsteer.errors import UserError
from cropsteer.policy.bundle import Bundle
from cropsteer.scenario import Scenario, Years
from cropsteer.variables import Float64
from cropsteer_simulator.astronomy import Sun, sun
from cropsteer_simulator.parameters import Parameters
from cropsteer_simulator.phenology import development
from cropsteer_simulator.scenarios import NAMED_WEATHER, load_scenario
from cropsteer_simulator.weather.files import read_weather
from cropsteer_simulator.weather.record import COLUMNS, Weather
from cropsteer_simulator.weather.sources import load_weather

LONGEST_SEASON = 365  # days
WEATHER_ATTACHMENT = "weather.npz"


@dataclass(frozen=True, eq=False)
class Year:
    """What no action changes in a season. Arrays run from emergence, day 0, to its last day."""

    emergence: date
    weather: Float64
    sun: Sun
    stage: Float64

    @property
    def days(self) -> int:
        return len(self.stage) - 1


class Task:
    def __init__(self, scenario: Scenario, weather: Weather) -> None:
        self.scenario, self.weather = scenario, weather
        self.parameters = Parameters(scenario.model.overrides)
        self._years: dict[int, Year] = {}
        self._left_out: dict[int, str] = {}
        self.train_years = self._usable(scenario.season.train_years, "training")
        self.test_years = self._usable(scenario.season.test_years, "test")
        self.notes = (*weather.notes, *(why for _, why in sorted(self._left_out.items())))
        # Equal sets ask for a score on the training years, as in PCSE-v0. An overlap is a slip.
        both = sorted(set(self.train_years) & set(self.test_years))
        if both and self.train_years != self.test_years:
            raise UserError(f"{both[0]} is both a training year and a test year: keep them apart")
        if len(both) > 1:
            self.notes += ("the test years are the training years, so scores will flatter",)

    def year(self, year: int) -> Year:
        if year not in self._years:
            if year not in (span := self.weather.years):
                raise UserError(f"{year} is outside the weather record of {span[0]} to {span[-1]}")
            emergence = self.scenario.season.emergence_in(year)
            self.add_year(year, emergence, self.weather.window(emergence, LONGEST_SEASON + 1))
        return self._years[year]

    def season_days(self, year: int) -> int:
        return self.year(year).days

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two tasks if, and only if, their profits can be compared."""
        rules = self.scenario.model_dump(exclude={"name", "weather", "model", "season"})
        rules["actions"] = sorted(rules["actions"].items())
        rules["observation_ranges"] = sorted(rules["observation_ranges"].items())
        years = (self.train_years, self.test_years, self.scenario.season.emergence)
        digest = sha256(
            repr((rules, sorted(self.parameters.items()), years, self.weather.latitude)).encode()
        )
        for year in (*self.train_years, *self.test_years):
            # Derived evaporation differs between processors in its last bits.
            digest.update(self.year(year).weather.astype(np.float32).round(3).tobytes())
        return digest.hexdigest()

    def attachments(self) -> dict[str, bytes]:
        """What a policy version has to carry, to be scored on a machine with no network."""
        if self.scenario.weather.source == "wageningen":
            return {}
        return {WEATHER_ATTACHMENT: self.weather.to_bytes()}

    def add_year(self, year: int, emergence: date, weather: Float64) -> None:
        """Lay out a season, from a year of `weather` that starts at `emergence`."""
        dates = np.datetime64(emergence) + np.arange(len(weather))
        day_of_year = (dates - dates.astype("datetime64[Y]")).astype(int) + 1
        sky = sun(day_of_year, self.weather.latitude)
        temperature = np.nan_to_num(weather[:, COLUMNS.index("TEMP")])
        stage = development(self.parameters, temperature, sky.photoperiod)
        season = slice(len(stage))
        if len(gaps := np.flatnonzero(np.isnan(weather[season]).any(axis=1))):
            day = emergence + timedelta(int(gaps[0]))
            raise UserError(f"the season of {year} has no weather from {day}")
        sky = Sun(*(part[season] for part in sky))
        self._years[year] = Year(emergence, weather[season], sky, stage)

    def _usable(self, years: Years, purpose: str) -> tuple[int, ...]:
        if isinstance(years, str):
            remainders = {"odd": (1,), "even": (0,), "all": (0, 1)}[years]
            years = tuple(year for year in self.weather.years if year % 2 in remainders)
        faults = {}
        for year in years:
            try:
                self.year(year)
            except UserError as error:
                faults[year] = str(error)
        self._left_out |= {year: f"left out {year}: {why}" for year, why in faults.items()}
        if usable := tuple(sorted(set(years) - faults.keys())):
            return usable
        why = "; ".join(list(faults.values())[:3]) or "the record holds none of those asked for"
        raise UserError(f"the weather covers no {purpose} year: {why}")


def load_task(scenario: str, weather: Path | None = None) -> Task:
    """The task of a built-in scenario or a scenario file, on its own weather or on `weather`."""
    return _with_weather(load_scenario(scenario), weather)


def task_of(bundle: Bundle, weather: Path | None = None) -> Task:
    """The task that a policy version was made for, on its own weather or on `weather`."""
    scenario = bundle.manifest.scenario
    if weather is None and WEATHER_ATTACHMENT in bundle.attachments:
        return Task(scenario, Weather.from_bytes(bundle.attachments[WEATHER_ATTACHMENT]))
    if weather is None and scenario.weather.source not in NAMED_WEATHER:
        raise UserError("this policy holds no weather: pass a file as --weather")
    return _with_weather(scenario, weather)


def _with_weather(scenario: Scenario, file: Path | None) -> Task:
    source = scenario.weather
    if file is None and source.source in NAMED_WEATHER:
        calendar = scenario.season
        train, test = calendar.train_years, calendar.test_years
        listed = train + test if isinstance(train, tuple) and isinstance(test, tuple) else None
        return Task(scenario, load_weather(source, listed and tuple(sorted(set(listed)))))
    file = file or Path(source.source)
    # A policy version names the file, and leaves out where it lay.
    named = source.model_copy(update={"source": f"file:{file.name}"})
    return Task(scenario.model_copy(update={"weather": named}), read_weather(file, source))
