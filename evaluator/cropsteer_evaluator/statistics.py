"""Sums up a set of episodes, and compares two."""

from typing import NamedTuple, Self

import numpy as np

from cropsteer.cli.scores import dollars
from cropsteer.registry.records import Score
from cropsteer.variables import Float64
from cropsteer_evaluator.episodes import Outcomes
from cropsteer_evaluator.pcse_check import TOLERANCE

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Gain(NamedTuple):
    """What one policy earns over another in the same seasons, in $/ha."""

    mean: float
    half_width: float

    @classmethod
    def of(cls, differences: Float64, years: Float64) -> Self:
        # One season with no noise is the same every time, so its difference is exact.
        return cls(float(differences.mean()), margin(differences, years) or 0.0)

    @property
    def is_sure(self) -> bool:
        return self.mean - self.half_width > TOLERANCE

    def over(self, rival: str) -> str:
        text = f"{dollars(abs(self.mean))} $/ha {'less' if self.mean < 0 else 'more'} than {rival}"
        if self.half_width:
            low, high = self.mean - self.half_width, self.mean + self.half_width
            text += f" (95% interval of the gain: {dollars(low)} to {dollars(high)})"
        return text if self.is_sure or self.mean < 0 else f"{text}, which is no sure gain"


def score(outcomes: Outcomes) -> Score:
    profits, years = outcomes["profit"], outcomes["year"]
    mean = profits.mean()
    half_width = margin(profits, years)
    water, nitrogen, phosphorus, potassium = outcomes["doses"].mean(axis=0)
    return Score(
        mean_profit=mean,
        max_profit=profits.max(),
        min_profit=profits.min(),
        std_profit=profits.std(),
        interval=None if half_width is None else (mean - half_width, mean + half_width),
        quantiles=dict(zip(map(str, QUANTILES), np.quantile(profits, QUANTILES), strict=True)),
        profit_by_year=yearly_means(profits, years),
        mean_yield=outcomes["yield"].mean(),
        mean_water=water,
        mean_nitrogen=nitrogen,
        mean_phosphorus=phosphorus,
        mean_potassium=potassium,
    )


def yearly_means(values: Float64, years: Float64) -> dict[int, float]:
    return {year: float(values[years == year].mean()) for year in sorted(set(years.tolist()))}


def margin(values: Float64, years: Float64) -> float | None:
    """Half the 95% interval of the mean; None for one value.

    Episodes of one year share its weather, so with several years a year is the unit.
    """
    by_year = yearly_means(values, years)
    units = np.array(list(by_year.values())) if len(by_year) > 1 else values
    if len(units) < 2:
        return None
    return float(student_t(len(units) - 1) * units.std(ddof=1) / np.sqrt(len(units)))


def student_t(freedom: int) -> float:
    """The t that 95% of Student's distribution lies within. With scipy, every start is slower.

    With t = sqrt(freedom) tan(angle), the density of the angle is cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(0, min(np.pi / 2, 8 / np.sqrt(freedom)), 4001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return float(np.sqrt(freedom) * np.tan(np.interp(0.95 * mass[-1], mass, angles[1:])))
