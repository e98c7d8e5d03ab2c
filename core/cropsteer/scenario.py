"""A scenario as data: what a scenario file states, and what a policy version carries of it."""

import re
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from cropsteer.validation import StrictModel
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Variables

# A name becomes a folder, an object key and a metric label.
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"

Years = Literal["odd", "even", "all"] | tuple[int, ...]


class WeatherSource(StrictModel):
    """`source` is "wageningen", "nasa-power" or a file. The site fills in what a file lacks."""

    source: str
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    elevation: float | None = Field(None, ge=-500, le=9000)


class Calendar(StrictModel):
    """A season belongs to the year in which its crop emerges."""

    emergence: str = "01-01"
    train_years: Years = "odd"
    test_years: Years = "even"

    @field_validator("emergence", mode="before")
    @classmethod
    def _comes_every_year(cls, text: Any) -> Any:
        try:
            date.fromisoformat(f"2001-{text}")
        except ValueError:
            raise ValueError('should be a day of every year as "MM-DD", such as "10-25"') from None
        return text

    @field_validator("train_years", "test_years", mode="before")
    @classmethod
    def _are_years(cls, years: Any) -> Any:
        if isinstance(years, str) and years.lower() in ("odd", "even", "all"):
            return years.lower()
        listed = years if isinstance(years, list | tuple) else [years]
        if not listed or any(type(year) is not int for year in listed):
            raise ValueError('should be "odd", "even", "all", or a list such as [2001, 2003]')
        return listed

    def emergence_in(self, year: int) -> date:
        return date.fromisoformat(f"{year:04}-{self.emergence}")


class ModelFiles(StrictModel):
    """Parameter files in PCSE's format. One that is left out is PCSE's demonstration wheat."""

    crop: str | None = None
    soil: str | None = None
    site: str | None = None
    overrides: dict[str, float | tuple[float, ...]] = Field(default_factory=dict)

    @field_validator("overrides", mode="before")
    @classmethod
    def _are_numbers(cls, overrides: Any) -> Any:
        for name, value in overrides.items() if isinstance(overrides, dict) else ():
            numbers = value if isinstance(value, list | tuple) else [value]
            if not all(type(x) is not bool and isinstance(x, int | float) for x in numbers):
                raise ValueError(f"{name} should be a number or a list of them, not {value!r}")
        return _in_capitals(overrides)


class Prices(StrictModel):
    """In $ a kg, a cm of water over a hectare, or a pass over a hectare."""

    grain: PositiveFloat
    water: NonNegativeFloat
    nitrogen: NonNegativeFloat
    phosphorus: NonNegativeFloat
    potassium: NonNegativeFloat
    # A day's irrigation is one pass, and its N, P and K together are another.
    field_pass: NonNegativeFloat = 0.0
    largest_paid_yield: PositiveFloat | None = None

    @property
    def doses(self) -> tuple[float, float, float, float]:
        return self.water, self.nitrogen, self.phosphorus, self.potassium


class Control(StrictModel):
    """The range of one action, in its physical unit. A dose is nothing, or `min` to `max`."""

    min: float | None = None
    max: float | None = None
    season_cap: NonNegativeFloat | None = None


class Scenario(StrictModel):
    name: str
    weather: WeatherSource
    season: Calendar = Calendar()
    model: ModelFiles = ModelFiles()
    prices: Prices
    # Only the actions named here are the farm's to set.
    actions: dict[str, Control] = Field(min_length=1)
    observation_ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)

    @field_validator("name")
    @classmethod
    def _is_plain(cls, name: str) -> str:
        if not re.fullmatch(NAME_PATTERN, name):
            raise ValueError("should be up to 63 lower-case letters, digits, - and _")
        return name

    @field_validator("actions", "observation_ranges", mode="before")
    @classmethod
    def _ignore_case(cls, table: Any) -> Any:
        return _in_capitals(table)

    @model_validator(mode="after")
    def _ranges_are_possible(self) -> Self:
        for name, control in self.actions.items():
            if name not in ACTIONS.names:
                raise ValueError(f"actions.{name} is none of {', '.join(ACTIONS.names)}")
            action = ACTIONS[name]
            low, high = self.action_range(name)
            if not action.low <= low <= high <= action.high:
                raise ValueError(
                    f"actions.{name} needs {action.low:g} <= min <= max <= {action.high:g} "
                    f"{action.unit}, but has min {low:g} and max {high:g}"
                )
            if control.season_cap is not None and name not in DOSES.names:
                raise ValueError(f"actions.{name}.season_cap: only a dose can have a cap")
            if control.season_cap is not None and not 0 < control.season_cap >= low:
                raise ValueError(f"actions.{name}.season_cap leaves no room for a single dose")
        if {"TMIN", "TMAX"} <= self.actions.keys() and (
            self.action_range("TMIN")[0] > self.action_range("TMAX")[1]
        ):
            raise ValueError("actions.TMIN is always above actions.TMAX")
        for name, (low, high) in self.observation_ranges.items():
            if name not in OBSERVATIONS.names or low >= high:
                raise ValueError(f"observation_ranges.{name} is not an observation's [low, high]")
        return self

    def action_range(self, name: str) -> tuple[float, float]:
        control, action = self.actions[name], ACTIONS[name]
        return (
            action.low if control.min is None else control.min,
            action.high if control.max is None else control.max,
        )

    @property
    def observations(self) -> Variables:
        return OBSERVATIONS.with_ranges(self.observation_ranges)

    @property
    def needs_totals(self) -> bool:
        """Whether acting takes the season's doses so far."""
        return any(control.season_cap is not None for control in self.actions.values())


def _in_capitals(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    if len(renamed := {name.upper(): value for name, value in table.items()}) < len(table):
        raise ValueError("names a variable twice, in different letter cases")
    return renamed
