"""Gross photosynthesis: summed over three hours of the afternoon and three depths of canopy."""

import math

from cropsteer_simulator.compiling import compiled
from cropsteer_simulator.engines.fast.arithmetic import (
    TINY,
    exp,
    greater,
    interpolate,
    lesser,
)
from cropsteer_simulator.engines.fast.calendar import GAUSS_POINTS, GAUSS_WEIGHTS
from cropsteer_simulator.engines.fast.state import (
    BLOCK,
    NIGHTS_REMEMBERED,
    Record,
)

_ABSORBED = 0.8  # share of light that a leaf does not scatter
_ROOT_ABSORBED = math.sqrt(_ABSORBED)
_FLAT_CANOPY_REFLECTION = (1 - _ROOT_ABSORBED) / (1 + _ROOT_ABSORBED)
_SUGAR_PER_CO2 = 30 / 44

# Rows of the scratch space.
_PEAK, _EFFICIENCY, _SATURATION, _SKY, _DIFFUSE, _DIRECT, _SUNLIT_LOSS, _DIFFUSE_AT_DEPTH = range(8)


@compiled
def assimilate(s: Record, today: Record, c: Record) -> None:
    for i in range(BLOCK):
        s.assimilation[i] = 0.0
    if today.day_length > 0.0 and today.sun_height[2] > 0.0:
        _prepare_leaves_and_sky(s, today, c)
        for hour in range(3):
            _add_hour(s, today, today.sun_height[hour], GAUSS_WEIGHTS[hour])
    _hold_back_after_cold_nights(s, today, c)


@compiled
def _prepare_leaves_and_sky(s: Record, today: Record, c: Record) -> None:
    w = s.scratch
    interpolate(c.day_temperature_effect, s.day_temperature, w[_PEAK])
    interpolate(c.light_efficiency, s.day_temperature, w[_EFFICIENCY])
    peak, extinction = today.peak_assimilation, today.extinction
    per_top, visible = 1.0 / today.top_of_atmosphere, 0.5 * today.solar_constant
    for i in range(BLOCK):
        w[_PEAK, i] = greater(w[_PEAK, i] * peak, 0.0)
        w[_SATURATION, i] = w[_EFFICIENCY, i] / greater(w[_PEAK, i], 2.0)
        transmission = s.radiation[i] * per_top
        w[_SKY, i] = _diffuse_share(transmission) * transmission * visible
        depth = extinction * s.leaf_area_index[i]
        w[_DIFFUSE_AT_DEPTH, i] = extinction * exp(-depth * GAUSS_POINTS[0])
        w[_DIFFUSE_AT_DEPTH + 1, i] = extinction * exp(-depth * GAUSS_POINTS[1])
        w[_DIFFUSE_AT_DEPTH + 2, i] = extinction * exp(-depth * GAUSS_POINTS[2])


@compiled
def _diffuse_share(transmission: float) -> float:
    """Spitters' relation: the duller the day, the more of its light is diffuse."""
    haze = greater(transmission - 0.07, 0.0)
    share = 1.33 - 1.46 * transmission if transmission > 0.35 else 1.0 - 2.3 * haze * haze
    return 0.23 if transmission > 0.75 else share


@compiled
def _add_hour(s: Record, today: Record, height: float, hour_weight: float) -> None:
    """`height` is the sine of the sun's height. Light is in W/m2."""
    w = s.scratch
    visible_share = 0.5 * height * (1.0 + 0.4 * height) / today.effective_sun_height
    head_on = _ABSORBED / height
    for i in range(BLOCK):
        visible = s.radiation[i] * visible_share
        w[_DIFFUSE, i] = lesser(visible, height * w[_SKY, i])
        w[_DIRECT, i] = visible - w[_DIFFUSE, i]
        # Of the capacity that shade leaves unused, the share that stays so in the sun.
        beam = head_on * w[_DIRECT, i]
        gain = beam * w[_EFFICIENCY, i]
        loss = w[_PEAK, i] * (1.0 - exp(-beam * w[_SATURATION, i])) / greater(gain, TINY)
        w[_SUNLIT_LOSS, i] = loss if gain > 0.0 else 1.0

    kept = 1.0 - _FLAT_CANOPY_REFLECTION * 2.0 / (1.0 + 1.6 * height)
    beam_extinction = 0.5 / height * today.extinction / (0.8 * _ROOT_ABSORBED)
    total_extinction = beam_extinction * _ROOT_ABSORBED
    for layer in range(3):
        point, weight = GAUSS_POINTS[layer], GAUSS_WEIGHTS[layer] * hour_weight
        diffuse_at_depth = w[_DIFFUSE_AT_DEPTH + layer]
        for i in range(BLOCK):
            above = s.leaf_area_index[i] * point
            sunlit = exp(-beam_extinction * above)
            scattered = (
                kept * total_extinction * exp(-total_extinction * above)
                - _ABSORBED * beam_extinction * sunlit
            )
            shade_light = kept * w[_DIFFUSE, i] * diffuse_at_depth[i] + w[_DIRECT, i] * scattered
            unused = exp(-shade_light * w[_SATURATION, i])
            unused *= 1.0 - sunlit * (1.0 - w[_SUNLIT_LOSS, i])
            s.assimilation[i] += weight * w[_PEAK, i] * (1.0 - unused)


@compiled
def _hold_back_after_cold_nights(s: Record, today: Record, c: Record) -> None:
    """Also turns kg CO2 an hour and hectare of leaf into kg of sugar a day and hectare."""
    mean_night, effect = s.scratch[0], s.scratch[1]
    tonight = s.recent_nights[today.number % NIGHTS_REMEMBERED]
    nights = min(today.number + 1, NIGHTS_REMEMBERED)
    for i in range(BLOCK):
        tonight[i] = s.night_temperature[i]
        mean_night[i] = 0.0
    for night in range(nights):
        for i in range(BLOCK):
            mean_night[i] += s.recent_nights[night, i] * (1.0 / nights)
    interpolate(c.cold_night_effect, mean_night, effect)
    conversion = today.day_length * _SUGAR_PER_CO2
    for i in range(BLOCK):
        s.assimilation[i] *= effect[i] * s.leaf_area_index[i] * conversion
