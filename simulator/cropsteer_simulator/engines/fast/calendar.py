"""All that a day has in common for every season of a year, worked out once."""

import numpy as np
from numpy.typing import NDArray

from cropsteer.variables import Float64
from cropsteer_simulator.engines.fast.constants import records
from cropsteer_simulator.parameters import Parameters
from cropsteer_simulator.task import Year
from cropsteer_simulator.weather.record import COLUMNS

# Three-point Gaussian integration over [0, 1], to WOFOST's seven digits.
GAUSS_POINTS = (0.1127017, 0.5, 0.8872983)
GAUSS_WEIGHTS = (0.2777778, 0.4444444, 0.2777778)

_BY_STAGE = {
    "to_roots": "FRTB",  # share of all growth
    "to_leaves": "FLTB",  # share of growth above ground
    "to_stems": "FSTB",
    "to_grain": "FOTB",
    "peak_assimilation": "AMAXTB",  # kg CO2/ha of leaf/h
    "extinction": "KDIFTB",  # of diffuse light
    "specific_leaf_area": "SLATB",  # ha/kg
    "specific_stem_area": "SSATB",
    "stem_death": "RDRSTB",  # 1/day
    "root_death": "RDRRTB",
}


def calendar(parameters: Parameters, year: Year) -> NDArray[np.void]:
    """A record for each day of the season."""
    number, stage, sun = parameters.number, year.stage, year.sun
    temperature = year.weather[:, COLUMNS.index("TEMP")]
    leaf_warmth = np.maximum(temperature - number("TBASE"), 0.0)
    afternoon = 12 + 0.5 * np.outer(sun.day_length, GAUSS_POINTS)
    hour_angle = 2 * np.pi * (afternoon + 12) / 24
    ceilings = [parameters.interpolate(f"{nutrient}MAXLV_TB", stage) for nutrient in "NPK"]
    return records(
        {
            "number": np.arange(len(stage)),
            "stage": stage,
            "temperature": temperature,
            "weather": year.weather,
            "day_length": sun.day_length,
            "solar_constant": sun.solar_constant,
            "top_of_atmosphere": sun.top_of_atmosphere,
            "effective_sun_height": sun.effective_height,
            "sun_height": sun.offset[:, None] + sun.amplitude[:, None] * np.cos(hour_angle),
            **{name: parameters.interpolate(code, stage) for name, code in _BY_STAGE.items()},
            "upkeep_factor": parameters.interpolate("RFSETB", stage)
            * number("Q10") ** ((temperature - 25) / 10),
            "leaf_expansion": number("RGRLAI") * leaf_warmth,  # 1/day
            "aged_leaves": _aged_leaves(leaf_warmth / (35 - number("TBASE")), number("SPAN")),
            "leaf_ceiling": np.stack(ceilings, axis=1),  # kg of each nutrient/kg
            "takes_up_nutrients": (stage < number("DVS_NPK_STOP")).astype(np.float64),
        }
    )


def _aged_leaves(ageing: Float64, life_span: float) -> NDArray[np.int64]:
    """For each day, the last day whose leaves have outlived their span, or -1."""
    # Row d holds, from column d on, the age that the leaves of day d have the morning after.
    # Summing each row from zero rounds as PCSE does, which decides a tie with the span.
    ages = np.cumsum(np.triu(np.broadcast_to(ageing, (len(ageing),) * 2)), axis=1)
    return np.append(-1, (ages > life_span).sum(axis=0)[:-1] - 1)
