"""Reads any weather table whose header names its columns."""

import re
import unicodedata
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cropsteer.errors import UserError
from cropsteer.tables import Row, Table, read_table
from cropsteer_simulator.weather.dates import dates_from_numbers, parse_dates
from cropsteer_simulator.weather.layouts import SITE_NAMES, recognise
from cropsteer_simulator.weather.quantities import QUANTITIES, convert, find_unit, squeezed
from cropsteer_simulator.weather.readings import MAX_DAYS, TOO_LONG, Days, Readings

_DATE = ("date|datum|yyyymmdd", "time|datetime|timestamp")
_YEAR, _MONTH, _DAY = ("year|yr|yyyy",), ("month|mo|mon|mm",), ("day|dy|dd",)
_DAY_OF_YEAR = ("doy|yday|dayofyear",)
_DATED = re.compile("|".join(_DATE + _YEAR + _DAY))
_ANY_QUANTITY = "|".join(name for quantity in QUANTITIES.values() for name in quantity.names)


class Heading(NamedTuple):
    column: int
    name: str
    unit: str


def read_columns(path: Path) -> Readings | None:
    table = read_table(path, _is_header, MAX_DAYS + 1, TOO_LONG)
    if table is None:
        return None
    layout = recognise(table)
    units_below = _take_row_of_units(table)
    if not table.rows:
        raise UserError("it has a header, but no row of weather")
    headings = _headings(table.header)
    readings = Readings(layout.name, _days(table, headings), {}, layout.site, {})

    for quantity in QUANTITIES:
        if not _is_spare(quantity, readings) and (
            heading := _find(headings, QUANTITIES[quantity].names)
        ):
            column, name, unit = heading
            unit = unit or units_below[column] or layout.units.get(squeezed(name), "")
            if quantity == "radiation" and layout.has_sunshine:
                quantity, unit = "sunshine", "h"
            values = table.numbers(column)
            values[values == layout.missing_mark] = np.nan
            converted = convert(quantity, values, name, unit)
            readings.columns[quantity], readings.origins[quantity] = converted

    for fact, names in SITE_NAMES.items():
        if heading := _find(headings, (names.removesuffix("|region"),)):
            values = table.numbers(heading.column)
            stated = np.unique(values[~np.isnan(values)])
            if len(stated) > 1:
                raise UserError(f"it holds more than one site: {heading.name} is not constant")
            for value in stated:
                readings.site[fact] = float(value) * (0.3048 if heading.unit == "ft" else 1)
    return readings


def _is_spare(quantity: str, readings: Readings) -> bool:
    """Whether the file has a better column for the same thing."""
    better = {
        "sunshine": ["radiation"],
        "dew_point": ["vapour_pressure"],
        "humidity": ["vapour_pressure", "dew_point"],
        "wind_10m": ["wind"],
    }
    columns = [readings.columns.get(name) for name in better.get(quantity, [])]
    return any(column is not None and not np.isnan(column).all() for column in columns)


def _is_header(row: Row) -> bool:
    if len(row) < 3 or not any(_DATED.match(squeezed(cell)) for cell in row):
        return False
    headings = _headings(row)
    return bool(_matches(headings, _DATED.pattern) and _matches(headings, _ANY_QUANTITY))


def _headings(header: Row) -> list[Heading]:
    return [Heading(column, *_name_and_unit(cell[:200])) for column, cell in enumerate(header)]


def _name_and_unit(cell: str) -> tuple[str, str]:
    """From "rain (mm)", "rain [mm]", "rain_mm" or "rain"."""
    cell = unicodedata.normalize("NFKC", cell)
    if bracketed := re.fullmatch(r"([^(\[]+)[(\[](.*)[)\]]", cell):
        return bracketed[1].strip(), bracketed[2]
    for gap in islice(re.finditer(r"[_ ,/]+", cell), 5):
        name, unit = cell[: gap.start()], cell[gap.end() :]
        if re.fullmatch(_ANY_QUANTITY, squeezed(name)) and any(
            find_unit(quantity, unit) for quantity in QUANTITIES
        ):
            return name, unit
    return cell, ""


def _matches(headings: list[Heading], pattern: str) -> list[Heading]:
    return [heading for heading in headings if re.fullmatch(pattern, squeezed(heading.name))]


def _find(headings: list[Heading], patterns: tuple[str, ...]) -> Heading | None:
    for pattern in patterns:
        found = _matches(headings, pattern)
        if len(found) > 1:
            raise UserError(f"the columns {found[0].name} and {found[1].name} mean the same")
        if found:
            return found[0]
    return None


def _take_row_of_units(table: Table) -> Row:
    first = [cell.strip().strip("()[]-") for cell in table.rows[0]] if table.rows else []
    if first and not any(cell[:1].isdigit() for cell in first):
        del table.rows[0], table.lines[0]
        return first
    return [""] * len(table.header)


def _days(table: Table, headings: list[Heading]) -> Days:
    year, month, day = (_find(headings, names) for names in (_YEAR, _MONTH, _DAY))
    day_of_year = _find(headings, _DAY_OF_YEAR)
    if year and month and day:
        return dates_from_numbers(*(table.numbers(part.column) for part in (year, month, day)))
    whole_date = _find(headings, _DATE)
    if year and (count := day_of_year or (None if whole_date else day)):
        return dates_from_numbers(table.numbers(year.column), None, table.numbers(count.column))
    if whole_date := whole_date or day:
        return parse_dates(table.cells(whole_date.column), table.lines)
    raise UserError("it has years but no days: the weather has to be daily")
