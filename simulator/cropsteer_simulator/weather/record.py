"""A site's daily weather, complete and in PCSE's units."""

import io
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

import numpy as np

from cropsteer.variables import ACTIONS, WEATHER_ACTIONS, Float64

# The nine variables that actions can set, in their order and units, then the daily mean in C.
COLUMNS = (*ACTIONS.names[WEATHER_ACTIONS], "TEMP")


@dataclass(frozen=True, eq=False)
class Weather:
    latitude: float
    first_day: date
    #: [days, COLUMNS], a row for each calendar day. A day in a gap that was not filled is all NaN.
    values: Float64
    #: What was filled in, derived or assumed, for the user to read.
    notes: tuple[str, ...] = ()

    def window(self, start: date, days: int) -> Float64:
        """The rows from `start` on. Days outside the record are NaN."""
        rows = np.arange(days) + (start - self.first_day).days
        inside = (rows >= 0) & (rows < len(self.values))
        window = np.full((days, len(COLUMNS)), np.nan)
        window[inside] = self.values[rows[inside]]
        return window

    @property
    def last_day(self) -> date:
        return self.first_day + timedelta(len(self.values) - 1)

    @property
    def years(self) -> range:
        return range(self.first_day.year, self.last_day.year + 1)

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez_compressed(
            archive,
            latitude=self.latitude,
            first_day=self.first_day.isoformat(),
            values=self.values,
        )
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            first_day = date.fromisoformat(str(archive["first_day"]))
            return cls(float(archive["latitude"]), first_day, archive["values"])
