"""A sweep's settings as a user writes them: `n_step=4,8,16` or `actor_lr=1e-4:1e-2:log`."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from cropsteer.errors import UserError
from cropsteer_trainer.settings import Settings

MAX_GRID = 10_000
Space = dict[str, BaseDistribution]


def parse_space(terms: Sequence[str]) -> Space:
    space: Space = {}
    for term in terms:
        name, _, values = term.partition("=")
        name = name.replace("-", "_")
        if not values or name in space:
            raise UserError(
                f"{term!r}: name each setting once, as NAME=A,B,C or NAME=LOW:HIGH[:log]"
            )
        space[name] = _distribution(name, values, term)
    if not space:
        raise UserError("name a setting to search, such as n_step=4,8,16 or actor_lr=1e-4:1e-2:log")
    return space


def grid(space: Space) -> list[dict[str, Any]] | None:
    """Every combination, or None if a setting has a range."""
    lists = [part.choices for part in space.values() if isinstance(part, CategoricalDistribution)]
    if len(lists) < len(space):
        return None
    if (size := prod(map(len, lists))) > MAX_GRID:
        raise UserError(f"that grid has {size:,} points, and the most is {MAX_GRID:,}")
    return [dict(zip(space, values, strict=True)) for values in product(*lists)]


def _distribution(name: str, values: str, term: str) -> BaseDistribution:
    def checked(text: str) -> Any:
        return getattr(Settings.parse({name: text.strip()}, term), name)

    if ":" not in values:
        return CategoricalDistribution(list(dict.fromkeys(map(checked, values.split(",")))))
    bounds = [checked(text) for text in values.removesuffix(":log").split(":")]
    kinds = {int: IntDistribution, float: FloatDistribution}
    if len(bounds) != 2 or type(bounds[0]) not in kinds:
        raise UserError(f"{term!r}: a range is two numbers, as LOW:HIGH or LOW:HIGH:log")
    try:
        return kinds[type(bounds[0])](bounds[0], bounds[1], log=values.endswith(":log"))
    except ValueError as error:
        raise UserError(f"{term!r}: {error}") from None
