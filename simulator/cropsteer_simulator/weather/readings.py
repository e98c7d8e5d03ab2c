"""What a weather file states, before anything is filled in or derived."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cropsteer.variables import Float64

Days = NDArray[np.datetime64]

MAX_YEARS = 200
MAX_DAYS = MAX_YEARS * 365 + MAX_YEARS // 4
TOO_LONG = f"it is longer than the limit, {MAX_YEARS} years of daily weather"


@dataclass
class Readings:
    layout: str
    days: Days
    #: By the names and in the units of QUANTITIES. A missing value is NaN.
    columns: dict[str, Float64]
    #: Those of latitude, longitude, elevation, angstrom_a and angstrom_b that are known.
    site: dict[str, float]
    #: For each column, the file's name for it and its unit there.
    origins: dict[str, str]
    notes: list[str] = field(default_factory=list)
