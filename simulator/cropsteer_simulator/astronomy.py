"""The sun's path over a day, after Goudriaan and van Laar, as WOFOST computes it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cropsteer.variables import Float64

_AXIAL_TILT = np.radians(23.45)
# Plants sense day from when the sun is 4 degrees below the horizon.
_TWILIGHT = np.radians(4.0)


class Sun(NamedTuple):
    """The sine of the sun's height is `offset + amplitude * cos(hour angle)`."""

    offset: Float64
    amplitude: Float64
    day_length: Float64  # h
    photoperiod: Float64  # h
    solar_constant: Float64  # W/m2
    top_of_atmosphere: Float64  # J/m2/day
    #: The day's integral of sin(height) * (1 + 0.4 sin(height)), in s: a low sun shines weaker.
    effective_height: Float64


def sun(day_of_year: ArrayLike, latitude: float) -> Sun:
    day = np.asarray(day_of_year, np.float64)
    declination = -np.arcsin(np.sin(_AXIAL_TILT) * np.cos(2 * np.pi * (day + 10) / 365))
    offset = np.sin(np.radians(latitude)) * np.sin(declination)
    amplitude = np.cos(np.radians(latitude)) * np.cos(declination)

    def hours_above(depression: float) -> Float64:
        ratio = np.clip((offset + np.sin(depression)) / amplitude, -1, 1)
        hours: Float64 = 12 * (1 + 2 * np.arcsin(ratio) / np.pi)
        return hours

    day_length = hours_above(0.0)
    arc = amplitude * np.sqrt(1 - np.clip(offset / amplitude, -1, 1) ** 2) / np.pi
    solar_constant = 1370 * (1 + 0.033 * np.cos(2 * np.pi * day / 365))
    steady = offset + 0.4 * (offset**2 + 0.5 * amplitude**2)
    return Sun(
        offset=offset,
        amplitude=amplitude,
        day_length=day_length,
        photoperiod=hours_above(_TWILIGHT),
        solar_constant=solar_constant,
        top_of_atmosphere=solar_constant * 3600 * (day_length * offset + 24 * arc),
        effective_height=3600 * (day_length * steady + 12 * arc * (2 + 1.2 * offset)),
    )
