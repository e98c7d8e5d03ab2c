"""Potential evaporation, as WOFOST expects it: FAO-56 for a canopy, Penman for water and soil.

Equation numbers are those of FAO Irrigation and Drainage Paper 56 (Allen et al., 1998).
"""

from typing import NamedTuple

import numpy as np

from cropsteer.variables import Float64

_LATENT_HEAT = 2.45e6  # J to evaporate 1 mm from 1 m2
_WATER_ALBEDO, _SOIL_ALBEDO, _GRASS_ALBEDO = 0.05, 0.15, 0.23


class Air(NamedTuple):
    radiation: Float64  # J/m2/day
    top_of_atmosphere: Float64  # J/m2/day
    tmin: Float64  # C
    tmax: Float64  # C
    vapour_pressure: Float64  # hPa
    wind: Float64  # m/s at 2 m
    elevation: float  # m

    @property
    def temperature(self) -> Float64:
        return (self.tmin + self.tmax) / 2

    @property
    def transmission(self) -> Float64:
        """The share of the sun's radiation that reaches the ground; 0 in the polar night."""
        return self.radiation / np.where(self.top_of_atmosphere > 0, self.top_of_atmosphere, np.inf)


def saturated_vapour_pressure(temperature: Float64) -> Float64:
    """In hPa (equation 11)."""
    return 6.108 * np.exp(17.27 * temperature / (temperature + 237.3))


def mean_saturated_vapour_pressure(tmin: Float64, tmax: Float64) -> Float64:
    """In hPa (equation 12)."""
    return (saturated_vapour_pressure(tmin) + saturated_vapour_pressure(tmax)) / 2


def canopy_evaporation(air: Air) -> Float64:
    """ET0 in cm/day, by Penman-Monteith (equation 6). Pressures are in kPa here."""
    temperature = air.temperature
    psychrometric = 0.665e-3 * 101.3 * (1 - 0.0065 * air.elevation / 293) ** 5.26  # 7, 8
    slope = 409.8 * saturated_vapour_pressure(temperature) / (temperature + 237.3) ** 2  # 13
    saturated = mean_saturated_vapour_pressure(air.tmin, air.tmax) / 10
    actual = np.minimum(air.vapour_pressure / 10, saturated)

    emitted = 4.903e-3 * ((air.tmin + 273.16) ** 4 + (air.tmax + 273.16) ** 4) / 2
    clearness = air.transmission / (0.75 + 2e-5 * air.elevation)  # 37
    long_wave = emitted * (0.34 - 0.14 * np.sqrt(actual)) * (1.35 * clearness - 0.35)  # 39
    radiative = ((1 - _GRASS_ALBEDO) * air.radiation - long_wave) / _LATENT_HEAT
    aerodynamic = 900 / (temperature + 273) * air.wind * (saturated - actual)
    resistance = slope + psychrometric * (1 + 70 / 208 * air.wind)
    millimetres = (slope * radiative + psychrometric * aerodynamic) / resistance
    return np.where(air.top_of_atmosphere > 0, np.maximum(millimetres, 0) / 10, 0.0)


def water_and_soil_evaporation(air: Air, angstrom: tuple[float, float]) -> tuple[Float64, Float64]:
    """E0 and ES0 in cm/day, by Penman (1948) in the form of Frere and Popov (1979)."""
    temperature = air.temperature
    psychrometric = 0.67 * np.exp(-0.034 * air.elevation / (temperature + 273))
    saturated = 6.10588 * np.exp(17.32491 * temperature / (temperature + 238.102))
    slope = 238.102 * 17.32491 * saturated / (temperature + 238.102) ** 2
    actual = np.minimum(air.vapour_pressure, saturated)

    sunny_share = np.clip((air.transmission - angstrom[0]) / angstrom[1], 0, 1)
    emitted = 5.670373e-8 * 86400 * (temperature + 273) ** 4
    long_wave = emitted * (0.56 - 0.079 * np.sqrt(actual)) * (0.1 + 0.9 * sunny_share)
    wind_weight = 0.54 + 0.35 * np.clip((air.tmax - air.tmin - 12) / 4, 0, 1)
    aerodynamic = 0.26 * (saturated - actual) * (0.5 + wind_weight * air.wind)

    def from_surface(albedo: float) -> Float64:
        radiative = ((1 - albedo) * air.radiation - long_wave) / _LATENT_HEAT
        millimetres = (slope * radiative + psychrometric * aerodynamic) / (slope + psychrometric)
        return np.maximum(millimetres, 0) / 10

    return from_surface(_WATER_ALBEDO), from_surface(_SOIL_ALBEDO)
