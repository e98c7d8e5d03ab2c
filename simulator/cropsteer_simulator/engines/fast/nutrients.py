"""N, P and K: shortage, uptake from the soil, and their move to the grain. `n` is the nutrient."""

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    TINY,
    clip,
    greater,
    lesser,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    NUTRIENTS,
    Record,
)

_LOWEST_INDEX = 0.001


@compiled
def emerge(s: Record, today: Record, c: Record) -> None:
    for n in range(NUTRIENTS):
        ceiling = today.leaf_ceiling[n]
        for i in range(BLOCK):
            s.leaf_nutrient[n, i] = s.leaf_weight[i] * ceiling
            s.stem_nutrient[n, i] = s.stem_weight[i] * ceiling * c.stem_ceiling[n]
            s.root_nutrient[n, i] = s.root_weight[i] * ceiling * c.root_ceiling[n]
            s.grain_nutrient[n, i] = s.available_nutrient[n, i] = 0.0
            s.bound_nutrient[n, i] = c.initial_bound_nutrient[n]
            s.nutrient_index[n, i] = 1.0


@compiled
def assess_shortage(s: Record, today: Record, c: Record) -> None:
    """The index places leaves and stems between their residue and their critical level."""
    for i in range(BLOCK):
        s.scarcest_nutrient[i] = 1.0
    for n in range(NUTRIENTS):
        leaf_critical = c.critical_share[n] * today.leaf_ceiling[n]
        stem_critical = leaf_critical * c.stem_ceiling_in_index[n]
        leaf_residue, stem_residue = c.leaf_residue[n], c.stem_residue[n]
        for i in range(BLOCK):
            residue = s.leaf_weight[i] * leaf_residue + s.stem_weight[i] * stem_residue
            span = s.leaf_weight[i] * leaf_critical + s.stem_weight[i] * stem_critical - residue
            held = s.leaf_nutrient[n, i] + s.stem_nutrient[n, i] - residue
            index = clip(held / greater(span, TINY) if span > 0.0 else 0.0, _LOWEST_INDEX, 1.0)
            s.nutrient_index[n, i] = index
            s.scarcest_nutrient[i] = lesser(s.scarcest_nutrient[i], index)


@compiled
def exchange(s: Record, today: Record, c: Record) -> None:
    # Demand and supply are first reckoned on the morning after emergence.
    begun = 1.0 if today.number > 0 else 0.0
    root_share, stem_death, root_death = c.root_translocation, today.stem_death, today.root_death
    in_season = today.takes_up_nutrients
    for n in range(NUTRIENTS):
        leaf_ceiling, grain_ceiling = begun * today.leaf_ceiling[n], begun * c.grain_ceiling[n]
        stem_ceiling = leaf_ceiling * c.stem_ceiling[n]
        root_ceiling = leaf_ceiling * c.root_ceiling[n]
        leaf_residue, stem_residue = c.leaf_residue[n], c.stem_residue[n]
        root_residue, pace = c.root_residue[n], 1.0 / c.translocation_days[n]
        fixation, deposition = c.fixation[n], c.deposition[n]
        mineralisation = c.mineralisation[n] * c.initial_bound_nutrient[n]
        for i in range(BLOCK):
            leaf, stem, root = s.leaf_nutrient[n, i], s.stem_nutrient[n, i], s.root_nutrient[n, i]
            leaves, stems, roots = s.leaf_weight[i], s.stem_weight[i], s.root_weight[i]
            active = in_season if s.water_factor[i] > 0.01 else 0.0

            # Leaves, stems and roots fill up from the soil, each in proportion to its demand.
            leaf_demand = greater(leaf_ceiling * leaves - leaf, 0.0)
            stem_demand = greater(stem_ceiling * stems - stem, 0.0)
            root_demand = greater(root_ceiling * roots - root, 0.0)
            demand = leaf_demand + stem_demand + root_demand
            fixed = active * fixation * demand
            uptake = active * greater(lesser(demand - fixed, s.available_nutrient[n, i]), 0.0)
            met = (uptake + fixed) / greater(demand, TINY)

            # The grain draws on those three, each in proportion to what it can spare.
            leaf_spare = greater(leaf - leaves * leaf_residue, 0.0)
            stem_spare = greater(stem - stems * stem_residue, 0.0)
            root_spare = greater(
                (leaf_spare + stem_spare) * root_share, root - roots * root_residue
            )
            spare = leaf_spare + stem_spare + root_spare
            grain_demand = greater(grain_ceiling * s.grain_weight[i] - s.grain_nutrient[n, i], 0.0)
            moved = lesser(grain_demand, spare) * pace
            drawn = moved / greater(spare, TINY)

            # Dying tissue takes its residue with it.
            leaf -= leaf_residue * s.leaf_death[i]
            stem -= stem_residue * stem_death * stems
            root -= root_residue * root_death * roots
            s.leaf_nutrient[n, i] = leaf + leaf_demand * met - leaf_spare * drawn
            s.stem_nutrient[n, i] = stem + stem_demand * met - stem_spare * drawn
            s.root_nutrient[n, i] = root + root_demand * met - root_spare * drawn
            s.grain_nutrient[n, i] += moved

            released = greater(lesser(active * mineralisation, s.bound_nutrient[n, i]), 0.0)
            s.bound_nutrient[n, i] -= released
            s.available_nutrient[n, i] += s.fertiliser[n, i] + deposition + released - uptake
