"""The water balance of a freely draining soil: its surface, root zone and subsoil. All in cm."""

import math

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    clip,
    greater,
    lesser,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    Record,
)

_BARE_ROOT_ZONE = 10.0  # cm, before there is a crop


@compiled
def start(s: Record, c: Record) -> None:
    depth, wilting = _BARE_ROOT_ZONE, c.wilting_point
    wettest = clip(c.wettest_start, wilting, c.saturation)
    moisture = clip(wilting + c.initial_available_water / depth, wilting, wettest)
    all_water = c.initial_available_water + c.soil_depth * wilting
    subsoil = clip(all_water - moisture * depth, 0.0, c.saturation * (c.soil_depth - depth))
    for i in range(BLOCK):
        s.root_zone_depth[i] = depth
        s.soil_moisture[i] = moisture
        s.root_zone_water[i] = moisture * depth
        s.subsoil_water[i] = subsoil
        s.surface_water[i] = c.initial_surface_water
        s.days_since_rain[i] = (
            1.0 if moisture >= wilting + 0.5 * (c.field_capacity - wilting) else 5.0
        )
        s.last_infiltration[i] = s.waterlogged_days[i] = 0.0


@compiled
def evaporate(s: Record) -> None:
    """Cuts potential evaporation to actual: from a pond if there is one, else from the soil."""
    for i in range(BLOCK):
        potential, days, wetting = (
            s.soil_evaporation[i],
            s.days_since_rain[i],
            s.last_infiltration[i],
        )
        ponded, soaked = s.surface_water[i] > 1.0, wetting >= 1.0
        # A drying surface loses water with the square root of time.
        drying = lesser(potential, potential * (math.sqrt(days + 1.0) - math.sqrt(days)) + wetting)
        from_pond = s.water_evaporation[i]
        s.water_evaporation[i] = from_pond if ponded else 0.0
        s.soil_evaporation[i] = 0.0 if ponded else potential if soaked else drying
        s.days_since_rain[i] = days if ponded else 1.0 if soaked else days + 1.0


@compiled
def infiltrate_and_drain(s: Record, c: Record) -> None:
    capacity, saturation, soil_depth = c.field_capacity, c.saturation, c.soil_depth
    drainage, subsoil_drainage, storage = (
        c.root_zone_drainage,
        c.subsoil_drainage,
        c.surface_storage,
    )
    runoff_share, follows_rain = c.runoff_share, c.runoff_follows_rain == 1.0
    for i in range(BLOCK):
        rain, irrigation, pond = s.rain[i], s.irrigation[i], s.surface_water[i]
        water, subsoil, depth = s.root_zone_water[i], s.subsoil_water[i], s.root_depth[i]
        from_pond, to_air = s.water_evaporation[i], s.transpiration[i] + s.soil_evaporation[i]

        runoff = runoff_share * (clip(rain - 0.5, 0.0, 1.0) if follows_rain else 1.0)
        offered = (1.0 - runoff) * rain + irrigation + pond
        # PCSE counts irrigation twice under a pond. So must we, to agree.
        offered = lesser(drainage, offered + irrigation - from_pond) if pond > 0.1 else offered

        excess = clip(water - capacity * depth - to_air, 0.0, drainage)
        loss = clip(subsoil - capacity * (soil_depth - depth) + excess, 0.0, subsoil_drainage)
        percolation = lesser(excess, (soil_depth - depth) * saturation - subsoil + loss)
        room = (saturation - s.soil_moisture[i]) * depth + to_air + percolation
        infiltration = lesser(offered, room)

        s.last_infiltration[i] = infiltration
        s.root_zone_water[i] = greater(water + (infiltration - to_air - percolation), 0.0)
        s.subsoil_water[i] = subsoil + (percolation - loss)
        s.surface_water[i] += lesser(rain + irrigation - from_pond - infiltration, storage - pond)


@compiled
def follow_roots(s: Record, c: Record) -> None:
    """Deeper roots bring the water that they reach into the root zone."""
    soil_depth, airless = c.soil_depth, c.saturation - c.critical_air
    for i in range(BLOCK):
        old_depth, water, subsoil = s.root_zone_depth[i], s.root_zone_water[i], s.subsoil_water[i]
        change = s.root_depth[i] - old_depth
        deeper = change > 0.001
        layer_water, layer = (subsoil, soil_depth - old_depth) if deeper else (water, old_depth)
        gained = lesser(layer_water * change / layer, layer_water)
        s.subsoil_water[i] = subsoil - gained
        s.root_zone_water[i] = water + gained
        s.root_zone_depth[i] = s.root_depth[i]
        s.soil_moisture[i] = s.root_zone_water[i] / s.root_depth[i]
        longer = s.waterlogged_days[i] + 1.0
        s.waterlogged_days[i] = longer if s.soil_moisture[i] >= airless else 0.0
