"""Leaves: each day's growth keeps its own thickness and age, and the oldest die first."""

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    TINY,
    clip,
    exp,
    greater,
    lesser,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    Record,
)

_SHADING_DEATH = 0.03  # 1/day at most
_END_OF_EXPONENTIAL_GROWTH = 6.0  # ha/ha


@compiled
def emerge(s: Record, today: Record) -> None:
    for i in range(BLOCK):
        area = s.leaf_weight[i] * today.specific_leaf_area
        s.living_leaf_area[i] = s.unlimited_leaf_area[i] = s.grown_leaf_area[0, i] = area
        s.grown_leaf_weight[0, i] = s.leaf_weight[i]
        s.oldest_living_leaves[i] = 0


@compiled
def measure_canopy(s: Record, today: Record, c: Record) -> None:
    for i in range(BLOCK):
        s.leaf_area_index[i] = (
            s.living_leaf_area[i]
            + s.stem_weight[i] * today.specific_stem_area
            + s.grain_weight[i] * c.grain_area
        )


@compiled
def senesce(s: Record, today: Record, c: Record) -> None:
    """Leaves die of stress (drought or shade, and hunger) or of age, whichever takes more."""
    per_critical_area = today.extinction / 3.2
    any_aged = 1.0 if today.aged_leaves >= 0 else 0.0
    aged = s.grown_leaf_weight[max(today.aged_leaves, 0)]
    for i in range(BLOCK):
        drought = (1.0 - s.water_factor[i]) * c.drought_leaf_death
        shade = _SHADING_DEATH * clip(s.leaf_area_index[i] * per_critical_area - 1.0, 0.0, 1.0)
        hunger = (1.0 - s.scarcest_nutrient[i]) * c.hunger_leaf_death
        stressed = s.leaf_weight[i] * (greater(drought, shade) + hunger)
        s.leaf_death[i] = greater(stressed, any_aged * aged[i] - s.dead_leaf_weight[i])


@compiled
def grow(s: Record, today: Record, c: Record) -> None:
    new_weight, new_area = s.scratch[0], s.scratch[1]
    young = today.stage < 0.2
    for i in range(BLOCK):
        hunger = 1.0 - s.scarcest_nutrient[i]
        weight = s.shoot_growth[i] * s.to_leaves[i]
        area = weight * today.specific_leaf_area * exp(-c.hunger_leaf_thickening * hunger)
        # A small canopy also cannot expand faster than the temperature lets its cells divide.
        stress = s.water_factor[i] * exp(-c.hunger_leaf_slowing * hunger)
        seedling = young & (s.leaf_area_index[i] < 0.75)
        expansion = s.unlimited_leaf_area[i] * today.leaf_expansion * (stress if seedling else 1.0)
        small = s.unlimited_leaf_area[i] < _END_OF_EXPONENTIAL_GROWTH
        s.unlimited_leaf_area[i] += expansion if small else 0.0
        s.dead_leaf_weight[i] += s.leaf_death[i]
        new_weight[i] = weight
        new_area[i] = lesser(area, expansion) if small else area

    day = today.number
    for i in range(BLOCK):
        grown = s.grown_leaf_weight[day, i] + new_weight[i]
        s.grown_leaf_weight[day + 1, i] = grown
        s.grown_leaf_area[day + 1, i] = s.grown_leaf_area[day, i] + new_area[i]
        s.leaf_weight[i] = greater(grown - s.dead_leaf_weight[i], 0.0)
    _measure_living_area(s, day + 1)


@compiled
def _measure_living_area(s: Record, newest: int) -> None:
    weights, areas = s.grown_leaf_weight, s.grown_leaf_area
    for i in range(BLOCK):
        dead, oldest = s.dead_leaf_weight[i], s.oldest_living_leaves[i]
        while oldest < newest and weights[oldest, i] <= dead:
            oldest += 1
        s.oldest_living_leaves[i] = oldest
        # Of the oldest day's leaves, a part lives on.
        weight = weights[oldest, i] - (weights[oldest - 1, i] if oldest else 0.0)
        area = areas[oldest, i] - (areas[oldest - 1, i] if oldest else 0.0)
        living_part = greater(weights[oldest, i] - dead, 0.0) / greater(weight, TINY)
        s.living_leaf_area[i] = areas[newest, i] - areas[oldest, i] + area * living_part
