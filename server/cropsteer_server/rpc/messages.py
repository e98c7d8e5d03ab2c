"""Between the messages of cropsteer.v1 and arrays."""

from collections.abc import Sequence
from itertools import compress
from math import inf, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import PHYSICAL, REFUSED, SCALED
from cropsteer.variables import ACTIONS, DOSES, OBSERVATIONS, Float32, Float64
from cropsteer_server.advice.fields import Advice, Fields, check_count, draw_noise
from cropsteer_server.advice.refusals import Invalid
from cropsteer_server.advice.version import Version

_OBSERVATIONS, _ACTIONS, _DOSES = (
    [name.lower() for name in variables.names] for variables in (OBSERVATIONS, ACTIONS, DOSES)
)


def read_field(request: api.ActRequest) -> Fields:
    scaled = request.scaled_observation
    if bool(scaled) == request.HasField("observation"):
        raise Invalid("give one of `observation` and `scaled_observation`")
    if scaled and len(scaled) != len(OBSERVATIONS):
        raise Invalid(
            f"`scaled_observation` has {len(scaled)} values, but needs {len(OBSERVATIONS)}: "
            + ", ".join(OBSERVATIONS.names)
        )
    return Fields(
        np.array([scaled[:] or _values(request.observation, _OBSERVATIONS)]),
        bool(scaled),
        np.array([_values(request.applied, _DOSES)]) if request.HasField("applied") else None,
        _noise(request, 1),
        (request.field_id,),
    )


def read_fleet(request: api.ActBatchRequest) -> Fields:
    if bool(request.fields) == request.HasField("packed"):
        raise Invalid("give one of `fields` and `packed`")
    fields = _read_named(request.fields) if request.fields else _read_packed(request.packed)
    fields.noise = _noise(request, len(fields.observations))
    return fields


def write_field(version: Version, advice: Advice, row: int) -> api.ActResponse:
    actions: Any = dict(zip(_ACTIONS, advice.physical[row].tolist(), strict=True))
    for name in version.uncontrolled:
        del actions[name.lower()]
    reply = api.ActResponse(
        scaled_actions=advice.scaled[row].tolist(), actions=actions, policy=write_version(version)
    )
    if advice.clipped is not None:
        reply.clipped.extend(compress(OBSERVATIONS.names, advice.clipped[row].tolist()))
    if advice.budget_left is not None:
        for name, left in zip(_DOSES, advice.budget_left[row].tolist(), strict=True):
            if left < inf:
                setattr(reply.budget_left, name, left)
    return reply


def write_fleet(
    versions: Sequence[Version], advice: Advice, answered_by: NDArray[np.int8], packed: bool
) -> api.ActBatchResponse:
    reply = api.ActBatchResponse()
    for row, fault in sorted(advice.faults.items()):
        reply.errors.add(index=row, code=fault.code, message=str(fault))
    if not packed:
        reply.fields.extend(
            api.ActResponse() if index == REFUSED else write_field(versions[index], advice, row)
            for row, index in enumerate(answered_by.tolist())
        )
        return reply
    arrays = reply.packed
    arrays.policies.extend(map(write_version, versions))
    arrays.scaled_actions = np.asarray(advice.scaled, SCALED).tobytes()
    arrays.actions = np.asarray(advice.physical, PHYSICAL).tobytes()
    arrays.answered_by = answered_by.tobytes()
    if advice.clipped is not None and advice.clipped.any():
        arrays.clipped = advice.clipped.tobytes()
    if advice.budget_left is not None:
        arrays.budget_left = np.asarray(advice.budget_left, PHYSICAL).tobytes()
    return reply


def write_version(version: Version) -> api.PolicyVersion:
    return api.PolicyVersion(
        name=version.name, version=version.number, uncontrolled=version.uncontrolled
    )


def unpack(content: bytes, kind: np.dtype[Any], width: int, name: str) -> Float64:
    row_bytes = kind.itemsize * width
    if len(content) % row_bytes:
        raise Invalid(
            f"`{name}` has {len(content)} bytes, but a row of {width} {kind} takes {row_bytes}"
        )
    check_count(len(content) // row_bytes)
    # Column by column, NumPy holds a variable to its range several times faster.
    return np.frombuffer(content, kind).reshape(-1, width).astype(np.float64, order="F")


def _read_named(rows: Sequence[api.Field]) -> Fields:
    check_count(len(rows))
    has_totals = any(row.HasField("applied") for row in rows)
    return Fields(
        np.array([_values(row.observation, _OBSERVATIONS) for row in rows]),
        scaled=False,
        applied=np.array([_values(row.applied, _DOSES) for row in rows]) if has_totals else None,
        ids=[row.field_id for row in rows],
    )


def _read_packed(packed: api.PackedFields) -> Fields:
    physical, scaled, totals = packed.observations, packed.scaled_observations, packed.applied
    if bool(physical) == bool(scaled):
        raise Invalid("give one of `observations` and `scaled_observations`")
    if scaled:
        observations = unpack(scaled, SCALED, len(OBSERVATIONS), "scaled_observations")
    else:
        observations = unpack(physical, PHYSICAL, len(OBSERVATIONS), "observations")
    applied = unpack(totals, PHYSICAL, len(DOSES), "applied") if totals else None
    for name, count in (
        ("applied", 0 if applied is None else len(applied)),
        ("field_ids", len(packed.field_ids)),
    ):
        if count not in (0, len(observations)):
            raise Invalid(f"`{name}` covers {count} fields, but there are {len(observations)}")
    return Fields(observations, bool(scaled), applied, ids=packed.field_ids)


def _values(message: Any, names: list[str]) -> list[float]:
    has = message.HasField
    return [getattr(message, name) if has(name) else nan for name in names]


def _noise(request: api.ActRequest | api.ActBatchRequest, count: int) -> Float32 | None:
    if not request.HasField("sampling"):
        return None
    return draw_noise(count, request.sampling.seed if request.sampling.HasField("seed") else None)
