"""The rules of a season, for either engine: scaling, limits, money and the ending."""

import numpy as np
from numpy.typing import NDArray

from cropsteer import limits, variables
from cropsteer.variables import DOSE_ACTIONS, DOSES, OBSERVATIONS, Float32, Float64
from cropsteer_simulator.compiling import compiled, entry_point
from cropsteer_simulator.task import LONGEST_SEASON, Task

# The columns of a season's account. The doses come first.
APPLIED = slice(len(DOSES))
PASSES, REVENUE, PROFIT, REWARD, DAYS, ACCOUNT_COLUMNS = range(len(DOSES), len(DOSES) + 6)

_STAGE, _YIELD = OBSERVATIONS.index("DVS"), OBSERVATIONS.index("TWSO")
_WATER, _DOSE_COUNT = DOSE_ACTIONS.start, len(DOSES)
_GRAIN_PRICE, _PASS_PRICE, _LARGEST_PAID_YIELD, _MATURITY = range(len(DOSES), len(DOSES) + 4)

_to_physical = compiled(variables.to_physical)
_to_scaled = compiled(variables.to_scaled)
_allowed_setting = compiled(limits.allowed_setting)
_allowed_dose = compiled(limits.allowed_dose)


def terms(task: Task) -> Float64:
    """The numbers that `settle` works with."""
    prices = task.scenario.prices
    largest_paid = prices.largest_paid_yield or np.inf
    maturity = task.parameters.number("DVSEND")
    return np.array([*prices.doses, prices.grain, prices.field_pass, largest_paid, maturity])


def repeat_ranges(of: variables.Variables, seasons: int) -> Float64:
    """[2, seasons * variables], so that scaling a batch is one flat, vectorised loop."""
    return np.tile([of.low, of.half_range], seasons)


@entry_point
def unscale(scaled: Float32, ranges: Float64, physical: Float64) -> bool:
    """Fill `physical`, and say whether every action was a number."""
    source, target, missing = scaled.reshape(-1), physical.reshape(-1), 0
    for i in range(len(source)):
        missing += source[i] != source[i]
        target[i] = _to_physical(source[i], ranges[0, i], ranges[1, i])
    return missing == 0


@entry_point
def enforce(
    actions: Float64, accounts: Float64, low: Float64, high: Float64, caps: Float64
) -> None:
    """Cut physical `actions` to what the farm may do, in place."""
    for season in range(len(actions)):
        today, applied = actions[season], accounts[season]
        for slot in range(_WATER):
            today[slot] = _allowed_setting(today[slot], low[slot], high[slot])
        for dose in range(_DOSE_COUNT):
            slot = _WATER + dose
            today[slot] = _allowed_dose(
                today[slot], applied[dose], low[slot], high[slot], caps[dose]
            )


@entry_point
def scale(physical: Float64, ranges: Float64, scaled: Float32) -> None:
    source, target = physical.reshape(-1), scaled.reshape(-1)
    for i in range(len(source)):
        target[i] = _to_scaled(source[i], ranges[0, i], ranges[1, i])


@entry_point
def settle(
    day: int,
    actions: Float64,
    state: Float64,
    terms: Float64,
    accounts: Float64,
    ended: NDArray[np.bool_],
) -> int:
    """Book the day's costs, and the harvest of each season that ends. Count those that go on."""
    running = 0
    for season in range(len(ended)):
        account = accounts[season]
        account[REWARD] = 0.0
        if ended[season]:
            continue
        cost = fertiliser = 0.0
        for dose in range(_DOSE_COUNT):
            amount = actions[season, _WATER + dose]
            account[dose] += amount
            cost += amount * terms[dose]
            fertiliser += amount if dose else 0.0
        passes = int(actions[season, _WATER] > 0.0) + int(fertiliser > 0.0)
        ended[season] = state[season, _STAGE] >= terms[_MATURITY] or day >= LONGEST_SEASON
        if ended[season]:
            paid_yield = min(state[season, _YIELD], terms[_LARGEST_PAID_YIELD])
            account[REVENUE] = paid_yield * terms[_GRAIN_PRICE]
        else:
            running += 1
        account[PASSES] += passes
        account[REWARD] = account[REVENUE] - cost - passes * terms[_PASS_PRICE]
        account[PROFIT] += account[REWARD]
        account[DAYS] = day
    return running
