"""Roots, stems and grain."""

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    greater,
    lesser,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    Record,
)


@compiled
def emerge(s: Record, today: Record, c: Record) -> None:
    shoot = c.initial_weight * (1.0 - today.to_roots)
    for i in range(BLOCK):
        s.root_weight[i] = c.initial_weight * today.to_roots
        s.leaf_weight[i] = shoot * today.to_leaves
        s.stem_weight[i] = shoot * today.to_stems
        s.grain_weight[i] = shoot * today.to_grain
        s.dead_root_weight[i] = s.dead_leaf_weight[i] = s.dead_stem_weight[i] = 0.0
        s.root_depth[i] = c.initial_root_depth
        s.water_factor[i] = 1.0


@compiled
def grow(s: Record, today: Record, c: Record) -> None:
    deepest = greater(c.initial_root_depth, lesser(c.deepest_roots, c.soil_depth))
    elongation = c.root_elongation if today.to_roots != 0.0 else 0.0
    for i in range(BLOCK):
        root_death = s.root_weight[i] * today.root_death
        s.root_weight[i] += s.root_growth[i] - root_death
        s.dead_root_weight[i] += root_death
        s.root_depth[i] += lesser(deepest - s.root_depth[i], elongation)

        stem_death = s.stem_weight[i] * today.stem_death
        s.stem_weight[i] += s.shoot_growth[i] * s.to_stems[i] - stem_death
        s.dead_stem_weight[i] += stem_death

        s.grain_weight[i] += s.shoot_growth[i] * today.to_grain
