from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cropsteer.scenario import WeatherSource
from cropsteer_simulator.engines.pcse_library import pcse
from cropsteer_simulator.task import load_task
from cropsteer_simulator.weather.record import Weather
from cropsteer_simulator.weather.sources import load_weather
from tests.weather.samples import HEADER, Day, column, made_up_days, table

DAYS = made_up_days()


@settings(max_examples=150)
@given(
    day=st.dates(date(2001, 1, 1), date(2004, 12, 31)),
    latitude=st.integers(-85, 85),
    radiation=st.floats(0, 35),
    tmin=st.floats(-30, 30),
    span=st.floats(0, 25),
    vap=st.floats(0.01, 5),
    wind=st.floats(0, 20),
)
def test_evaporation_agrees_with_pcse(read, day, latitude, radiation, tmin, span, vap, wind):
    weather = read(table([Day(day, radiation, tmin, tmin + span, 0, vap, wind)], latitude))
    expected = pcse.util.reference_ET(
        day, latitude, 120, tmin, tmin + span, radiation * 1e6, vap * 10, wind, 0.25, 0.5
    )
    ours = [column(weather, name)[0] * 10 for name in ("E0", "ES0", "ET0")]
    np.testing.assert_allclose(ours, expected, rtol=1e-9, atol=1e-9)


def test_fao_56s_worked_example(read):
    """Example 18 of the paper: Brussels on 6 July has 22.07 MJ/m2 and 3.9 mm."""
    weather = read(
        "latitude = 50.8\nelevation = 100\n"
        "date,sunshine (h),tmin (C),tmax (C),rain (mm),vap (kPa),wind_10m (km/h)\n"
        "2001-07-06,9.25,12.3,21.5,0,1.409,10"
    )
    assert column(weather, "WIND") == pytest.approx([2.078], abs=1e-3)
    assert column(weather, "IRRAD") == pytest.approx([22.07e6], rel=0.005)
    assert column(weather, "ET0") == pytest.approx([0.39], abs=0.005)


def test_missing_wind_and_humidity_follow_fao_56(read):
    header = HEADER.rsplit(",", 2)[0]
    weather = read(table([DAYS[0]._replace(tmin=15, tmax=25)], header=header, row=lambda d: d[:5]))
    assert column(weather, "WIND") == [2]
    assert column(weather, "VAP") == pytest.approx([17.05], abs=0.01)
    assert [note.split(":")[0] for note in weather.notes] == [
        "there is no daily mean wind",
        "there is no humidity",
    ]


def test_relative_humidity_becomes_vapour_pressure(read):
    """Example 5 of FAO-56."""
    day = DAYS[0]._replace(tmin=18, tmax=25, vap=68)
    weather = read(table([day], header=HEADER.replace("vap (kPa)", "RH (%)")))
    assert column(weather, "VAP") == pytest.approx([17.8], abs=0.05)


def test_three_days_are_filled_and_four_are_not(read):
    weather = read(table(DAYS[:10] + DAYS[13:30] + DAYS[34:]))
    np.testing.assert_allclose(
        column(weather, "TMAX")[9:14], np.linspace(DAYS[9].tmax, DAYS[13].tmax, 5)
    )
    assert not column(weather, "RAIN")[10:13].any()
    assert np.flatnonzero(np.isnan(weather.values).any(axis=1)).tolist() == [30, 31, 32, 33]
    assert weather.notes == (
        "short gaps are filled on 3 days (2003-12-30 to 2004-01-01)",
        "there is no usable weather on 4 days (2004-01-19 to 2004-01-22)",
    )


@settings(max_examples=60)
@given(
    st.sets(st.tuples(st.integers(1, 18), st.integers(1, 6))), st.sampled_from(["", "-999", "NA"])
)
def test_a_day_is_whole_or_absent_and_stated_values_stay(read, holes, mark):
    days = [[mark if (r, c) in holes else v for c, v in enumerate(d)] for r, d in enumerate(DAYS)]
    weather, clean = read(table(days)), read(table(DAYS))
    absent = np.isnan(weather.values)
    np.testing.assert_array_equal(absent.any(axis=1), absent.all(axis=1))
    untouched = sorted(set(range(len(DAYS))) - {row for row, _ in holes})
    np.testing.assert_array_equal(weather.values[untouched], clean.values[untouched])
    assert bool(weather.notes) == bool(holes)


def test_a_year_with_a_long_gap_in_its_season_is_left_out_by_name(tmp_path):
    def lost(day):
        in_season = date(2001, 4, 1) <= day <= date(2001, 4, 4)
        return in_season or date(2002, 11, 1) <= day <= date(2002, 11, 30)

    days = [day for day in made_up_days(1461, date(2000, 1, 1)) if not lost(day.date)]
    (tmp_path / "farm.csv").write_text(table(days))
    task = load_task("field", tmp_path / "farm.csv")
    assert (task.train_years, task.test_years) == ((2003,), (2000, 2002))
    assert "left out 2001: the season of 2001 has no weather from 2001-04-01" in task.notes


def test_a_cloudburst_is_kept(read):
    assert column(read(table([DAYS[0]._replace(rain=410)])), "RAIN") == pytest.approx([41])


def test_wageningen_comes_with_pcse():
    weather = load_weather(WeatherSource(source="wageningen"), None)
    assert (weather.latitude, weather.years) == (51.97, range(1976, 2000))
    assert np.isnan(column(weather, "TMIN")).sum() == 365 - 243
    # The file has a status row for this day that looks like weather, and then the real one.
    assert weather.window(date(1989, 2, 12), 1)[0, :3].tolist() == [1_880_000, 2.9, 8.4]
    stored = Weather.from_bytes(weather.to_bytes())
    assert (stored.latitude, stored.first_day) == (weather.latitude, weather.first_day)
    np.testing.assert_array_equal(stored.values, weather.values)
