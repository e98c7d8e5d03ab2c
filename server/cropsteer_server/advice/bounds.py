"""What no field can be like. Such a value is a wrong unit or a broken sensor, so it is refused."""

from math import isnan

import numpy as np

from cropsteer.variables import DOSES, OBSERVATIONS, Float64, Variables
from cropsteer_server.advice.refusals import Invalid, Refusal

Faults = dict[int, Refusal]

_BIOMASS = (0, 200_000)
# Far wider than any crop needs: a value that is merely unusual is clipped and flagged instead.
POSSIBLE_OBSERVATIONS = OBSERVATIONS.with_ranges(
    {
        "DVS": (-0.1, 3),  # WOFOST counts from -0.1 at sowing.
        "LAI": (0, 100),
        **dict.fromkeys(("TAGP", "TWSO", "TWLV", "TWST", "TWRT"), _BIOMASS),
        "TRA": (0, 10),
        "RD": (0, 1000),
        "SM": (0, 1),
        "WWLOW": (0, 1000),
    }
)
POSSIBLE_TOTALS = DOSES.with_ranges({dose.name: (0, 366 * dose.high) for dose in DOSES})


class Bounds:
    """Holds rows of values to `possible`. Given `scaling`, the values are scaled by it."""

    def __init__(
        self, possible: Variables, prefix: str = "", scaling: Variables | None = None
    ) -> None:
        self._possible, self._prefix, self._scaling = list(possible), prefix, scaling
        limits = np.array([possible.low, possible.high])
        if scaling:
            rounding = np.array([[-1e-6], [1e-6]])  # Of a float32 that stands for a limit.
            limits = (limits - scaling.low) / scaling.half_range - 1 + rounding
        self.low, self.high = limits[:1], limits[1:]

    def faults(self, values: Float64) -> Faults:
        """The first impossible value of each row that has one."""
        possible = (values >= self.low) & (values <= self.high)
        if np.count_nonzero(possible) == possible.size:
            return {}
        rows = np.flatnonzero(~possible.all(axis=1))
        columns = possible[rows].argmin(axis=1)
        found = zip(rows.tolist(), columns.tolist(), values[rows, columns].tolist(), strict=True)
        return {row: Invalid(self._explain(column, value)) for row, column, value in found}

    def _explain(self, column: int, value: float) -> str:
        name, meaning, unit, low, high = self._possible[column]
        subject = f"{self._prefix}{name} ({meaning})"
        unit = "" if unit == "-" else f" {unit}"
        if isnan(value):
            return f"{subject} is missing or is not a number: give {low:g} to {high:g}{unit}"
        stated = f"{value:g}"
        if self._scaling:
            start, half_range = self._scaling.low[column], self._scaling.half_range[column]
            stated += f" scaled, or {float(start) + (value + 1) * float(half_range):g}{unit}"
        return f"{subject} is {stated}, but can only be {low:g} to {high:g}{unit}"
