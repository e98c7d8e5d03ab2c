"""Transpiration, its cut by drought or waterlogging, and the canopy's shade on the ground."""

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    clip,
    exp,
    greater,
    lesser,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    Record,
)


@compiled
def transpire(s: Record, today: Record, c: Record) -> None:
    extinction = 0.75 * today.extinction
    crop_factor, co2_factor = c.crop_transpiration_factor, c.co2_transpiration
    group, wilting, capacity = c.drought_tolerance, c.wilting_point, c.field_capacity
    sensitivity = 1.0 / (group * (group + 3.0)) if group < 3.0 else 0.0
    saturation, per_air, waterlogging = c.saturation, 1.0 / c.critical_air, c.suffers_waterlogging
    for i in range(BLOCK):
        demand = greater(crop_factor * s.reference_transpiration[i], 0.0)
        unshaded = exp(-extinction * s.leaf_area_index[i])
        s.water_evaporation[i] *= unshaded
        s.soil_evaporation[i] = greater(s.soil_evaporation[i] * unshaded, 0.0)

        # The share of the soil's available water that roots can draw without stress.
        easy = 1.0 / (0.76 + 1.5 * demand) - (5.0 - group) * 0.1 + (demand - 0.6) * sensitivity
        hard_water = (1.0 - clip(easy, 0.1, 0.95)) * (capacity - wilting)
        drought = clip((s.soil_moisture[i] - wilting) / hard_water, 0.0, 1.0)
        airless = 1.0 - clip((saturation - s.soil_moisture[i]) * per_air, 0.0, 1.0)
        suffocation = waterlogging * airless * lesser(s.waterlogged_days[i], 4.0) * 0.25

        s.water_factor[i] = drought * (1.0 - suffocation)
        s.transpiration[i] = demand * (1.0 - unshaded) * co2_factor * s.water_factor[i]
