"""The same days, in each layout and as people save them, give the same weather."""

import io
import re
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest

from cropsteer.errors import UserError
from cropsteer.scenario import WeatherSource
from cropsteer_simulator.weather.files import read_weather
from tests.weather.samples import HEADER, column, made_up_days, power_file, table

DAYS = made_up_days()
CLEAN = table(DAYS)
PCSE_SITE = "Longitude = 9; Latitude = 48.5; Elevation = 120; AngstromA = 0.25; AngstromB = 0.5"


def lines(*parts):
    return "\n".join(part if isinstance(part, str) else "\n".join(part) for part in parts)


def pcse_row(day):
    return [round(day.radiation * 1000), day.tmin, day.tmax, day.vap, day.wind, day.rain]


def pcse_csv(light=None):
    rows = ([f"{d.date:%Y%m%d}", light or pcse_row(d)[0], *pcse_row(d)[1:]] for d in DAYS)
    return lines(
        f"## Site\nStation = 'Low, farm'\n{PCSE_SITE}; HasSunshine = {bool(light)}",
        "DAY,IRRAD,TMIN,TMAX,VAP,WIND,RAIN",
        (",".join(map(str, row)) for row in rows),
    )


def pcse_excel():
    book = openpyxl.Workbook()
    book.active.append(["Notes come first"])
    sheet = book.create_sheet()
    sheet.append(["Missing values", 777])
    sheet.append(["Longitude", "Latitude", "Elevation", "AngstromA", "AngstromB", "HasSunshine"])
    sheet.append([9, 48.5, 120, 0.25, 0.5, False])
    sheet.append(["DAY", "IRRAD", "TMIN", "TMAX", "VAP", "WIND", "RAIN", "SNOWDEPTH"])
    sheet.append(["date", "kJ/m2/day or hours", "Celsius", "Celsius", "kPa", "m/sec", "mm", "cm"])
    for day in DAYS:
        rain = 777 if day.rain == 0 and day.date.day % 5 == 0 else day.rain
        sheet.append([datetime(*day.date.timetuple()[:3]), *pcse_row(day)[:-1], rain])
    book.save(content := io.BytesIO())
    return content.getvalue()


def cabo(days=DAYS, angstrom="-0.25 -0.50"):
    rows = ([1, day.date.year, day.of_year, *pcse_row(day)] for day in days)
    status = f"-999 {days[0].date.year} {days[0].of_year} 1 1 1 1 1 3"
    return lines(
        "* Low farm", f" 9. 48.5 120. {angstrom}", (" ".join(map(str, r)) for r in rows), status
    )


def apsim():
    rows = (
        [d.date.year, d.of_year, d.radiation, d.tmax, d.tmin, d.rain, d.vap * 10, d.wind]
        for d in DAYS
    )
    return lines(
        "[weather.met.weather]\n! Low farm\nlatitude = 48.5 (DECIMAL DEGREES)\nelevation = 120 (m)",
        "tav = 9.1 (oC) ! annual mean\n\nyear  day radn  maxt  mint  rain   vp  wind",
        "  ()   () (MJ/m^2) (oC) (oC)  (mm) (hPa)   ()",
        ("  ".join(map(str, row)) for row in rows),
    )


def open_meteo():
    def row(day):
        wind_at_10m = day.wind / 0.747951 / 0.44704
        fahrenheit = (day.tmin * 1.8 + 32, day.tmax * 1.8 + 32)
        return day.date, day.radiation, *fahrenheit, day.rain / 25.4, 0, day.vap, wind_at_10m, 99

    return lines(
        "latitude,longitude,elevation,utc_offset_seconds\n48.5,9.0,120.0,0\n",
        "time,shortwave_radiation_sum (MJ/m²),temperature_2m_min (°F),temperature_2m_max (°F),"
        "precipitation_sum (inch),rain_sum (inch),vap (kPa),wind_speed_10m_mean (mp/h),"
        "wind_speed_10m_max (mp/h)",
        (",".join(map(str, row(day))) for day in DAYS),
    )


def continental(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))


def dated(spelling):
    return table(DAYS, row=lambda day: (spelling(day.date), *day[1:]))


def in_kilojoules(spelling):
    header = HEADER.replace("MJ", "kJ")
    return table(DAYS, header=header, row=lambda d: (d[0], spelling(d[1] * 1000), *d[2:]))


SAME = {
    "NASA POWER": power_file(DAYS),
    "NASA POWER, continental": continental(power_file(DAYS)),
    "PCSE CSV": pcse_csv(),
    "PCSE Excel": pcse_excel(),
    "CABO": cabo(),
    "APSIM": apsim(),
    "Open-Meteo": open_meteo(),
    "Open-Meteo, continental": continental(open_meteo()),
    "Open-Meteo, Windows-1252": open_meteo().encode("cp1252"),
    "decimal commas": continental(CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "title": "Daily weather, Low farm; 2004\n\n" + CLEAN,
    "totals and comments": CLEAN + "# checked\nTotal,1,2,3,4,5,6\n",
    "typographic minus": CLEAN.replace(",-", ",\N{MINUS SIGN}"),
    "newest first": table(DAYS[::-1]),
    "joined files that overlap": table(DAYS[:40]) + table(DAYS[30:]).split("\n", 2)[2],
    "units after names": table(
        DAYS, header="Date,srad_mj_m2,TMin_C,tmax C,Rain [mm],vp_kpa,u2 m/s"
    ),
    "station names": table(DAYS, header=f"site,{HEADER}", row=lambda day: ("Summerland", *day)),
    "year, month, day": dated(lambda day: f"{day:%Y,%m,%d}").replace("date", "Year,Month,Day"),
    "thousands commas": in_kilojoules(lambda value: f'"{value:,.0f}"'),
    "thousands points": continental(in_kilojoules(lambda value: f"{value:_.0f}")).replace("_", "."),
    "serial dates": dated(lambda day: (day - date(1899, 12, 30)).days),
} | {
    spelling: dated(lambda day, spelling=spelling: f'"{day:{spelling}}"')
    for spelling in (
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y", "%d/%m/%y"),
        *("%B %d, %Y", "%a %d %b %Y", "%Y-%m-%dT00:00:00Z"),
    )
}


def test_the_clean_table_is_read_in_the_simulators_units(read):
    weather = read(CLEAN)
    assert (weather.latitude, weather.first_day, weather.notes) == (48.5, DAYS[0].date, ())
    _, radiation, tmin, tmax, rain, vap, wind = map(np.array, zip(*DAYS, strict=True))
    expected = {"IRRAD": radiation * 1e6, "TMIN": tmin, "TMAX": tmax, "RAIN": rain / 10}
    expected |= {"VAP": vap * 10, "WIND": wind, "TEMP": (tmin + tmax) / 2}
    for name, values in expected.items():
        np.testing.assert_allclose(column(weather, name), values, err_msg=name)


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_same_weather(read, form):
    weather, clean = read(SAME[form]), read(CLEAN)
    assert (weather.latitude, weather.first_day) == (48.5, DAYS[0].date)
    np.testing.assert_allclose(weather.values, clean.values, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize(
    ("unit", "per_megajoule"), [("kWh/m2/day", 1 / 3.6), ("W/m²", 1 / 0.0864), ("J/cm2", 100)]
)
def test_radiation_comes_in_many_units(read, unit, per_megajoule):
    header = HEADER.replace("MJ/m2", unit)
    weather = read(table(DAYS, header=header, row=lambda d: (d[0], d[1] * per_megajoule, *d[2:])))
    np.testing.assert_allclose(weather.values, read(CLEAN).values)


def test_sunshine_hours_become_radiation(read):
    from cropsteer_simulator.engines.pcse_library import pcse

    expected = [pcse.util.angstrom(day.date, 48.5, 3.0, 0.25, 0.5) for day in DAYS]
    three_hours = [day._replace(radiation=0.003) for day in DAYS]
    for content in (pcse_csv(light=3.0), cabo(three_hours, angstrom="0.25 0.50")):
        np.testing.assert_allclose(column(read(content), "IRRAD"), expected)


def test_a_cabo_station_is_read_across_its_yearly_files(tmp_path, read):
    (tmp_path / "XX1.003").write_text(cabo(DAYS[:12]))
    (tmp_path / "XX1.004").write_text(cabo(DAYS[12:]))
    (tmp_path / "XX12.004").write_text("another station")
    np.testing.assert_allclose(read_weather(tmp_path / "XX1").values, read(CLEAN).values)
    one_year = read_weather(tmp_path / "XX1.003")
    assert len(one_year.values) == 12
    assert "to read all 2" in one_year.notes[0]


@pytest.mark.parametrize("line", ["Latitude: 33.5 S", "lat,-33.5", "LATITUDE = 33,5° south"])
def test_a_southern_latitude_keeps_its_sign(read, line):
    text = table(made_up_days(latitude=-33.5), latitude="?")
    assert read(text.replace("latitude = ?", line)).latitude == -33.5


def test_a_given_site_fills_in_only_what_the_file_lacks(read):
    site = WeatherSource(source="", latitude=48.5, elevation=120)
    weather = read(CLEAN.split("\n", 2)[2], site)
    np.testing.assert_array_equal(weather.values, read(CLEAN).values)
    assert weather.notes == ("the file states no latitude: 48.5 is used",)

    no_elevation = CLEAN.replace("elevation = 120", "")
    elsewhere = read(no_elevation, WeatherSource(source="", latitude=10, elevation=3000))
    assert elsewhere.latitude == 48.5
    np.testing.assert_array_equal(elsewhere.values, read(no_elevation).values)


def changed(**values):
    return table([*DAYS[:5], DAYS[5]._replace(**values), *DAYS[6:]])


FAULTS = {
    "radiation states no unit": CLEAN.replace(" (MJ/m2)", ""),
    "rain has the unknown unit 'buckets'": CLEAN.replace("(mm)", "(buckets)"),
    "radiation in kJ/m2 is far too low": CLEAN.replace("MJ", "kJ"),
    "far too high for the sun at latitude 48.5": table(made_up_days(latitude=-48.5)),
    "states no latitude": CLEAN.split("\n", 1)[1],
    "it states no latitude": table(DAYS, latitude="48 30 N"),
    "latitude of 148 is outside": table(DAYS, latitude=148),
    r"column headed like 'rain \(mm\)'": CLEAN.replace("rain", "snow"),
    "tmin and min_temp mean the same": CLEAN.replace("wind (m/s)", "min_temp (C)"),
    "ambiguous: '02/03/2004' on line 4 could be 2004-02-03 or 2004-03-02": table(
        made_up_days(5, date(2004, 3, 2)), row=lambda day: (f"{day.date:%d/%m/%Y}", *day[1:])
    ),
    "line 9: '2003-02-30' cannot be read as a date": changed(date="2003-02-30"),
    "no day 366 in the year 2003": apsim().replace("2003  365", "2003  366"),
    "different rows for 2003-12-20": changed(date=DAYS[0].date),
    "tmax in C comes to 999.9 C on 2003-12-25": changed(tmax=999.9),
    "rain in mm comes to -0.1 cm": changed(rain=-1),
    "on 2003-12-25 the minimum temperature is above": changed(tmin=30),
    "line 9 has 8 cells": changed(rain="1,5"),
    "line 9: '#DIV/0!' cannot be read": changed(date="#DIV/0!"),
    r"line 9: rain \(mm\) is 'trace'": changed(rain="trace"),
    "'1,500', not a plain number": continental(changed(tmin="X", rain=1.500001))
    .replace("1,500001", "1,500")
    .replace("X", "-1.5"),
    "more than one site": table(DAYS, header=f"{HEADER},lat", row=lambda day: (*day, day.wind)),
    "no row of weather": table([]),
    "found no header": "",
    "no header of daily weather": bytes(range(256)) * 40,
    "no Excel workbook": b"PK\x05\x06" + bytes(18),
    "the row '1 2004 1 2' should be 9 numbers": cabo() + "\n1 2004 1 2",
    "200 years of daily weather: its dates run from 1003": changed(date="1003-12-25"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(read, message):
    with pytest.raises(UserError, match=f"weather.csv: .*{message}"):
        read(FAULTS[message])


def test_200_years_are_read_and_more_are_refused(read):
    days = made_up_days(73_049 + 10, date(1800, 1, 1))
    assert read(table(days[:-11])).years == range(1800, 2000)
    with pytest.raises(UserError, match="the limit, 200 years"):
        read(table(days))


def test_over_50_mb_are_refused_unread(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(50_100_000)
    with pytest.raises(UserError, match="limit of 50 MB"):
        read_weather(tmp_path / "large.csv")
