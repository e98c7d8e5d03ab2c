"""The few decisions that matter, and the sensible set-points that follow from them.

Planners and actors choose levers in [-1, 1], never the 13 actions themselves. So TMIN stays under
TMAX, what has no effect keeps a plain value, and no more rain falls than the soil can hold.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cropsteer.variables import ACTIONS, DOSES
from cropsteer_simulator.task import Task

#: numpy's or torch's. Only operations that both have are used, so the exported graph is this code.
Array = Any

NUTRIENTS = DOSES.names[1:]
_PLAIN = {"TMIN": 8.0, "VAP": 10.0, "WIND": 2.0, "E0": 0.2, "ES0": 0.1, "ET0": 0.2}
_USEFUL = {"IRRAD": (0.0, 4e7), "TMAX": (15.0, 40.0), "ES0": (0.0, 0.5), "ET0": (0.0, 0.5)}
_LARGEST_DAILY_DOSE = {"RAIN": 2.0, "IRRIGATE": 2.0, "N": 20.0, "P": 5.0, "K": 30.0}
_AMPLE_TOTAL = {"IRRIGATE": 50.0, "N": 400.0, "P": 80.0, "K": 600.0}
_AMPLE_RAIN = 1.0  # cm/day
_LARGEST_WATERING = 10.0  # cm
# Water shows in the soil moisture two days after it is asked for. Each cm given raises the dryness
# that it takes to water again by this much, so that one dry spell gets one pass, not two.
_WATERING_MEMORY = 0.01


class Levers:
    """Where each pass is free, a lever is the day's dose, on a cubic scale that favours low ones.

    Where passes cost money or doses have a smallest size, a lever is instead the total that a
    nutrient should have reached. The shortfalls are spread together once they make up a load.
    """

    def __init__(self, task: Task, as_array: Callable[[Any], Array] = np.asarray) -> None:
        scenario, number = task.scenario, task.parameters.number
        self._ranges = {name: scenario.action_range(name) for name in scenario.actions}
        self._observations = scenario.observations
        self._wilting_point, self._field_capacity = number("SMW"), number("SMFCF")
        self._as_array = as_array

        free_water = self._ranges.get("RAIN", (0, 0))[1] >= _AMPLE_RAIN
        idle = {"ES0", "ET0", "IRRIGATE"} if free_water else set()
        self._used = [name for name in ACTIONS.names if name in self._ranges and name not in idle]
        doses = [name for name in self._used if name in DOSES.names]
        self.in_passes = bool(doses) and (
            scenario.prices.field_pass > 0 or any(self._ranges[name][0] > 0 for name in doses)
        )
        self.takes_totals = self.in_passes or scenario.needs_totals
        caps = {name: control.season_cap for name, control in scenario.actions.items()}
        #: About the most that a season would use of each dose.
        self.totals = np.array([min(caps.get(n) or a, a) for n, a in _AMPLE_TOTAL.items()])

        self.names = [n for n in self._used if n in _USEFUL or n in _LARGEST_DAILY_DOSE]
        if self.in_passes:
            self.names += ["dryness"] * ("IRRIGATE" in doses) + ["load"] * (doses != ["IRRIGATE"])
        self._lay_out_set_points()
        self._lay_out_fertiliser()

    def __len__(self) -> int:
        return len(self.names)

    def actions(self, levers: Array, observations: Array, applied: Array) -> Array:
        """Scaled actions [N, 13] for `levers`, scaled `observations` and the doses so far."""
        shares = (levers + 1.0) * 0.5
        actions = self._held + shares @ self._linear + (shares * shares * shares) @ self._cubic
        if "RAIN" in self.names:
            actions = actions + self._rain(shares, observations) * self._slots["RAIN"]
        if "dryness" in self.names:
            watering = self._watering(shares, observations, applied)
            actions = actions + watering * self._slots["IRRIGATE"]
        if "load" in self.names:
            actions = actions + self._fertiliser(shares, applied) @ self._nutrient_slots
        return actions.clip(-1.0, 1.0)

    def _rain(self, shares: Array, observations: Array) -> Array:
        """Up to half of what the root zone lacks of field capacity: yesterday's is yet to show."""
        lack = self._field_capacity - self._physical(observations, "SM")
        useful = (0.5 * lack * self._physical(observations, "RD")).clip(0.0, self._largest("RAIN"))
        return self._share(shares, "RAIN") * useful

    def _watering(self, shares: Array, observations: Array, applied: Array) -> Array:
        lack = self._field_capacity - self._physical(observations, "SM")
        dryness = lack * (1 / (self._field_capacity - self._wilting_point))
        trigger = 1.5 * self._share(shares, "dryness") - 0.25 + _WATERING_MEMORY * applied[:, :1]
        smallest, largest = self._ranges["IRRIGATE"]
        span = max(min(largest, _LARGEST_WATERING) - smallest, 0.0)
        return (smallest + span * self._share(shares, "IRRIGATE")) * (dryness > trigger)

    def _fertiliser(self, shares: Array, applied: Array) -> Array:
        shortfalls = (shares @ self._targets - applied[:, 1:]).clip(self._nothing, self._loads)
        return shortfalls * (shortfalls @ self._load_share > self._share(shares, "load"))

    def _lay_out_set_points(self) -> None:
        held = ACTIONS.low.copy()
        linear, cubic = np.zeros((2, len(self), len(ACTIONS)))
        for name, bounds in self._ranges.items():
            slot = ACTIONS.index(name)
            if name in _USEFUL and name in self.names:
                held[slot], highest = np.clip(_USEFUL[name], *bounds)
                linear[self.names.index(name), slot] = highest - held[slot]
            elif name in _PLAIN:
                held[slot] = np.clip(_PLAIN[name], *bounds)
            elif name in DOSES.names and name in self.names and not self.in_passes:
                cubic[self.names.index(name), slot] = self._largest(name)
        if {"TMIN", "TMAX"} <= self._ranges.keys():
            night, day = ACTIONS.index("TMIN"), ACTIONS.index("TMAX")
            held[night] = max(min(held[night], held[day]), self._ranges["TMIN"][0])
            lift = max(held[night] - held[day], 0.0)
            held[day] += lift
            linear[:, day] = np.maximum(linear[:, day] - lift, 0.0)
        self._held = self._array(ACTIONS.scale(held))
        self._linear = self._array(linear / ACTIONS.half_range)
        self._cubic = self._array(cubic / ACTIONS.half_range)
        slots = np.diag(1 / ACTIONS.half_range)
        self._slots = {n: self._array(slots[ACTIONS.index(n)]) for n in ("RAIN", "IRRIGATE")}
        self._nutrient_slots = self._array(slots[-len(NUTRIENTS) :])

    def _lay_out_fertiliser(self) -> None:
        is_lever = np.array([[lever == name for name in NUTRIENTS] for lever in self.names])
        # A target can lie past the cap, so that the whole budget is within a lever's easy reach.
        self._targets = self._array(is_lever * 1.1 * self.totals[1:])
        loads = np.array([self._ranges.get(name, (0, 0))[1] for name in NUTRIENTS])
        self._nothing, self._loads = self._array(0 * loads), self._array(loads)
        self._load_share = self._array(np.full((len(NUTRIENTS), 1), 1 / max(loads.sum(), 1)))

    def _array(self, values: Any) -> Array:
        return self._as_array(np.asarray(values, np.float32))

    def _largest(self, name: str) -> float:
        return min(_LARGEST_DAILY_DOSE[name], self._ranges[name][1])

    def _share(self, shares: Array, name: str) -> Array:
        column = self.names.index(name)
        return shares[:, column : column + 1]

    def _physical(self, observations: Array, name: str) -> Array:
        column, variable = self._observations.index(name), self._observations[name]
        half_range = (variable.high - variable.low) / 2
        return observations[:, column : column + 1] * half_range + (variable.low + half_range)
