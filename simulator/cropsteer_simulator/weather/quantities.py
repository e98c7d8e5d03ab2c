"""The quantities that weather files hold: the names and units that they go by, and their bounds."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from cropsteer.errors import UserError
from cropsteer.variables import Float64


class Unit(NamedTuple):
    name: str
    #: A pattern for the unit's spellings, once they are `squeezed`.
    spelling: str
    factor: float
    zero: float = 0.0


class Quantity(NamedTuple):
    #: Patterns for `squeezed` column names. Where a file has several, the earliest is taken.
    names: tuple[str, ...]
    #: The first is the simulator's unit, and that of the bounds.
    units: tuple[Unit, ...]
    low: float
    high: float


_DAILY = "(?:(?:per)?(?:day|d)1?)?"
_AREA = f"(?:per)?(?:m2?|sqm){_DAILY}"  # A "²" that was not saved as UTF-8 is lost.
_DEGREES = "(?:o|deg|degrees?)?"
_RADIATION = (
    Unit("J/m2", f"j{_AREA}", 1),
    Unit("kJ/m2", f"kj(?:{_AREA})?(?:orhours)?", 1e3),
    Unit("MJ/m2", f"mj(?:{_AREA})?", 1e6),
    Unit("J/cm2", f"jcm2?{_DAILY}", 1e4),
    Unit("Wh/m2", f"whr?{_AREA}", 3600),
    Unit("kWh/m2", f"kwhr?(?:{_AREA})?", 3.6e6),
    Unit("W/m2", "wm2?", 86400),
)
_TEMPERATURE = (
    Unit("C", f"{_DEGREES}c(?:elsius)?", 1),
    Unit("F", f"{_DEGREES}f(?:ahrenheit)?", 5 / 9, 32),
    Unit("K", "k(?:elvin)?", 1, 273.15),
)
_DEPTH = (
    Unit("cm", f"cm{_DAILY}", 1),
    Unit("mm", f"(?:mm|lm2|kgm2){_DAILY}", 0.1),
    Unit("inch", f"in(?:ch|ches)?{_DAILY}", 2.54),
)
_SPEED = (
    Unit("m/s", "m(?:per)?s(?:ec)?1?", 1),
    Unit("km/h", "kmp?hr?1?|kph", 1 / 3.6),
    Unit("km/day", "km(?:day|d)1?", 1 / 86.4),
    Unit("mph", "mph", 0.44704),
    Unit("knots", "kn|kts?|knots?", 1852 / 3600),
)
_PRESSURE = (Unit("hPa", "hpa|mbar|mb", 1), Unit("kPa", "kpa", 10), Unit("Pa", "pa", 0.01))
_DURATION = (Unit("h", f"(?:h|hrs?|hours?){_DAILY}", 1), Unit("s", "s|sec|seconds", 1 / 3600))
_PERCENT = (Unit("%", "%|percent|pct", 1),)
_T = "(?:air)?(?:t|temp|temperature)(?:2m)?"
_MEAN = "(?:mean|avg|ave?|average)"
_WIND = f"{_MEAN}?(?:wind|windspeed|ws|u)"


def _temperature(*names: str) -> Quantity:
    return Quantity(names, _TEMPERATURE, -90, 60)


QUANTITIES = {
    "radiation": Quantity(
        (
            "(?:global|solar|shortwave)?(?:rad|radn|radiation|irrad|irradiation)(?:sum)?",
            "srad|rs|solar|ghi|allskysfcswdwn",
        ),
        _RADIATION,
        0,
        5e7,
    ),
    "sunshine": Quantity(("sun|sunshine(?:duration)?",), _DURATION, 0, 24),
    "tmin": _temperature(f"{_T}min(?:imum)?|min(?:imum)?{_T}"),
    "tmax": _temperature(f"{_T}max(?:imum)?|max(?:imum)?{_T}"),
    "tmean": _temperature(f"{_T}{_MEAN}|{_MEAN}{_T}", "t2m|temp"),
    "rain": Quantity(
        # Precipitation includes snow, where rain may not.
        ("(?:total)?precip(?:itation)?(?:sum)?|prcp|ppt|prectot(?:corr)?", "rain(?:fall|sum)?"),
        _DEPTH,
        0,
        200,
    ),
    "vapour_pressure": Quantity(("vap|vp|ea|vapou?rpressure",), _PRESSURE, 0, 200),
    "dew_point": _temperature(f"t2mdew|tdew|dewp|dewpoint(?:2m)?{_MEAN}?"),
    "humidity": Quantity(
        (f"{_MEAN}?(?:rh|rhum|(?:relative)?humidity)(?:2m)?{_MEAN}?",), _PERCENT, 0, 105
    ),
    "wind": Quantity((f"{_WIND}(?:2m?)?{_MEAN}?",), _SPEED, 0, 100),
    "wind_10m": Quantity((f"{_WIND}10m?{_MEAN}?",), _SPEED, 0, 100),
    "e0": Quantity(("e0",), _DEPTH, 0, 4),
    "es0": Quantity(("es0",), _DEPTH, 0, 4),
    "et0": Quantity(("et[0o](?:faoevapotranspiration)?",), _DEPTH, 0, 4),
}


def squeezed(text: str) -> str:
    """Lower-case letters, digits and % alone: "MJ/m²" and "mj m-2" are both "mjm2"."""
    return re.sub(r"[^a-z0-9%]", "", unicodedata.normalize("NFKC", text[:200]).lower())


def find_unit(quantity: str, spelling: str) -> Unit | None:
    units = QUANTITIES[quantity].units
    return next((unit for unit in units if re.fullmatch(unit.spelling, squeezed(spelling))), None)


def convert(quantity: str, values: Float64, column: str, spelling: str) -> tuple[Float64, str]:
    """`values` in the simulator's unit, and a line on where they came from."""
    unit = find_unit(quantity, spelling)
    if unit is None:
        known = [unit.name for unit in QUANTITIES[quantity].units]
        fault = f"has the unknown unit {spelling!r}" if spelling else "states no unit"
        raise UserError(
            f"the column {column} {fault}: head it '{column} (UNIT)', with {' or '.join(known)}"
        )
    # -99, -999 and the like mark a missing value, and lie below every quantity's range.
    values = np.where(values <= -99, np.nan, values)
    return (values - unit.zero) * unit.factor, f"{column} in {unit.name}"
