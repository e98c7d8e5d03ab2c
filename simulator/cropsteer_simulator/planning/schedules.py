"""A schedule is a table of levers by growth stage: [STAGES, levers], before a tanh."""

from collections.abc import Sequence

import numpy as np

from cropsteer.variables import Float32, Float64
from cropsteer_simulator.planning.levers import Array, Levers
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import Task

STAGES = 41
#: The scaled DVS of each row.
KNOTS = np.linspace(-1, 1, STAGES, dtype=np.float32)


def stage_weights(scaled_stage: Array, knots: Array = KNOTS) -> Array:
    """The weights [..., knots] that interpolate a table's rows at `scaled_stage` [..., 1]."""
    return (1.0 - abs(scaled_stage - knots) * ((len(knots) - 1) / 2)).clip(0.0, 1.0)


class ScheduleTrials:
    """Plays `copies` schedules in each of `years`."""

    def __init__(self, task: Task, years: Sequence[int], copies: int) -> None:
        self.levers = Levers(task)
        self.seasons = Seasons(task, np.repeat(years, copies).tolist())
        self._shape = len(years), copies
        days = max(map(task.season_days, years))
        stages = np.array([np.resize(task.year(year).stage, days) for year in years], np.float32)
        scale = task.scenario.observations["DVS"]
        scaled = (2 * (stages - scale.low) / (scale.high - scale.low) - 1).clip(-1, 1)
        self._weights = stage_weights(scaled[..., None])

    def profits(self, schedules: Float32) -> Float64:
        """[years, copies] for `schedules` [years or 1, copies, STAGES, levers]."""
        self._choose(schedules)
        return play(self.seasons, self._act).reshape(self._shape)

    def actions(self, schedules: Float32) -> Float32:
        """The scaled actions [days, seasons, 13] that `schedules` come to."""
        self._choose(schedules)
        days: list[Float32] = []

        def act(seasons: Seasons) -> Float32:
            days.append(self._act(seasons))
            return days[-1]

        play(self.seasons, act)
        return np.array(days)

    def _choose(self, schedules: Float32) -> None:
        by_stage = schedules.swapaxes(1, 2).reshape(len(schedules), STAGES, -1)
        self._daily = np.tanh(self._weights @ by_stage)

    def _act(self, seasons: Seasons) -> Float32:
        levers = self._daily[:, seasons.day].reshape(len(seasons), -1)
        applied = seasons.applied.astype(np.float32)
        actions: Float32 = self.levers.actions(levers, seasons.observations, applied)
        return actions
