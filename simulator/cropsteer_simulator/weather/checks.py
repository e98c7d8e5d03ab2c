"""Refuses readings that cannot be a site's daily weather."""

import numpy as np

from cropsteer.errors import UserError
from cropsteer.variables import Float64
from cropsteer_simulator.weather.quantities import QUANTITIES
from cropsteer_simulator.weather.readings import MAX_DAYS, TOO_LONG, Readings

_NEEDED = {
    "radiation (MJ/m2)": ("radiation", "sunshine"),
    "tmin (C)": ("tmin",),
    "tmax (C)": ("tmax",),
    "rain (mm)": ("rain",),
}
_SITE_BOUNDS = {
    "latitude": (-90, 90),
    "elevation": (-500, 9000),
    "angstrom_a": (-1, 1),
    "angstrom_b": (-1, 1),
}


def check_readings(readings: Readings) -> None:
    columns, days = readings.columns, readings.days
    stated = {name for name, values in columns.items() if not np.isnan(values).all()}
    if lacking := [heading for heading, names in _NEEDED.items() if stated.isdisjoint(names)]:
        raise UserError(f"it needs values in a column headed like {', '.join(map(repr, lacking))}")
    if np.ptp(days.view(int)) >= MAX_DAYS:
        raise UserError(f"{TOO_LONG}: its dates run from {days.min()} to {days.max()}")
    _check_site(readings.site)

    order = np.argsort(days, kind="stable")
    again = np.flatnonzero(days[order][1:] == days[order][:-1])
    for name, values in columns.items():
        first, second = values[order[again]], values[order[again + 1]]
        for day in days[order[again]][~np.isclose(first, second, equal_nan=True)][:1]:
            raise UserError(f"it has different rows for {day}, but needs one row a day")
        _, units, low, high = QUANTITIES[name]
        for row in np.flatnonzero((values < low) | (values > high))[:1]:
            raise UserError(
                f"{readings.origins[name]} comes to {values[row]:g} {units[0].name} on "
                f"{days[row]}, outside {low:g} to {high:g}: correct the unit or the value, "
                "or leave the cell empty"
            )
    for day in days[columns["tmin"] > columns["tmax"]][:1]:
        raise UserError(f"on {day} the minimum temperature is above the maximum")


def check_radiation(readings: Readings, radiation: Float64, top_of_atmosphere: Float64) -> None:
    """A wrong unit or hemisphere shows in the share of sunlight that reaches the ground."""
    sunlit = (top_of_atmosphere > 5e6) & ~np.isnan(radiation)
    if sunlit.sum() < 30:
        return
    share = radiation[sunlit] / top_of_atmosphere[sunlit]
    if share.mean() < 0.15 or np.mean(share > 1) > 0.05:
        origin = readings.origins.get("radiation") or readings.origins["sunshine"]
        raise UserError(
            f"{origin} is far too {'low' if share.mean() < 0.15 else 'high'} for the sun at "
            f"latitude {readings.site['latitude']:g}: check the unit and the latitude"
        )


def _check_site(site: dict[str, float]) -> None:
    if "latitude" not in site:
        raise UserError(
            "it states no latitude: add a first line such as 'latitude = 51.97', "
            "or set latitude under [weather] in a scenario file"
        )
    for name, (low, high) in _SITE_BOUNDS.items():
        if not low <= site.get(name, low) <= high:
            raise UserError(f"its {name} of {site[name]:g} is outside {low} to {high}")
