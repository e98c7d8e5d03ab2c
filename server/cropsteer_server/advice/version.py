"""A policy version in memory: it checks observations, runs the graph and applies the limits."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cropsteer.errors import UserError
from cropsteer.limits import Limits
from cropsteer.policy.bundle import Bundle
from cropsteer.policy.runtime import Policy
from cropsteer.registry import Evaluation
from cropsteer.variables import ACTIONS, DOSE_ACTIONS, DOSES, OBSERVATIONS, Float32, Float64
from cropsteer_server.advice.bounds import POSSIBLE_OBSERVATIONS, POSSIBLE_TOTALS, Bounds, Faults
from cropsteer_server.advice.fields import Advice, Fields
from cropsteer_server.advice.refusals import BrokenPolicy, Invalid, Refusal

# A block's hidden layers stay in the processor's cache, and ONNX Runtime's arena stays small.
_BLOCK_ROWS = 512
_SAMPLE = np.linspace(-1, 1, _BLOCK_ROWS, dtype=np.float32)[:, None].repeat(len(OBSERVATIONS), 1)
_SAMPLE_STRIDE = 31
_LOWEST, _HIGHEST = np.float32(-1), np.float32(1)
_TOTALS = Bounds(POSSIBLE_TOTALS, "applied ")
_Array = TypeVar("_Array", Float32, Float64)


class Version:
    """Making one verifies the graph and warms it up, so a version that exists can answer."""

    def __init__(self, name: str, number: int, bundle: Bundle) -> None:
        self.name, self.number, self.manifest = name, number, bundle.manifest
        self.label = f"{name}@{number}" if number else name
        self.evaluation: Evaluation | None = None
        scenario = bundle.manifest.scenario
        self._policy, self.limits = Policy(bundle.graph), Limits(scenario)
        self.observations = ranges = scenario.observations
        self.has_caps = scenario.needs_totals
        self.needs_totals = self.has_caps or self._policy.takes_totals
        self.uncontrolled = [name for name in ACTIONS.names if name not in scenario.actions]
        self._controlled_doses = self.limits.controlled[None, DOSE_ACTIONS]
        self._physical = _Range(Bounds(POSSIBLE_OBSERVATIONS), ranges.low, ranges.high)
        self._scaled = _Range(Bounds(POSSIBLE_OBSERVATIONS, scaling=ranges), -1.0, 1.0)
        together = self._warm_up(_SAMPLE)[::_SAMPLE_STRIDE]
        alone = [self._warm_up(row[None])[0] for row in _SAMPLE[::_SAMPLE_STRIDE]]
        #: Whether a sample's rows get the very same actions in a batch as alone.
        self.keeps_rows_apart = np.array_equal(together, alone)

    def advise(self, fields: Fields) -> Advice:
        values = fields.observations
        clipped, faults = (self._scaled if fields.scaled else self._physical).check(values)
        applied = self._totals(fields, faults)
        if faults:
            values, applied = _blanked(values, faults), _blanked(applied, faults)
        if fields.scaled:
            observations = values.astype(np.float32, order="C")
            observations = observations if clipped is None else _clip(observations)
        else:
            observations = np.ascontiguousarray(self.observations.scale(values))
        wishes = self._run(observations, fields.noise, applied)
        if np.count_nonzero(finite := np.isfinite(wishes)) < finite.size:
            broken = BrokenPolicy(f"{self.label} gave an action that is not a finite number")
            faults = dict.fromkeys(np.flatnonzero(~finite.all(axis=1)).tolist(), broken) | faults
            wishes = _blanked(wishes, faults)
        return self._within_limits(wishes, applied, faults, clipped)

    def _totals(self, fields: Fields, faults: Faults) -> Float64:
        if not self.needs_totals:
            return np.zeros((len(fields.observations), len(DOSES)))
        if fields.applied is None:
            raise Invalid(
                f"{self.label} needs `applied`: the season's totals so far of IRRIGATE (cm) and "
                "N, P and K (kg/ha)"
            )
        # As in training, a dose that the farm does not control counts as nothing.
        applied: Float64 = np.where(self._controlled_doses, fields.applied, 0.0)
        for row, fault in _TOTALS.faults(applied).items():
            faults.setdefault(row, fault)
        return applied

    def _run(self, observations: Float32, noise: Float32 | None, applied: Float64) -> Float32:
        if (count := len(observations)) > _BLOCK_ROWS:
            blocks = (slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS))
            return np.concatenate(
                [
                    self._run(
                        observations[rows], None if noise is None else noise[rows], applied[rows]
                    )
                    for rows in blocks
                ]
            )
        try:
            wishes = self._policy.act(observations, noise, applied)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise BrokenPolicy(f"the graph of {self.label} failed to run") from error
        if wishes.shape != (count, len(ACTIONS)):
            raise BrokenPolicy(f"the graph of {self.label} does not give a row for each field")
        return wishes

    def _within_limits(
        self, wishes: Float32, applied: Float64, faults: Faults, clipped: NDArray[np.bool_] | None
    ) -> Advice:
        physical = budget_left = None
        if self.limits.binding:
            allowed = self.limits.enforce(ACTIONS.unscale(wishes), applied)
            scaled, physical = (
                ACTIONS.scale(allowed),
                np.where(self.limits.controlled, allowed, 0.0),
            )
            if self.has_caps:
                budget_left = self.limits.budget(applied + allowed[:, DOSE_ACTIONS])
        else:
            scaled = _clip(wishes)
        if faults:
            scaled[list(faults)] = -1.0
            for array in (physical, clipped, budget_left):
                if array is not None:
                    array[list(faults)] = 0
        return Advice(scaled, faults, clipped, budget_left, physical)

    def _warm_up(self, observations: Float32) -> Float32:
        try:
            wishes = self._run(observations, None, np.zeros((len(observations), len(DOSES))))
        except Refusal as fault:
            raise UserError(f"{fault}: {fault.__cause__ or 'wrong shape'}") from None
        if not np.isfinite(wishes).all():
            raise UserError(f"{self.label} gives actions that are not finite numbers")
        return wishes


class _Range:
    """The range that a policy was trained on, within the bounds of the possible."""

    def __init__(self, bounds: Bounds, low: Float64 | float, high: Float64 | float) -> None:
        self._bounds = bounds
        self._low, self._high = np.maximum(bounds.low, low), np.minimum(bounds.high, high)

    def check(self, values: Float64) -> tuple[NDArray[np.bool_] | None, Faults]:
        """Which values lie beyond the range (None if none does), and the impossible rows."""
        inside = (values >= self._low) & (values <= self._high)
        if np.count_nonzero(inside) == inside.size:
            return None, {}
        return ~inside, self._bounds.faults(values)


def _clip(scaled: Float32) -> Float32:
    return scaled.clip(_LOWEST, _HIGHEST)


def _blanked(values: _Array, faults: Faults) -> _Array:
    """A copy with zeros in the refused rows, so that no later step meets a NaN."""
    values = values.copy()
    values[list(faults)] = 0
    return values
