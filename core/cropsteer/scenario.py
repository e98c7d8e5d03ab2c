"""A scenario as data: what a scenario file states, and what a policy version carries of it."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from cropsteer.validation import StrictModel
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Variables

# A name becomes a folder, an object key and a metric label.
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"

Years = Literal["odd", "even", "all"] | Annotated[tuple[int, ...], Field(min_length=1)]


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

    @field_validator("emergence")
    @classmethod
    def _comes_every_year(cls, text: str) -> str:
        try:
            date.fromisoformat(f"2001-{text}")
        except ValueError:
            raise ValueError('should be a day of every year as "MM-DD", such as "10-25"') from None
        return text

    def emergence_in(self, year: int) -> date:
        return date.fromisoformat(f"{year:04}-{self.emergence}")


class ModelFiles(StrictModel):
    """Parameter files in PCSE's format. One that is left out is PCSE's demonstration wheat."""

    crop: str | None = None
    soil: str | None = None
    site: str | None = None
    overrides: dict[str, float | tuple[float, ...]] = Field(default_factory=dict)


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
    name: str = Field(pattern=NAME_PATTERN)
    weather: WeatherSource
    season: Calendar = Calendar()
    model: ModelFiles = ModelFiles()
    prices: Prices
    # Only the actions named here are the farm's to set.
    actions: dict[str, Control] = Field(min_length=1)
    observation_ranges: dict[str, tuple[float, float]] = Field(default_factory=dict)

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
