"""The server's answers, as Python values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import PHYSICAL, REFUSED, SCALED
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float32, Float64


@dataclass(frozen=True)
class Advice:
    policy: str
    #: 0 for a built-in policy.
    version: int
    #: In physical units, by name: only those that the farm controls.
    actions: dict[str, float]
    #: All 13, in [-1, 1]. An uncontrolled slot holds -1.
    scaled: Float32
    #: The observations that were beyond the policy's range.
    clipped: tuple[str, ...]
    #: What each seasonal cap has left after these actions.
    budget_left: dict[str, float]

    @classmethod
    def read(cls, reply: api.ActResponse) -> Self:
        return cls(
            reply.policy.name,
            reply.policy.version,
            _by_name(reply.actions),
            np.array(reply.scaled_actions[:], np.float32),
            tuple(reply.clipped),
            _by_name(reply.budget_left),
        )


@dataclass(frozen=True)
class FleetAdvice:
    """A row for each field, in the order asked. A refused row holds NaN, and version -1."""

    policy: str
    versions: NDArray[np.int64]
    #: [N, 13] in physical units; NaN where the farm does not control the action.
    actions: Float64
    #: [N, 13] in [-1, 1]. An uncontrolled slot holds -1.
    scaled: Float32
    #: [N, 11]
    clipped: NDArray[np.bool_]
    #: [N, 4] after these actions; infinite where there is no cap.
    budget_left: Float64
    #: Why each refused row was refused, by its index.
    errors: dict[int, str]

    @classmethod
    def read(cls, replies: Sequence[api.ActBatchResponse], count: int) -> Self:
        """Join the replies to the consecutive parts of a fleet of `count` fields."""
        fleet = cls(
            replies[0].packed.policies[0].name if replies else "",
            np.full(count, REFUSED, np.int64),
            np.empty((count, len(ACTIONS))),
            np.empty((count, len(ACTIONS)), np.float32),
            np.zeros((count, len(OBSERVATIONS)), np.bool_),
            np.full((count, len(DOSES)), np.inf),
            {},
        )
        start = 0
        for reply in replies:
            fleet.errors.update((start + error.index, error.message) for error in reply.errors)
            start = fleet._fill(start, reply.packed)
        for array in (fleet.actions, fleet.scaled, fleet.budget_left):
            array[list(fleet.errors)] = np.nan
        return fleet

    def _fill(self, start: int, packed: api.PackedAdvice) -> int:
        answered_by = np.frombuffer(packed.answered_by, np.int8)
        rows = slice(start, start + len(answered_by))
        for array, content, kind in (
            (self.actions, packed.actions, PHYSICAL),
            (self.scaled, packed.scaled_actions, SCALED),
            (self.clipped, packed.clipped, np.dtype(np.bool_)),
            (self.budget_left, packed.budget_left, PHYSICAL),
        ):
            if content:
                array[rows] = np.frombuffer(content, kind).reshape(len(answered_by), -1)
        for index, policy in enumerate(packed.policies):
            answered = answered_by == index
            self.versions[rows][answered] = policy.version
            for name in policy.uncontrolled:
                self.actions[rows, ACTIONS.index(name)][answered] = np.nan
        return int(rows.stop)


def _by_name(message: Message) -> dict[str, float]:
    return {field.json_name: value for field, value in message.ListFields()}
