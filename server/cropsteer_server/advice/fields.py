"""A question about N fields, and its answer. Arrays hold a field in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cropsteer.v1.packing import MOST_FIELDS
from cropsteer.variables import ACTIONS, Float32, Float64
from cropsteer_server.advice.bounds import Faults
from cropsteer_server.advice.refusals import Invalid, TooMuch


@dataclass(slots=True)
class Fields:
    """A value that the caller left out is NaN."""

    observations: Float64
    scaled: bool
    applied: Float64 | None = None
    noise: Float32 | None = None
    #: One for each row, or none.
    ids: Sequence[str] = ()

    @classmethod
    def join(cls, singles: Sequence[Self]) -> Self:
        """Questions about one field each, which all give the same kinds of value."""
        totals = [one.applied for one in singles if one.applied is not None]
        noise = [one.noise for one in singles if one.noise is not None]
        return cls(
            np.concatenate([one.observations for one in singles]),
            singles[0].scaled,
            np.concatenate(totals) if totals else None,
            np.concatenate(noise) if noise else None,
            [one.ids[0] if one.ids else "" for one in singles],
        )

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(
            self.observations[rows],
            self.scaled,
            None if self.applied is None else self.applied[rows],
            None if self.noise is None else self.noise[rows],
            [self.ids[row] for row in rows.tolist()] if self.ids else (),
        )


@dataclass(slots=True)
class Advice:
    """The rows in `faults` hold no advice, and neither do uncontrolled slots: -1 scaled, else 0."""

    scaled: Float32
    faults: Faults
    #: None if no observation was clipped.
    clipped: NDArray[np.bool_] | None
    #: After these actions. None without seasonal caps.
    budget_left: Float64 | None
    #: The physical actions, where they are not simply the scaled ones mapped back.
    exact: Float64 | None

    @property
    def physical(self) -> Float64:
        if self.exact is None:
            self.exact = ACTIONS.unscale(self.scaled)
            if self.faults:
                self.exact[list(self.faults)] = 0
        return self.exact

    def only(self, row: int) -> "Advice":
        """One row's advice, or its refusal, as if it had been asked for alone."""
        if row in self.faults:
            raise self.faults[row]
        rows = slice(row, row + 1)
        clipped = None if self.clipped is None else self.clipped[rows]
        return Advice(
            self.scaled[rows],
            {},
            clipped if clipped is not None and np.count_nonzero(clipped) else None,
            None if self.budget_left is None else self.budget_left[rows],
            self.physical[rows],
        )


def check_count(count: int) -> None:
    if count < 1:
        raise Invalid("the call holds no field")
    if count > MOST_FIELDS:
        raise TooMuch(f"a call takes up to {MOST_FIELDS:,} fields, and this one has {count:,}")


def draw_noise(count: int, seed: int | None) -> Float32:
    return np.random.default_rng(seed).standard_normal((count, len(ACTIONS)), np.float32)
