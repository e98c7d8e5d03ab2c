"""Made-up weather, and files of it."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from cropsteer_simulator.astronomy import sun
from cropsteer_simulator.weather.record import COLUMNS

HEADER = "date,radiation (MJ/m2),tmin (C),tmax (C),rain (mm),vap (kPa),wind (m/s)"


class Day(NamedTuple):
    date: date
    radiation: float  # MJ/m2
    tmin: float
    tmax: float
    rain: float  # mm
    vap: float  # kPa
    wind: float

    @property
    def of_year(self):
        return self.date.timetuple().tm_yday


def made_up_days(count=60, first=date(2003, 12, 20), latitude=48.5):
    random = np.random.default_rng(0)
    dates = [first + timedelta(day) for day in range(count)]
    of_year = np.array([day.timetuple().tm_yday for day in dates])
    summer = -np.sign(latitude) * np.cos(2 * np.pi * (of_year - 15) / 365)
    tmin = 6 + 8 * summer + random.normal(0, 2, count)
    columns = [
        sun(of_year, latitude).top_of_atmosphere / 1e6 * random.uniform(0.25, 0.7, count),
        tmin,
        tmin + random.uniform(4, 12, count),
        random.exponential(5, count) * (random.random(count) < 0.4),
        0.6 * np.exp(17.27 * tmin / (tmin + 237.3)),
        random.uniform(1, 5, count),
    ]
    return [Day(*row) for row in zip(dates, *np.round(columns, 2).tolist(), strict=True)]


def table(days, latitude=48.5, header=HEADER, row=lambda day: day):
    rows = (",".join(map(str, row(day))) for day in days)
    return "\n".join([f"latitude = {latitude}", "elevation = 120", header, *rows, ""])


def power_file(days, latitude=48.5, longitude=9.0):
    """As NASA POWER's daily API writes it for the AG community."""
    units = {
        "ALLSKY_SFC_SW_DWN": "MJ/m^2/day",
        "T2M_MIN": "C",
        "T2M_MAX": "C",
        "PRECTOTCORR": "mm/day",
        "T2MDEW": "C",
        "WS2M": "m/s",
    }
    lines = [
        "-BEGIN HEADER-",
        "Dates (month/day/year): 01/01/1984 through 12/31/2020 in LST",
        f"Location: latitude  {latitude}   longitude {longitude} ",
        "elevation from MERRA-2: Average for 0.5 x 0.625 degree lat/lon region = 120.0 meters",
        "parameter(s): ",
        *(f"{name}     A made-up series at 2 Meters ({unit}) " for name, unit in units.items()),
        "-END HEADER-",
        ",".join(["YEAR", "DOY", *units]),
    ]
    for day in days:
        logarithm = np.log(day.vap / 0.6108)
        dew_point = 237.3 * logarithm / (17.27 - logarithm)
        lines.append(
            ",".join(map(str, [day.date.year, day.of_year, *day[1:5], dew_point, day.wind]))
        )
    return "\r\n".join(lines)


def column(weather, name):
    return weather.values[:, COLUMNS.index(name)]
