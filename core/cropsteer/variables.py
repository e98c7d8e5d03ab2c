"""The 11 observations and 13 actions, and their linear map onto [-1, 1]."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]


class Variable(NamedTuple):
    name: str
    meaning: str
    unit: str
    low: float
    high: float


class Variables:
    """An ordered set of variables. Arrays hold them along their last axis."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._variables = {variable.name: variable for variable in variables}
        self.names = tuple(self._variables)
        self.low: Float64 = np.array([variable.low for variable in self], np.float64)
        self.high: Float64 = np.array([variable.high for variable in self], np.float64)
        self.half_range: Float64 = (self.high - self.low) / 2

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._variables.values())

    def __len__(self) -> int:
        return len(self._variables)

    def __getitem__(self, name: str) -> Variable:
        return self._variables[name]

    def index(self, name: str) -> int:
        return self.names.index(name)

    def with_ranges(self, ranges: Mapping[str, tuple[float, float]]) -> "Variables":
        return Variables(
            Variable(name, meaning, unit, *ranges.get(name, (low, high)))
            for name, meaning, unit, low, high in self
        )

    def scale(self, physical: ArrayLike) -> Float32:
        """Physical units to [-1, 1], clipped."""
        scaled = to_scaled(np.asarray(physical, np.float64), self.low, self.half_range)
        return scaled.astype(np.float32)

    def unscale(self, scaled: ArrayLike) -> Float64:
        """[-1, 1], clipped, to physical units."""
        return to_physical(np.asarray(scaled, np.float64), self.low, self.half_range)


# The simulator compiles these two for single numbers, so they use ufuncs alone.
def to_scaled(physical: Float64, low: Float64, half_range: Float64) -> Float64:
    return np.minimum(np.maximum((physical - low) / half_range - 1.0, -1.0), 1.0)


def to_physical(scaled: Float64, low: Float64, half_range: Float64) -> Float64:
    return low + (np.minimum(np.maximum(scaled, -1.0), 1.0) + 1.0) * half_range


OBSERVATIONS = Variables(
    [
        Variable("DVS", "development stage", "-", 0, 2),
        Variable("LAI", "leaf area index", "ha/ha", 0, 10),
        Variable("TAGP", "above-ground production", "kg/ha", 105, 30000),
        Variable("TWSO", "storage organs (yield)", "kg/ha", 0, 11000),
        Variable("TWLV", "leaves", "kg/ha", 68.25, 7500),
        Variable("TWST", "stems", "kg/ha", 36.75, 12500),
        Variable("TWRT", "roots", "kg/ha", 105, 4500),
        Variable("TRA", "transpiration", "cm/day", 0, 2),
        Variable("RD", "rooting depth", "cm", 10, 120),
        Variable("SM", "soil moisture", "cm3/cm3", 0.3, 0.57),
        Variable("WWLOW", "water in the soil profile", "cm", 54.177, 68.5),
    ]
)

ACTIONS = Variables(
    [
        Variable("IRRAD", "global radiation", "J/m2/day", 0, 4e7),
        Variable("TMIN", "minimum temperature", "C", -50, 60),
        Variable("TMAX", "maximum temperature", "C", -50, 60),
        Variable("VAP", "vapour pressure", "hPa", 0.06001, 199.2999),
        Variable("RAIN", "rainfall", "cm/day", 0, 25),
        Variable("E0", "potential evaporation from water", "cm/day", 0, 2.5),
        Variable("ES0", "potential evaporation from soil", "cm/day", 0, 2.5),
        Variable("ET0", "potential transpiration of a canopy", "cm/day", 0, 2.5),
        Variable("WIND", "wind speed", "m/s", 0, 100),
        Variable("IRRIGATE", "irrigation", "cm", 0, 50),
        Variable("N", "nitrogen fertiliser", "kg/ha", 0, 100),
        Variable("P", "phosphorus fertiliser", "kg/ha", 0, 100),
        Variable("K", "potassium fertiliser", "kg/ha", 0, 100),
    ]
)

# The first nine actions set the weather. The last four are doses, which cost money and add up.
WEATHER_ACTIONS = slice(0, 9)
DOSE_ACTIONS = slice(9, 13)
DOSES = Variables(list(ACTIONS)[DOSE_ACTIONS])
