"""A schedule is a table of levers, yet to be clipped, with a row for each growth stage or day."""

from collections.abc import Callable, Sequence

import numpy as np

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.planning.levers import Array, Levers
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import Task

_WIDEST_BLUR = 500.0  # kg/ha


def knots(stages: int) -> Float32:
    """The scaled DVS of each row of a table by stage."""
    return np.linspace(-1, 1, stages, dtype=np.float32)


def stage_weights(scaled_stage: Array, knots: Array) -> Array:
    """The weights [..., knots] that interpolate a table's rows at `scaled_stage` [..., 1]."""
    return (1.0 - abs(scaled_stage - knots) * ((len(knots) - 1) / 2)).clip(0.0, 1.0)


def restaged(schedules: Float32, stages: int) -> Float32:
    """Tables by stage [..., rows, levers], interpolated to this many rows."""
    tables: Float32 = stage_weights(knots(stages)[:, None], knots(schedules.shape[-2])) @ schedules
    return tables


class Trials:
    """Plays `copies` schedules in each of `years`: arrays [years or 1, copies, rows, levers]."""

    def __init__(self, task: Task, years: Sequence[int], copies: int) -> None:
        self._levers = Levers(task)
        self._seasons = Seasons(task, np.repeat(years, copies).tolist())
        days = max(map(task.season_days, years))
        stages = np.array([np.resize(task.year(year).stage, days) for year in years])
        #: The scaled DVS [years, days, 1] that each day's decision sees.
        self.stages = task.scenario.observations.scale(stages[..., None])[..., :1]
        self._weights: dict[int, Float32] = {}

    def by_day(self, by_stage: Float32) -> Float32:
        _, copies, stages, levers = by_stage.shape
        if stages not in self._weights:
            self._weights[stages] = stage_weights(self.stages, knots(stages))
        daily = self._weights[stages] @ by_stage.swapaxes(1, 2).reshape(-1, stages, copies * levers)
        return daily.reshape(len(daily), -1, copies, levers).swapaxes(1, 2)

    def profits_by_stage(self, by_stage: Float32, blur: float = 0.0) -> Float64:
        return self.profits(self.by_day(by_stage), blur)

    def profits(
        self,
        by_day: Float32,
        blur: float = 0.0,
        base: Callable[[Seasons], Float32] | None = None,
        record: list[Float32] | None = None,
    ) -> Float64:
        """[years, copies], with the schedules added to the levers that any `base` gives.

        `record` gets each day's scaled actions, as they were carried out.
        """

        def act(seasons: Seasons) -> Float32:
            levers = by_day[:, :, seasons.day].reshape(len(seasons), -1)
            levers = (levers + base(seasons) if base else levers).clip(-1, 1)
            applied = seasons.applied.astype(np.float32)
            actions: Float32 = self._levers.actions(levers, seasons.observations, applied)
            if record is not None:
                record.append(seasons.allowed(actions))
            return actions

        return (play(self._seasons, act) - self._corner(blur)).reshape(by_day.shape[:2])

    def _corner(self, blur: float) -> Float64 | float:
        """What rounds off revenue at the largest paid yield: search stalls on a sharp ridge."""
        prices, width = self._seasons.task.scenario.prices, blur * _WIDEST_BLUR
        if not (width and prices.largest_paid_yield):
            return 0.0
        distance = np.abs(self._seasons.crop_yield - prices.largest_paid_yield)
        return np.asarray(prices.grain * width * np.log1p(np.exp(-distance / width)))
