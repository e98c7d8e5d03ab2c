"""Dates in their usual spellings. The whole column decides between day-first and month-first."""

import re
from datetime import date, timedelta

import numpy as np

from cropsteer.errors import UserError
from cropsteer.variables import Float64
from cropsteer_simulator.weather.readings import Days

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"[t ]\d\d?:\d\d.*")
_PARTS = re.compile(r"\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
# Where the year, the month and the day stand.
_ORDERS = ((0, 1, 2), (2, 1, 0), (2, 0, 1))
# A spreadsheet's count of days, from 1982 on. Smaller numbers could be a year and a day, YYDDD.
_SERIALS = range(30_000, 60_000)
_ADVICE = "write dates as YYYY-MM-DD"


def parse_dates(cells: list[str], lines: list[int]) -> Days:
    parts = [_split(cell) for cell in cells]
    attempts = [_read_until_fault(parts, order) for order in _ORDERS]
    furthest = max(map(len, attempts))
    if furthest < len(cells):
        cell = cells[furthest][:40]
        raise UserError(f"line {lines[furthest]}: {cell!r} cannot be read as a date; {_ADVICE}")
    whole = {tuple(attempt) for attempt in attempts if len(attempt) == len(cells)}
    meanings = [np.datetime64("0000-12-31") + np.array(ordinals) for ordinals in sorted(whole)]
    if len(meanings) > 1 and len(cells) > 31:
        # 31/01/04 could be 4 January 2031, but then the rows would not be days in a row.
        meanings = [
            m for m in meanings if np.median(np.diff(np.sort(m)).view(int)) <= 1
        ] or meanings
    if len(meanings) > 1:
        row = np.flatnonzero(meanings[0] != meanings[1])[0]
        raise UserError(
            f"the dates are ambiguous: {cells[row]!r} on line {lines[row]} could be "
            f"{meanings[0][row]} or {meanings[1][row]}; {_ADVICE}"
        )
    days: Days = meanings[0]
    return days


def dates_from_numbers(year: Float64, month: Float64 | None, day: Float64) -> Days:
    """With no month, `day` is the day of the year."""
    parts = np.array([year, np.ones_like(year) if month is None else month, day])
    whole = np.clip(np.nan_to_num(parts), 0, 10_000).astype(int)
    months = ((whole[0] - 1970) * 12 + whole[1] - 1).astype("datetime64[M]")
    days: Days = months.astype("datetime64[D]") + whole[2] - 1
    period = "datetime64[Y]" if month is None else "datetime64[M]"
    valid = (days.astype(period) == months.astype(period)) & (whole == parts).all(axis=0)
    valid &= (whole[0] >= 1000) & (whole[0] < 9999) & (whole[1] >= 1) & (whole[1] <= 12)
    for row in np.flatnonzero(~valid)[:1]:
        within = "" if month is None else f"month {month[row]:g} of "
        raise UserError(f"there is no day {day[row]:g} in {within}the year {year[row]:g}")
    return days


def _split(cell: str) -> list[str]:
    cell = _TIME.sub("", cell[:60].lower())
    if whole := re.fullmatch(r"(\d{8}|\d{5})(?:[.,]0+)?", cell):
        digits = whole[1]
        if int(digits) in _SERIALS:
            digits = f"{date(1899, 12, 30) + timedelta(int(digits)):%Y%m%d}"
        return [digits[:4], digits[4:6], digits[6:]]
    return _PARTS.findall(cell)


def _read_until_fault(parts: list[list[str]], order: tuple[int, int, int]) -> list[int]:
    this_year = date.today().year
    ordinals = []
    for cell in parts:
        if len(cell) != 3:
            break
        year, month, day = cell[order[0]], cell[order[1]], cell[order[2]]
        if len(year) not in (2, 4):
            break
        try:
            full_year = int(year) if len(year) == 4 else this_year - (this_year - int(year)) % 100
            number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
            ordinals.append(date(full_year, number, int(day)).toordinal())
        except (ValueError, OverflowError):
            break
    return ordinals
