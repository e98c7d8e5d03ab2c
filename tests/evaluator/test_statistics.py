import numpy as np
import pytest

from cropsteer_evaluator.episodes import OUTCOME
from cropsteer_evaluator.statistics import Gain, margin, score, student_t


@pytest.mark.parametrize(
    ("freedom", "tabled"),
    [(1, 12.70620), (2, 4.30265), (11, 2.20099), (30, 2.04227), (1000, 1.96234), (10**6, 1.95997)],
)
def test_students_t_is_the_tables(freedom, tabled):
    assert student_t(freedom) == pytest.approx(tabled, rel=1e-5)


def test_a_score_worked_by_hand():
    rows = [(1980, 10, 1, [1, 2, 3, 4]), (1982, 30, 3, [3, 4, 5, 6])] * 2
    result = score(np.array(rows, OUTCOME))
    assert (result.mean_profit, result.min_profit, result.max_profit) == (20, 10, 30)
    assert (result.std_profit, result.quantiles["0.5"], result.mean_yield) == (10, 20, 2)
    assert (result.mean_water, result.mean_nitrogen, result.mean_potassium) == (2, 3, 5)
    assert result.profit_by_year == {1980: 10, 1982: 30}
    assert result.interval == pytest.approx((20 - 127.062, 20 + 127.062), abs=1e-3)


def test_more_episodes_narrow_the_interval_within_a_year_but_not_across_years():
    values, years = np.array([1.0, 2.0, 6.0]), np.array([1980, 1982, 1984])
    assert margin(np.tile(values, 100), np.tile(years, 100)) == pytest.approx(margin(values, years))
    assert margin(np.tile(values, 100), np.full(300, 1980)) < margin(values, years) / 10
    assert margin(values[:1], years[:1]) is None


@pytest.mark.parametrize(
    ("gains", "sure"),
    [
        ([9, 10, 11], True),
        ([-50, 10, 100], False),
        ([0, 0, 0], False),
        ([1], True),
        ([0.01], False),
    ],
)
def test_a_gain_is_sure_only_if_its_interval_is_above_zero(gains, sure):
    gain = Gain.of(np.array(gains, float), np.arange(len(gains)))
    assert gain.is_sure == sure
    assert ("no sure gain" in gain.over("it")) != sure
