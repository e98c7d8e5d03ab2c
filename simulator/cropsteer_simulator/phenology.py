"""Crop development. No action changes it, so the weather alone fixes a season's length."""

import numpy as np

from cropsteer.variables import Float64
from cropsteer_simulator.parameters import Parameters

FLOWERING = 1.0


def development(parameters: Parameters, temperature: Float64, photoperiod: Float64) -> Float64:
    """The stage on each day from emergence up to maturity, or as far as the arrays go.

    Before flowering, short days (IDSL 1) and too little cold (IDSL 2) slow development.
    """
    number = parameters.number
    warmth = parameters.interpolate("DTSMTB", temperature)  # C days
    day_length_factor = cold_factor = np.ones_like(warmth)
    cold_matters_until = 0.0
    if number("IDSL") >= 1:
        day_length_factor = _ramp(photoperiod, number("DLC"), number("DLO"))
    if number("IDSL") >= 2:
        cold_days = np.append(0.0, np.cumsum(parameters.interpolate("VERNRTB", temperature[:-1])))
        cold_factor = _ramp(cold_days, number("VERNBASE"), number("VERNSAT"))
        cold_matters_until = number("VERNDVS")

    to_flowering, to_maturity, maturity = number("TSUM1"), number("TSUM2"), number("DVSEND")
    stages = [stage := number("DVSI")]
    for today, light, cold in np.c_[warmth, day_length_factor, cold_factor][:-1].tolist():
        if stage < FLOWERING:
            cold = cold if stage < cold_matters_until else 1.0
            stage = min(stage + today * cold * light / to_flowering, FLOWERING)
        else:
            stage = min(stage + today / to_maturity, maturity)
        stages.append(stage)
        if stage >= maturity:
            break
    return np.array(stages)


def _ramp(x: Float64, zero_at: float, one_at: float) -> Float64:
    return np.clip((x - zero_at) / (one_at - zero_at), 0.0, 1.0)
