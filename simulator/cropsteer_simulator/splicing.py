"""Seasons that could have happened. With only a dozen real ones, a policy learns them by heart."""

from contextlib import suppress
from copy import deepcopy

import numpy as np

from cropsteer.errors import UserError
from cropsteer_simulator.task import LONGEST_SEASON, Task
from cropsteer_simulator.weather.record import COLUMNS

_SPELL = 30  # days
# A short record lacks the extremes, and splicing evens out warm and cold years. So each spell and
# each season is warmed or cooled, by these shares of how much a spell varies between the years.
_SPELL_OFFSET, _SEASON_OFFSET = 0.65, 0.4
_TEMPERATURES = [COLUMNS.index(name) for name in ("TMIN", "TMAX", "TEMP")]
_FIRST_NUMBER = 10_000  # Past any real year.


def with_spliced_years(task: Task, count: int) -> Task:
    """`task` with up to `count` more training years, made of spells of its real training years."""
    real, days = task.train_years, np.arange(LONGEST_SEASON + 1)
    if len(real) == 1:
        return task
    starts = [task.year(year).emergence for year in real]
    records = np.array([task.weather.window(start, len(days)) for start in starts])
    warmth = records[:, : min(map(task.season_days, real)) + 1, COLUMNS.index("TEMP")]
    spells = np.array_split(warmth, max(warmth.shape[1] // _SPELL, 1), axis=1)
    variation = np.mean([spell.mean(axis=1).std() for spell in spells])
    random, widened = np.random.default_rng(0), deepcopy(task)
    for number in range(_FIRST_NUMBER, _FIRST_NUMBER + count):
        spell = (days + random.integers(_SPELL)) // _SPELL
        weather = records[random.integers(len(real), size=spell[-1] + 1)[spell], days]
        offsets = random.normal(random.normal(0, _SEASON_OFFSET), _SPELL_OFFSET, spell[-1] + 1)
        weather[:, _TEMPERATURES] += variation * offsets[spell, None]
        with suppress(UserError):  # A record may have a gap just after its own season's end.
            widened.add_year(number, starts[0], weather)
            widened.train_years += (number,)
    return widened
