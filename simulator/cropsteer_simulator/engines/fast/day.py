"""One day of the model, process by process."""

from cropsteer.variables import ACTIONS, OBSERVATIONS, Float64
from cropsteer_simulator.compiling import compiled, entry_point
from cropsteer_simulator.engines import FERTILISER_RECOVERY, IRRIGATION_EFFICIENCY
from cropsteer_simulator.engines.fast import (
    assimilation,
    growth,
    leaves,
    nutrients,
    organs,
    soil_water,
    transpiration,
)
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    NUTRIENTS,
    Record,
)

IRRAD, TMIN, TMAX, _, RAIN, E0, ES0, ET0, _, IRRIGATE, N, _, _ = range(len(ACTIONS))
DVS, LAI, TAGP, TWSO, TWLV, TWST, TWRT, TRA, RD, SM, WWLOW = range(len(OBSERVATIONS))


@entry_point
def run_day(
    blocks: Record, calendar: Record, constants: Record, day: int, actions: Float64, seen: Float64
) -> None:
    """Run `day` under physical `actions`, and write what is observed that day into `seen`."""
    c = constants[0]
    for index in range(len(blocks)):
        s = blocks[index]
        if day > s.last_day:
            continue
        today = calendar[s.year, day]
        if day == 0:
            organs.emerge(s, today, c)
            leaves.emerge(s, today)
            nutrients.emerge(s, today, c)
            soil_water.start(s, c)
        _apply_actions(s, today, c, actions)

        # Today's rates, from this morning's state.
        leaves.measure_canopy(s, today, c)
        growth.partition(s, today, c)
        assimilation.assimilate(s, today, c)
        transpiration.transpire(s, today, c)
        nutrients.assess_shortage(s, today, c)
        growth.convert_sugar(s, today, c)
        leaves.senesce(s, today, c)
        soil_water.evaporate(s)
        _observe(s, today, seen)

        # Tomorrow morning's state.
        nutrients.exchange(s, today, c)
        soil_water.infiltrate_and_drain(s, c)
        organs.grow(s, today, c)
        leaves.grow(s, today, c)
        soil_water.follow_roots(s, c)


@compiled
def _apply_actions(s: Record, today: Record, c: Record, actions: Float64) -> None:
    record, steered, first, last = today.weather, today.number > 0, s.first_season, s.seasons - 1
    for i in range(BLOCK):
        action = actions[first + min(i, last)]
        s.radiation[i], s.rain[i] = action[IRRAD], action[RAIN]
        s.night_temperature[i], s.day_temperature[i] = action[TMIN], action[TMAX]
        s.water_evaporation[i], s.soil_evaporation[i] = action[E0], action[ES0]
        s.reference_transpiration[i] = action[ET0]
        s.irrigation[i] = action[IRRIGATE] * IRRIGATION_EFFICIENCY
        for n in range(NUTRIENTS):
            s.fertiliser[n, i] = action[N + n] * FERTILISER_RECOVERY
    for slot, values in (
        (IRRAD, s.radiation),
        (TMIN, s.night_temperature),
        (TMAX, s.day_temperature),
        (RAIN, s.rain),
        (E0, s.water_evaporation),
        (ES0, s.soil_evaporation),
        (ET0, s.reference_transpiration),
    ):
        if not (steered and c.sets_weather[slot]):
            for i in range(BLOCK):
                values[i] = record[slot]
    for i in range(BLOCK):
        s.day_temperature[i] = (today.temperature + s.day_temperature[i]) * 0.5


@compiled
def _observe(s: Record, today: Record, seen: Float64) -> None:
    for i in range(s.seasons):
        row = seen[s.first_season + i]
        leaf_total = s.leaf_weight[i] + s.dead_leaf_weight[i]
        stem_total = s.stem_weight[i] + s.dead_stem_weight[i]
        row[DVS] = today.stage
        row[LAI] = s.leaf_area_index[i]
        row[TAGP] = leaf_total + stem_total + s.grain_weight[i]
        row[TWSO] = s.grain_weight[i]
        row[TWLV] = leaf_total
        row[TWST] = stem_total
        row[TWRT] = s.root_weight[i] + s.dead_root_weight[i]
        row[TRA] = s.transpiration[i]
        row[RD] = s.root_depth[i]
        row[SM] = s.soil_moisture[i]
        row[WWLOW] = s.root_zone_water[i] + s.subsoil_water[i]
