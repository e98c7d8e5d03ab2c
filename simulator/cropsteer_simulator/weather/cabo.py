"""The CABO weather format: a file a year, such as NL1.976 for station NL1 in 1976."""

import re
from pathlib import Path

import numpy as np

from cropsteer.errors import UserError
from cropsteer.variables import Float64
from cropsteer_simulator.weather.dates import dates_from_numbers
from cropsteer_simulator.weather.quantities import convert
from cropsteer_simulator.weather.readings import MAX_DAYS, TOO_LONG, Readings

_SITE = ("longitude", "latitude", "elevation", "angstrom_a", "angstrom_b")
_UNITS = {"tmin": "C", "tmax": "C", "vapour_pressure": "kPa", "wind": "m/s", "rain": "mm"}
_DATA_LINE = re.compile(r"\*[^\r\n]*|([^\s*][^\r\n]*)")  # A comment gives "".
_STATUS_ROW = -999


def yearly_files(station: Path) -> list[Path]:
    """The files of a station, given as their path without the year."""
    files = station.parent.glob("*.[0-9][0-9][0-9]")
    return sorted(file for file in files if file.stem == station.name)


def read_cabo(texts: list[str]) -> Readings | None:
    """The years in `texts` as one record, or None if they are in another format."""
    sites, rows = set(), []
    for text in texts:
        lines = [line for line in _DATA_LINE.findall(text) if line]
        if not lines or not re.fullmatch(r"(?:[-+]?[\d.]+\s+){4}[-+]?[\d.]+\s*", lines[0]):
            return None
        sites.add(lines[0])
        rows += lines[1:]
        if len(rows) > 2 * MAX_DAYS:  # Each day may have a status row.
            raise UserError(TOO_LONG)
    site, *others = np.unique(_numbers(list(sites), len(_SITE)), axis=0)
    if others:
        raise UserError("its yearly files state different sites or Angstrom values")
    table = _numbers(rows, 9)
    table = table[table[:, 0] != _STATUS_ROW]
    days = dates_from_numbers(table[:, 1], None, table[:, 2])
    # In this format a later row for a day replaces an earlier one.
    last = len(days) - 1 - np.unique(days[::-1], return_index=True)[1]

    facts = dict(zip(_SITE, site.tolist(), strict=True))
    light = {"sunshine": "h"} if min(site[3:]) > 0 else {"radiation": "kJ/m2"}
    readings = Readings("CABO", days[last], {}, facts, {})
    for column, (quantity, unit) in enumerate((light | _UNITS).items(), 3):
        converted = convert(quantity, table[last, column], f"column {column + 1}", unit)
        readings.columns[quantity], readings.origins[quantity] = converted
    return readings


def _numbers(lines: list[str], width: int) -> Float64:
    if not lines:
        raise UserError("it has a site, but no row of weather")
    try:
        return np.loadtxt(lines, ndmin=2).reshape(len(lines), width)
    except ValueError:
        pattern = re.compile(rf"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:\s+|$)){{{width}}}")
        line = next((line for line in lines if not pattern.fullmatch(line[:200])), lines[0])
        raise UserError(f"the row {line[:80]!r} should be {width} numbers") from None
