"""A schedule is a table of levers before a tanh, with a row for each growth stage or each day."""

from collections.abc import Sequence

import numpy as np

from cropsteer.variables import ACTIONS, Float32, Float64
from cropsteer_simulator.planning.levers import Array, Levers
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import Task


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
        self._stages = task.scenario.observations.scale(stages[..., None])[..., :1]
        self._weights: dict[int, Float32] = {}

    def by_day(self, by_stage: Float32) -> Float32:
        _, copies, stages, levers = by_stage.shape
        if stages not in self._weights:
            self._weights[stages] = stage_weights(self._stages, knots(stages))
        daily = self._weights[stages] @ by_stage.swapaxes(1, 2).reshape(-1, stages, copies * levers)
        return daily.reshape(len(daily), -1, copies, levers).swapaxes(1, 2)

    def profits_by_stage(self, by_stage: Float32) -> Float64:
        return self.profits(self.by_day(by_stage))

    def profits(self, by_day: Float32, record: list[Float32] | None = None) -> Float64:
        """[years, copies]. `record` gets each day's scaled actions, as they were carried out."""

        def act(seasons: Seasons) -> Float32:
            levers = np.tanh(by_day[:, :, seasons.day]).reshape(len(seasons), -1)
            applied = seasons.applied.astype(np.float32)
            actions: Float32 = self._levers.actions(levers, seasons.observations, applied)
            if record is not None:
                wished = ACTIONS.unscale(actions)
                record.append(ACTIONS.scale(seasons.limits.enforce(wished, seasons.applied)))
            return actions

        return play(self._seasons, act).reshape(by_day.shape[:2])
