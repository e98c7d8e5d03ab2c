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
        self._smallest_dose = np.ceil(self.low[DOSE_ACTIONS] * _STEPS_PER_UNIT - _ROUNDING_SLACK)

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
        allowed: Float64 = np.minimum(np.maximum(actions, self.low), self.high)
        largest = np.minimum(self.high[DOSE_ACTIONS], self.budget(applied))
        doses = np.minimum(
            np.rint(actions[..., DOSE_ACTIONS] * _STEPS_PER_UNIT),
            np.floor(largest * _STEPS_PER_UNIT + _ROUNDING_SLACK),
        )
        allowed[..., DOSE_ACTIONS] = doses * (doses >= self._smallest_dose) / _STEPS_PER_UNIT
        return allowed
