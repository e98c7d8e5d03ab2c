"""Makes a complete record of what a file states, and notes all that it fills in or derives."""

import numpy as np
from numpy.typing import NDArray

from cropsteer.errors import UserError
from cropsteer.variables import Float64
from cropsteer_simulator.astronomy import sun
from cropsteer_simulator.weather import evaporation
from cropsteer_simulator.weather.checks import check_radiation, check_readings
from cropsteer_simulator.weather.readings import Days, Readings
from cropsteer_simulator.weather.record import Weather

LONGEST_FILLED_GAP = 3  # days
# FAO-56: its wind where none was measured, its wind profile (equation 47) and Angstrom values.
_USUAL_WIND = 2.0
_WIND_FROM_10M = 4.87 / np.log(67.8 * 10 - 5.42)
_USUAL_ANGSTROM = (0.25, 0.50)
_ESSENTIAL = ("radiation", "tmin", "tmax", "rain")
# In the order of record.COLUMNS.
_RECORD = (
    "radiation",
    "tmin",
    "tmax",
    "vapour_pressure",
    "rain",
    "e0",
    "es0",
    "et0",
    "wind",
    "tmean",
)

Mask = NDArray[np.bool_]


def complete(readings: Readings) -> Weather:
    check_readings(readings)
    site, notes = readings.site, list(readings.notes)
    days = np.arange(readings.days.min(), readings.days.max() + 1)
    columns = {name: np.full(len(days), np.nan) for name in (*_RECORD, *readings.columns)}
    for name, values in readings.columns.items():
        columns[name][(readings.days - days[0]).view(int)] = values

    sky = sun((days - days.astype("datetime64[Y]")).view(int) + 1, site["latitude"])
    a, b = (abs(site.get(name, 0)) for name in ("angstrom_a", "angstrom_b"))
    angstrom = (a, b) if b else _USUAL_ANGSTROM
    if "sunshine" in columns:
        sunny_share = np.minimum(columns["sunshine"] / np.maximum(sky.day_length, 1e-9), 1)
        columns["radiation"] = sky.top_of_atmosphere * (angstrom[0] + angstrom[1] * sunny_share)
        notes.append("radiation is derived from hours of sunshine")
    check_radiation(readings, columns["radiation"], sky.top_of_atmosphere)
    _convert_humidity_and_wind(columns)

    known = _fill_short_gaps(columns, days, notes)

    def supply(name: str, values: Float64 | float, how: str | None) -> None:
        lacking = np.isnan(columns[name]) & known
        columns[name] = np.where(lacking, values, columns[name])
        if how and lacking.any():
            some = "" if lacking.sum() == known.sum() else f" on {_spans(days, lacking)}"
            notes.append(f"there is no {how.format(some)}")

    tmin, tmax = columns["tmin"], columns["tmax"]
    supply("tmean", (tmin + tmax) / 2, None)
    supply("wind", _USUAL_WIND, "daily mean wind{}: 2 m/s is assumed (FAO-56)")
    dew = evaporation.saturated_vapour_pressure(tmin)
    supply("vapour_pressure", dew, "humidity{}: the dew point is taken as tmin (FAO-56)")
    if "elevation" not in site and not {"es0", "et0"} <= readings.columns.keys():
        notes.append("there is no elevation: sea level is assumed")
    air = evaporation.Air(
        radiation=columns["radiation"],
        top_of_atmosphere=sky.top_of_atmosphere,
        tmin=tmin,
        tmax=tmax,
        vapour_pressure=columns["vapour_pressure"],
        wind=columns["wind"],
        elevation=site.get("elevation", 0.0),
    )
    water, soil = evaporation.water_and_soil_evaporation(air, angstrom)
    supply("e0", water, None)
    supply("es0", soil, None)
    supply("et0", evaporation.canopy_evaporation(air), None)

    values = np.column_stack([columns[name] for name in _RECORD])
    values[~known] = np.nan
    first, last = np.flatnonzero(known)[[0, -1]]
    return Weather(site["latitude"], days[first].item(), values[first : last + 1], tuple(notes))


def _convert_humidity_and_wind(columns: dict[str, Float64]) -> None:
    if "dew_point" in columns:
        columns["vapour_pressure"] = evaporation.saturated_vapour_pressure(columns["dew_point"])
    if "humidity" in columns:  # FAO-56, equation 19
        saturated = evaporation.mean_saturated_vapour_pressure(columns["tmin"], columns["tmax"])
        columns["vapour_pressure"] = saturated * np.minimum(columns["humidity"], 100) / 100
    if "wind_10m" in columns:
        columns["wind"] = columns["wind_10m"] * _WIND_FROM_10M


def _fill_short_gaps(columns: dict[str, Float64], days: Days, notes: list[str]) -> Mask:
    """Interpolate, but take a day with no rain reading as dry. Marks the days that are whole."""
    stated = ~np.isnan([columns[name] for name in _ESSENTIAL]).any(axis=0)
    if not stated.any():
        raise UserError("no day has radiation, both temperatures and rain")
    # A download's last days are often unfinished, so what they do hold is not to be trusted.
    known: Mask = np.arange(len(days)) <= np.flatnonzero(stated)[-1]
    filled = np.zeros(len(days), bool)
    for name in (*_ESSENTIAL, "vapour_pressure", "wind"):
        values = columns[name]
        gaps = np.isnan(values)
        short = _short_runs(gaps)
        if short.any() and not gaps.all():
            between = np.interp(np.flatnonzero(short), np.flatnonzero(~gaps), values[~gaps])
            values[short] = 0 if name == "rain" else between
            filled |= short
        if name in _ESSENTIAL:
            known &= ~np.isnan(values)
    columns["tmin"], columns["tmax"] = np.sort([columns["tmin"], columns["tmax"]], axis=0)
    if (filled := filled & known).any():
        notes.append(f"short gaps are filled on {_spans(days, filled)}")
    if not known.all():
        notes.append(f"there is no usable weather on {_spans(days, ~known)}")
    return known


def _runs(mask: Mask) -> NDArray[np.intp]:
    """[runs, 2]: where each run of True starts and stops."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _short_runs(mask: Mask) -> Mask:
    lengths = np.diff(_runs(mask)).ravel()
    short = mask.copy()
    short[mask] = np.repeat(lengths <= LONGEST_FILLED_GAP, lengths)
    return short


def _spans(days: Days, mask: Mask) -> str:
    """Such as "4 days (2004-01-01, 2004-03-05 to 2004-03-07)"."""
    runs = _runs(mask)
    named = [f"{days[a]}" if b - a == 1 else f"{days[a]} to {days[b - 1]}" for a, b in runs[:4]]
    count = "1 day" if mask.sum() == 1 else f"{mask.sum():,} days"
    return f"{count} ({', '.join(named)}{', ...' if len(runs) > len(named) else ''})"
