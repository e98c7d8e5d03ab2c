"""What a farm may do on a day. Training, evaluation and serving all enforce it here."""

import numpy as np

from cropsteer.scenario import Scenario
from cropsteer.variables import ACTIONS, DOSE_ACTIONS, DOSES, Float64

# Limited doses are whole thousandths of their unit. That is coarser than the rounding of a scaled
# float32, so a dose that is scaled and read back is the same dose, and passes the same limits.
_STEPS_PER_UNIT = 1000.0
_ROUNDING_SLACK = 1e-6


class Limits:
    def __init__(self, scenario: Scenario) -> None:
        self.controlled = np.array([name in scenario.actions for name in ACTIONS.names])
        self.low, self.high = ACTIONS.low.copy(), ACTIONS.low.copy()
        self.caps = np.full(len(DOSES), np.inf)
        for name, control in scenario.actions.items():
            slot = ACTIONS.index(name)
            self.low[slot], self.high[slot] = scenario.action_range(name)
            if control.season_cap is not None:
                self.caps[DOSES.index(name)] = control.season_cap
        #: False where every action is allowed as it is, so that `enforce` can be skipped.
        self.binding = bool(
            scenario.needs_totals
            or (self.low > ACTIONS.low).any()
            or (self.high < ACTIONS.high).any()
        )

    def budget(self, applied: Float64) -> Float64:
        """What is left under each cap after `applied` [..., 4]; infinite where there is no cap."""
        left: Float64 = np.maximum(self.caps - applied, 0.0)
        return left

    def enforce(self, actions: Float64, applied: Float64) -> Float64:
        """The allowed form of physical `actions` [..., 13], after the doses `applied` [..., 4].

        A dose is cut to its largest size and to the budget, and dropped if it is then under its
        smallest size. An action that the farm does not control comes back as its lowest value.
        """
        if not self.binding:
            return actions
        allowed = allowed_setting(actions, self.low, self.high)
        bounds = self.low[DOSE_ACTIONS], self.high[DOSE_ACTIONS], self.caps
        allowed[..., DOSE_ACTIONS] = allowed_dose(actions[..., DOSE_ACTIONS], applied, *bounds)
        return allowed


# The simulator compiles these two for single numbers, so they use ufuncs alone.
def allowed_setting(wish: Float64, low: Float64, high: Float64) -> Float64:
    return np.minimum(np.maximum(wish, low), high)


def allowed_dose(
    wish: Float64, applied: Float64, low: Float64, high: Float64, cap: Float64
) -> Float64:
    least = np.ceil(low * _STEPS_PER_UNIT - _ROUNDING_SLACK)
    most = np.floor(np.minimum(high, cap - applied) * _STEPS_PER_UNIT + _ROUNDING_SLACK)
    steps = np.minimum(np.rint(wish * _STEPS_PER_UNIT), np.maximum(most, 0.0))
    dose: Float64 = steps * (steps >= least) / _STEPS_PER_UNIT
    return dose
