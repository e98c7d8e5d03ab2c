"""Answers fields with the right versions, and keeps the record of having done so."""

import numpy as np
from numpy.typing import NDArray

from cropsteer.v1.packing import REFUSED
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS
from cropsteer_server.advice.decisions import DecisionLog
from cropsteer_server.advice.fields import Advice, Fields
from cropsteer_server.advice.refusals import Refusal
from cropsteer_server.advice.routes import Route
from cropsteer_server.advice.version import Version
from cropsteer_server.metrics import Metrics


class Adviser:
    def __init__(self, metrics: Metrics, decisions: DecisionLog | None) -> None:
        self._metrics, self._decisions = metrics, decisions

    def advise_all(self, version: Version, fields: Fields) -> Advice:
        """Advice for every row, or the refusal of the first bad one."""
        self._metrics.count_batch(count := len(fields.observations))
        advice = version.advise(fields)
        if advice.faults:
            self._metrics.count_fields(version, 0, count, None)
            row = min(advice.faults)
            fault = advice.faults[row]
            raise type(fault)(f"row {row}: {fault}") if count > 1 else fault
        self._record(version, fields, advice)
        return advice

    def advise_together(self, version: Version, singles: list[Fields]) -> Advice:
        """A row of advice for each of several calls about one field."""
        advice = version.advise(fields := Fields.join(singles))
        for _ in singles:
            self._metrics.count_batch(1)
        self._record(version, fields, advice)
        return advice

    def advise_each(self, route: Route, fields: Fields) -> tuple[Advice, NDArray[np.int8]]:
        """Advice for each good row, and who gave it: 0 the main version, 1 the canary."""
        self._metrics.count_batch(count := len(fields.observations))
        if route.canary and fields.ids:
            answered_by = route.canary_rows(fields.ids).astype(np.int8)
            advice = self._split((route.main, route.canary), answered_by, fields)
        else:
            answered_by, advice = np.zeros(count, np.int8), route.main.advise(fields)
            self._record(route.main, fields, advice)
        answered_by[list(advice.faults)] = REFUSED
        return advice, answered_by

    def _split(
        self, versions: tuple[Version, Version], answered_by: NDArray[np.int8], fields: Fields
    ) -> Advice:
        count = len(answered_by)
        clipped = np.zeros((count, len(OBSERVATIONS)), np.bool_)
        budget_left = np.full((count, len(DOSES)), np.inf)
        scaled = np.full((count, len(ACTIONS)), -1.0, np.float32)
        whole = Advice(scaled, {}, None, None, np.zeros(scaled.shape))
        for index, version in enumerate(versions):
            if not len(rows := np.flatnonzero(answered_by == index)):
                continue
            share = fields.take(rows)
            try:
                part = version.advise(share)
            except Refusal as refusal:  # One version's trouble must not cost the other's fields.
                whole.faults |= dict.fromkeys(rows.tolist(), refusal)
                self._metrics.count_fields(version, 0, len(rows), None)
                continue
            self._record(version, share, part)
            whole.scaled[rows], whole.physical[rows] = part.scaled, part.physical
            whole.faults |= {int(rows[row]): fault for row, fault in part.faults.items()}
            if part.clipped is not None:
                clipped[rows], whole.clipped = part.clipped, clipped
            if part.budget_left is not None:
                budget_left[rows], whole.budget_left = part.budget_left, budget_left
        return whole

    def _record(self, version: Version, fields: Fields, advice: Advice) -> None:
        refused = len(advice.faults)
        self._metrics.count_fields(version, len(advice.scaled) - refused, refused, advice.clipped)
        if self._decisions:
            self._decisions.write(version, fields, advice)
