"""WOFOST's parameters under plain names, for those that hold all season."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cropsteer_simulator.parameters import MAX_TABLE_POINTS, Parameters

_NUMBERS = {
    "initial_weight": "TDWI",  # kg/ha
    "leaf_conversion": "CVL",  # kg of dry matter for a kg of sugar
    "stem_conversion": "CVS",
    "root_conversion": "CVR",
    "grain_conversion": "CVO",
    "leaf_upkeep": "RML",  # kg CH2O/kg/day at 25 C
    "stem_upkeep": "RMS",
    "root_upkeep": "RMR",
    "grain_upkeep": "RMO",
    "grain_area": "SPA",  # ha/kg
    "drought_leaf_death": "PERDL",  # 1/day at full stress
    "hunger_leaf_death": "RDRLV_NPK",
    "hunger_leaf_thickening": "NSLA_NPK",
    "hunger_leaf_slowing": "NLAI_NPK",
    "hunger_leaf_share": "NPART",
    "hunger_light_use": "NLUE_NPK",
    "root_translocation": "NPK_TRANSLRT_FR",  # share of what leaves and stems can give
    "initial_root_depth": "RDI",  # cm
    "root_elongation": "RRI",  # cm/day
    "deepest_roots": "RDMCR",  # cm
    "crop_transpiration_factor": "CFET",
    "drought_tolerance": "DEPNR",  # the crop group, 1 to 5
    "soil_depth": "RDMSOL",  # cm
    "wilting_point": "SMW",  # cm3/cm3
    "field_capacity": "SMFCF",
    "saturation": "SM0",
    "critical_air": "CRAIRC",
    "wettest_start": "SMLIM",
    "initial_available_water": "WAV",  # cm
    "initial_surface_water": "SSI",
    "surface_storage": "SSMAX",
    "root_zone_drainage": "SOPE",  # cm/day at most
    "subsoil_drainage": "KSUB",
    "runoff_share": "NOTINF",
    "runoff_follows_rain": "IFUNRN",  # a switch
}
_PER_NUTRIENT = {
    "stem_ceiling": "{}MAXST_FR",  # share of the leaves' highest concentration
    "root_ceiling": "{}MAXRT_FR",
    "grain_ceiling": "{}MAXSO",  # kg/kg
    "critical_share": "{}CRIT_FR",  # of the ceiling, under which growth suffers
    "leaf_residue": "{}RESIDLV",  # kg/kg that cannot be moved
    "stem_residue": "{}RESIDST",
    "root_residue": "{}RESIDRT",
    "translocation_days": "TC{}T",
    "initial_bound_nutrient": "{}SOILBASE",  # kg/ha
    "mineralisation": "{}SOILBASE_FR",  # 1/day, of the initial amount
    "deposition": "BG_{}_SUPPLY",  # kg/ha/day
}
_SEGMENTS = (np.float64, (MAX_TABLE_POINTS,))
_TABLE = np.dtype(
    [("start", np.float64), ("segments", np.int64)]
    + [(name, *_SEGMENTS) for name in ("low", "high", "rise")],
    align=True,
)


def constants(parameters: Parameters, sets_weather: NDArray[np.bool_]) -> NDArray[np.void]:
    """An array of one record. `sets_weather` says which weather actions replace the record."""
    number = parameters.number

    def co2_effect(table: str) -> float:
        return float(parameters.interpolate(table, number("CO2")))

    return records(
        {
            **{name: [number(code)] for name, code in _NUMBERS.items()},
            **{
                name: [[number(code.format(nutrient)) for nutrient in "NPK"]]
                for name, code in _PER_NUTRIENT.items()
            },
            # PCSE's stress index takes the roots' share for the stems' P. So must we, to agree.
            "stem_ceiling_in_index": [[number(f"{x}_FR") for x in ("NMAXST", "PMAXRT", "KMAXST")]],
            "fixation": [[number("NFIX_FR"), 0.0, 0.0]],  # share of the demand
            "suffers_waterlogging": [float(number("IOX") == 1 and number("IAIRDU") == 0)],
            "co2_transpiration": [co2_effect("CO2TRATB")],
            "day_temperature_effect": _table(parameters, "TMPFTB", co2_effect("CO2AMAXTB")),
            "light_efficiency": _table(parameters, "EFFTB", co2_effect("CO2EFFTB")),
            "cold_night_effect": _table(parameters, "TMNFTB", 1.0),
            "sets_weather": [sets_weather.astype(np.int64)],
        }
    )


def records(columns: Mapping[str, Any]) -> NDArray[np.void]:
    """An array of records, with a field for each of `columns`."""
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    fields = [(name, array.dtype, array.shape[1:]) for name, array in arrays.items()]
    table = np.zeros(len(next(iter(arrays.values()))), np.dtype(fields, align=True))
    for name, array in arrays.items():
        table[name] = array
    return table


def _table(parameters: Parameters, code: str, factor: float) -> NDArray[np.void]:
    x, y = parameters.points(code)
    y = y * factor
    sloping = np.flatnonzero(np.diff(y))
    table = np.zeros(1, _TABLE)
    table["start"], table["segments"] = y[0], len(sloping)
    for name, values in {"low": x[:-1], "high": x[1:], "rise": np.diff(y)}.items():
        table[name][0, : len(sloping)] = values[sloping]
    return table
