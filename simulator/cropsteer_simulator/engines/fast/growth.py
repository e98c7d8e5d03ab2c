"""Sugar to dry matter: maintenance respiration, conversion, and each organ's share."""

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    clip,
    exp,
    greater,
    lesser,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    NITROGEN,
    Record,
)


@compiled
def partition(s: Record, today: Record, c: Record) -> None:
    """Yesterday's worse stress shifts growth: drought to the roots, lack of N from the leaves."""
    roots, leaves, stems = today.to_roots, today.to_leaves, today.to_stems
    hunger_effect = c.hunger_leaf_share
    for i in range(BLOCK):
        water, nitrogen = s.water_factor[i], s.nutrient_index[NITROGEN, i]
        thirsty_roots = lesser(roots * greater(1.0 / (water + 0.5), 1.0), 0.6)
        hungry_leaves = leaves * exp(-hunger_effect * (1.0 - nitrogen))
        s.to_roots[i] = thirsty_roots if water < nitrogen else roots
        s.to_leaves[i] = leaves if water < nitrogen else hungry_leaves
        s.to_stems[i] = stems + leaves - s.to_leaves[i]


@compiled
def convert_sugar(s: Record, today: Record, c: Record) -> None:
    # Sugar needed for a kg of each organ.
    leaf_cost, stem_cost = 1.0 / c.leaf_conversion, 1.0 / c.stem_conversion
    root_cost, grain_cost = 1.0 / c.root_conversion, today.to_grain / c.grain_conversion
    for i in range(BLOCK):
        hunger = 1.0001 - s.scarcest_nutrient[i]
        nutrient_factor = clip(1.0 - c.hunger_light_use * hunger * hunger, 0.0, 1.0)
        sugar = s.assimilation[i] * lesser(nutrient_factor, s.water_factor[i])
        upkeep = today.upkeep_factor * (
            c.root_upkeep * s.root_weight[i]
            + c.leaf_upkeep * s.leaf_weight[i]
            + c.stem_upkeep * s.stem_weight[i]
            + c.grain_upkeep * s.grain_weight[i]
        )
        to_roots = s.to_roots[i]
        shoot_cost = s.to_leaves[i] * leaf_cost + s.to_stems[i] * stem_cost + grain_cost
        cost = shoot_cost * (1.0 - to_roots) + root_cost * to_roots
        growth = greater(sugar - upkeep, 0.0) / cost
        s.root_growth[i] = growth * to_roots
        s.shoot_growth[i] = growth * (1.0 - to_roots)
