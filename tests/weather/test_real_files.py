"""Real downloads, against values that are worked out here from their text."""

import csv
from statistics import fmean

import numpy as np
import pytest

from cropsteer_simulator.weather.files import read_weather
from tests.support import cropsteer_json
from tests.weather.samples import column


def rows_from(path, header_start):
    lines = path.read_text(encoding="utf-8").splitlines()
    first = next(number for number, line in enumerate(lines) if line.startswith(header_start))
    return list(csv.DictReader(lines[first:]))


def mean(rows, name):
    return fmean(value for row in rows if (value := float(row[name])) > -99)


def cambridge(folder):
    rows = rows_from(folder / "power_ag_cambridge_1984_2007.csv", "LAT,")
    names = ("ALLSKY_SFC_SW_DWN", "PRECTOT", "T2M_MAX", "WS2M")
    return 52.20271, len(rows), *(mean(rows, name) for name in names)


def crete(folder):
    rows = rows_from(folder / "power_re_crete_1984_2020.csv", "YEAR,")
    radiation = mean(rows, "ALLSKY_SFC_SW_DWN") * 3.6
    return 35.0309, len(rows), radiation, mean(rows, "PRECTOTCORR"), mean(rows, "T2M_MAX"), 2


def berlin(folder):
    rows = rows_from(folder / "openmeteo_berlin_2014_2024.csv", "time,")[:-1]
    radiation = mean(rows, "shortwave_radiation_sum (MJ/m²)")
    rain = mean(rows, "precipitation_sum (inch)") * 25.4
    tmax = (mean(rows, "temperature_2m_max (°F)") - 32) / 1.8
    return 52.54833, len(rows), radiation, rain, tmax, 2


def wageningen(folder):
    rows = rows_from(folder / "nl1.csv", "DAY,")
    others = (mean(rows, name) for name in ("RAIN", "TMAX", "WIND"))
    return 51.97, len(rows), mean(rows, "IRRAD") / 1000, *others


@pytest.mark.parametrize(
    ("file", "work_out"),
    [
        ("power_ag_cambridge_1984_2007.csv", cambridge),
        ("power_re_crete_1984_2020.csv", crete),
        ("openmeteo_berlin_2014_2024.csv", berlin),
        ("nl1.csv", wageningen),
        ("nl1.xlsx", wageningen),
    ],
)
def test_check_reports_the_files_own_values(shared, file, work_out):
    latitude, days, *means = work_out(shared / "weather")
    seen = cropsteer_json("weather", "check", shared / "weather" / file)
    assert (seen["latitude"], seen["days"]) == (latitude, days)
    keys = ("mean_radiation_mj", "mean_rain_mm", "mean_tmax_c", "mean_wind_ms")
    assert [seen[key] for key in keys] == pytest.approx(means, rel=5e-4)


def test_the_studys_weather_is_kept_to_the_bit(shared, read):
    path = shared / "pcse-v0/weather-35n-128e.csv"
    stated = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(4, 5, 6, 8, 10, 11, 12, 13, 9, 7))
    np.testing.assert_array_equal(read_weather(path).values, stated)

    derived = read("\n".join(line.rsplit(",", 3)[0] for line in path.read_text().splitlines()))
    np.testing.assert_allclose(column(derived, "ET0"), stated[:, 7], atol=1e-4)
