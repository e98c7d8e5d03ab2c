"""The separable natural evolution strategy (Schaul, Glasmachers and Schmidhuber, 2011)."""

from collections.abc import Callable, Sized

import numpy as np

from cropsteer.variables import Float32, Float64

_SPREAD_RATE = 0.1
_WIDEST_SPREAD = 4.0  # times the first


def population_for(years: Sized) -> int:
    """An even size that fills the engine's blocks, and plays a few hundred seasons a generation."""
    return 32 * max(8 // len(years), 1)


def evolve(
    profits: Callable[[Float32], Float64],
    start: Float32,
    spread: float | Float32,
    population: int,
    generations: int,
    seed: int,
    tick: Callable[[], None] = lambda: None,
) -> Float32:
    """Search around each table of `start` [searches, rows, columns], and give the best of each.

    `profits` scores candidates [searches, population, rows, columns]. No result is worse than its
    start. `tick` is called after each generation.
    """
    random = np.random.default_rng(seed)
    weights = np.maximum(np.log(population / 2 + 1) - np.log(np.arange(1, population + 1)), 0)
    weights = (weights / weights.sum() - 1 / population).astype(np.float32)
    centre, spreads = start[:, None], np.broadcast_to(np.float32(spread), start[:, None].shape)
    widest = spreads * np.float32(_WIDEST_SPREAD)
    best, best_profits = start.copy(), profits(np.repeat(centre, population, axis=1))[:, 0]
    searches = np.arange(len(start))
    for _ in range(generations):
        half = random.standard_normal((len(start), population // 2, *start.shape[1:]), np.float32)
        steps = np.concatenate([half, -half], axis=1)
        candidates = centre + spreads * steps
        earned = profits(candidates)
        order = np.argsort(-earned, axis=1)

        better = earned[searches, order[:, 0]] > best_profits
        best[better] = candidates[searches, order[:, 0]][better]
        best_profits = np.maximum(best_profits, earned.max(axis=1))

        by_rank = weights[np.argsort(order, axis=1)]
        pull = np.einsum("sp,sprc->src", by_rank, steps)[:, None]
        stretch = np.einsum("sp,sprc,sprc->src", by_rank, steps, steps)[:, None]
        centre = centre + spreads * pull
        spreads = np.minimum(spreads * np.exp(_SPREAD_RATE * stretch), widest)
        tick()
    return best
