"""The separable natural evolution strategy (Schaul, Glasmachers and Schmidhuber, 2011)."""

from collections.abc import Callable, Sized
from typing import NamedTuple

import numpy as np

from cropsteer.variables import Float32, Float64

_SPREAD_RATE = 0.1
_WIDEST_SPREAD = 4.0  # times the first
_NARROWING = 2.0  # Over the whole search, spreads are pressed down by e to this power.
_LAST_BLUR = 0.004
_NEIGHBOURHOOD = 0.02  # of a table's rows
_FEWEST_ROWS_TO_SMOOTH = 100


class Found(NamedTuple):
    #: The candidates that scored highest. None is worse than its start.
    best: Float32
    #: Where the search ended: the answer, if each generation was scored on other years.
    centre: Float32


def population_for(years: Sized) -> int:
    """An even size that fills the engine's blocks, and plays a few hundred seasons a generation."""
    return 32 * max(8 // len(years), 1)


def evolve(
    profits: Callable[[Float32, float], Float64],
    start: Float32,
    spread: float | Float32,
    population: int,
    generations: int,
    seed: int,
    tick: Callable[[], None] = lambda: None,
    bound: float = 1.5,
) -> Found:
    """Search within `bound` around each table of `start` [searches, rows, columns].

    `profits` scores candidates [searches, population, rows, columns], with a blur that falls from 1
    toward 0 and can only lower a score. `tick` is called after each generation.
    """
    random = np.random.default_rng(seed)
    weights = np.maximum(np.log(population / 2 + 1) - np.log(np.arange(1, population + 1)), 0)
    weights = (weights / weights.sum() - 1 / population).astype(np.float32)
    centre, spreads = start[:, None], np.broadcast_to(np.float32(spread), start[:, None].shape)
    widest = spreads * np.float32(_WIDEST_SPREAD)
    best, best_profits = start.copy(), profits(np.repeat(centre, population, axis=1), 0)[:, 0]
    searches, usual = np.arange(len(start)), np.ones((len(start), 1))
    # A larger population points more surely, so it can take longer steps.
    pace, neighbours = min(population / 32, 4) ** 0.5, _neighbours(start.shape[1])
    for generation in range(generations):
        progress = (generation + 1) / generations
        half = random.standard_normal((len(start), population // 2, *start.shape[1:]), np.float32)
        steps = np.concatenate([half, -half], axis=1)
        candidates = centre + spreads * steps
        earned = profits(candidates, _LAST_BLUR**progress)
        order = np.argsort(-earned, axis=1)

        better = earned[searches, order[:, 0]] > best_profits
        best[better] = candidates[searches, order[:, 0]][better]
        best_profits = np.maximum(best_profits, earned.max(axis=1))

        # Ranks alone would count a generation on disastrous years no more than any other.
        stakes = earned.std(axis=1, keepdims=True) + 1e-9
        usual = 0.9 * usual + 0.1 * stakes if generation else stakes
        by_rank = weights[np.argsort(order, axis=1)] * np.float32((stakes / usual).clip(0, 3))
        pull = np.einsum("sp,sprc->src", by_rank, steps)[:, None]
        stretch = np.einsum("sp,sprc,sprc->src", by_rank, steps, steps)[:, None]
        # Adjacent days mostly want the same, so early on each also follows its neighbours.
        pull += 2 * (1 - progress) * (neighbours @ pull)
        centre = (centre + pace * spreads * pull).clip(-bound, bound)
        growth = _SPREAD_RATE * stretch - _NARROWING / generations
        spreads = np.minimum(spreads * np.exp(growth), widest)
        tick()
    return Found(best, centre[:, 0])


def _neighbours(rows: int) -> Float32:
    """The weights [rows, rows] of a Gaussian mean; zeros for a coarse table."""
    distance = np.subtract.outer(np.arange(rows), np.arange(rows)) / (_NEIGHBOURHOOD * rows)
    weights = np.exp(-(distance.clip(-6, 6) ** 2) / 2) * (rows >= _FEWEST_ROWS_TO_SMOOTH)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(1), np.float32)
