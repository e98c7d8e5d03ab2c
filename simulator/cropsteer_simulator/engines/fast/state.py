"""The state of a block of seasons, which share a year. Weights are of dry matter."""

from typing import Any

import numpy as np

from cropsteer_simulator.task import LONGEST_SEASON

#: A numpy record or a field of one, as compiled code sees it.
Record = Any

BLOCK = 32
NUTRIENTS = 3  # N, P and K, in that order
NITROGEN = 0
NIGHTS_REMEMBERED = 7

_EACH = (np.float64, (BLOCK,))
_EACH_NUTRIENT = (np.float64, (NUTRIENTS, BLOCK))
_EACH_DAY = (np.float64, (LONGEST_SEASON + 2, BLOCK))

_CARRIED_OVER = {
    "leaf_weight": _EACH,  # kg/ha, living
    "stem_weight": _EACH,
    "root_weight": _EACH,
    "grain_weight": _EACH,
    "dead_leaf_weight": _EACH,  # kg/ha
    "dead_stem_weight": _EACH,
    "dead_root_weight": _EACH,
    "living_leaf_area": _EACH,  # ha/ha
    "unlimited_leaf_area": _EACH,  # ha/ha, had temperature alone set its growth
    "oldest_living_leaves": (np.int64, (BLOCK,)),  # the day on which they appeared
    "root_depth": _EACH,  # cm
    "recent_nights": (np.float64, (NIGHTS_REMEMBERED, BLOCK)),  # C, minimum temperatures
    "leaf_nutrient": _EACH_NUTRIENT,  # kg/ha
    "stem_nutrient": _EACH_NUTRIENT,
    "root_nutrient": _EACH_NUTRIENT,
    "grain_nutrient": _EACH_NUTRIENT,
    "available_nutrient": _EACH_NUTRIENT,  # kg/ha in the soil, ready for uptake
    "bound_nutrient": _EACH_NUTRIENT,  # kg/ha in the soil, yet to mineralise
    "root_zone_depth": _EACH,  # cm
    "root_zone_water": _EACH,  # cm
    "subsoil_water": _EACH,  # cm
    "surface_water": _EACH,  # cm
    "soil_moisture": _EACH,  # cm3/cm3 in the root zone
    "last_infiltration": _EACH,  # cm/day
    "days_since_rain": _EACH,
    "waterlogged_days": _EACH,
    "water_factor": _EACH,  # actual over potential transpiration: 1 is no stress
    "nutrient_index": _EACH_NUTRIENT,  # 1 is no shortage
}
_TODAY = {
    "radiation": _EACH,  # J/m2/day
    "night_temperature": _EACH,  # C
    "day_temperature": _EACH,  # C
    "rain": _EACH,  # cm/day
    "water_evaporation": _EACH,  # cm/day, potential
    "soil_evaporation": _EACH,  # cm/day, potential
    "reference_transpiration": _EACH,  # cm/day
    "irrigation": _EACH,  # cm/day that reach the soil
    "fertiliser": _EACH_NUTRIENT,  # kg/ha/day that the crop can recover
    "leaf_area_index": _EACH,  # ha/ha, with green stems and ears
    "to_roots": _EACH,  # share of all growth
    "to_leaves": _EACH,  # share of growth above ground
    "to_stems": _EACH,
    "assimilation": _EACH,  # kg CH2O/ha/day, before water and nutrient stress
    "transpiration": _EACH,  # cm/day
    "scarcest_nutrient": _EACH,  # the lowest nutrient index
    "root_growth": _EACH,  # kg/ha/day
    "shoot_growth": _EACH,
    "leaf_death": _EACH,
    "scratch": (np.float64, (10, BLOCK)),
}
# Running totals of all leaves grown up to each day. Leaves die oldest first, so these and the dead
# weight tell which are alive.
_LEAF_HISTORY = {"grown_leaf_weight": _EACH_DAY, "grown_leaf_area": _EACH_DAY}
_PLACE = {
    "year": (np.int64, ()),  # its row in the calendar
    "last_day": (np.int64, ()),
    "first_season": (np.int64, ()),  # its place in the batch
    "seasons": (np.int64, ()),  # the rest of the block is padding
    "padding": (np.int64, (4,)),  # to a whole cache line
}

STATE = np.dtype(
    [(name, *form) for name, form in (_CARRIED_OVER | _TODAY | _PLACE | _LEAF_HISTORY).items()],
    align=True,
)
