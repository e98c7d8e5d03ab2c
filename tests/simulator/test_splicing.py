import dataclasses

import numpy as np

from cropsteer.scenario import Calendar
from cropsteer_simulator.splicing import with_spliced_years
from cropsteer_simulator.task import Task, load_task
from cropsteer_simulator.weather.record import COLUMNS

FIELD = load_task("field")


def test_spliced_seasons_know_nothing_of_the_test_years():
    values = FIELD.weather.values.copy()
    dates = np.datetime64(FIELD.weather.first_day) + np.arange(len(values))
    values[dates.astype("datetime64[Y]").astype(int) % 2 == 0] *= 1.1
    altered = Task(FIELD.scenario, dataclasses.replace(FIELD.weather, values=values))
    ours, others = with_spliced_years(FIELD, 50), with_spliced_years(altered, 50)
    assert 45 <= len(ours.train_years) - len(FIELD.train_years) <= 50
    assert (ours.test_years, FIELD.train_years[-1]) == (FIELD.test_years, 1999)
    for year in ours.train_years:
        np.testing.assert_array_equal(ours.year(year).weather, others.year(year).weather)


def test_each_spliced_day_has_the_rain_of_that_day_in_a_real_year():
    spliced, rain = with_spliced_years(FIELD, 5), COLUMNS.index("RAIN")
    real = np.array([FIELD.year(year).weather[:180, rain] for year in FIELD.train_years])
    for year in spliced.train_years[len(real) :]:
        matches = spliced.year(year).weather[:180, rain] == real
        assert matches.any(axis=0).all()
        assert not matches.all(axis=1).any()


def test_a_single_year_is_left_as_it_is():
    season = Calendar(train_years=1981, test_years=1982)
    task = Task(FIELD.scenario.model_copy(update={"season": season}), FIELD.weather)
    assert with_spliced_years(task, 5).train_years == (1981,)
