"""The calls of cropsteer.v1, each with a deadline."""

import time
from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, Self

import grpc
import numpy as np
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from numpy.typing import ArrayLike

from cropsteer.client.advice import Advice, FleetAdvice
from cropsteer.client.channel import Tls, open_channel
from cropsteer.errors import UserError
from cropsteer.tokens import check_token
from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import MOST_FIELDS, PHYSICAL, SCALED, SERVICE
from cropsteer.variables import DOSES, OBSERVATIONS, Float64, Variables

DEFAULT_ADDRESS = "127.0.0.1:50051"

#: Values by name, in either letter case, or all of them in order.
Values = Mapping[str, ArrayLike] | ArrayLike


class CallError(UserError):
    """The server refused a call or could not be reached. `code` names the gRPC status."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


class Client:
    """Share one between threads. `timeout` bounds each call with its retries, in seconds."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        timeout: float = 30.0,
    ) -> None:
        self._address, self._timeout = address, timeout
        self._metadata = None
        if token:
            self._metadata = (("authorization", f"Bearer {check_token(token.strip(), 'token')}"),)
        self._channel = open_channel(address, tls)
        self._act = self._method(f"{SERVICE}/Act", api.ActResponse)
        self._act_batch = self._method(f"{SERVICE}/ActBatch", api.ActBatchResponse)
        self._list = self._method(f"{SERVICE}/ListPolicies", api.ListPoliciesResponse)
        self._describe = self._method(f"{SERVICE}/DescribePolicy", api.DescribePolicyResponse)
        self._health = self._method("grpc.health.v1.Health/Check", HealthCheckResponse)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def act(
        self,
        observation: Values,
        *,
        policy: str = "",
        applied: Values | None = None,
        field_id: str = "",
        scaled: bool = False,
        sample: bool = False,
        seed: int | None = None,
    ) -> Advice:
        """One field's actions. `applied` holds its season's totals; a `seed` implies `sample`."""
        request = api.ActRequest(policy=policy, field_id=field_id, sampling=_sampling(sample, seed))
        if scaled:
            request.scaled_observation.extend(_table(observation, OBSERVATIONS, 1).tolist())
        else:
            _fill(request.observation, observation, OBSERVATIONS)
        if applied is not None:
            _fill(request.applied, applied, DOSES)
        return Advice.read(self._call(self._act, request))

    def act_batch(
        self,
        observations: Values,
        *,
        policy: str = "",
        applied: Values | None = None,
        field_ids: Sequence[str] | None = None,
        scaled: bool = False,
        sample: bool = False,
        seed: int | None = None,
    ) -> FleetAdvice:
        """The actions of any number of fields, given as [N, 11], named columns or a data frame."""
        table = _table(observations, OBSERVATIONS, 2)
        totals = None if applied is None else _table(applied, DOSES, 2)
        ids = None if field_ids is None else list(map(str, field_ids))
        for name, column in (("applied", totals), ("field_ids", ids)):
            if column is not None and len(column) != len(table):
                raise UserError(f"{name} covers {len(column)} fields, but there are {len(table)}")
        replies = []
        for start in range(0, len(table), MOST_FIELDS):
            rows = slice(start, start + MOST_FIELDS)
            # Each part needs noise of its own.
            sampling = _sampling(sample, None if seed is None else seed + start)
            request = api.ActBatchRequest(policy=policy, sampling=sampling)
            if scaled:
                request.packed.scaled_observations = table[rows].astype(SCALED).tobytes()
            else:
                request.packed.observations = np.asarray(table[rows], PHYSICAL).tobytes()
            if totals is not None:
                request.packed.applied = np.asarray(totals[rows], PHYSICAL).tobytes()
            if ids is not None:
                request.packed.field_ids.extend(ids[rows])
            replies.append(self._call(self._act_batch, request))
        return FleetAdvice.read(replies, len(table))

    def policies(self) -> api.ListPoliciesResponse:
        reply: api.ListPoliciesResponse = self._call(self._list, api.ListPoliciesRequest())
        return reply

    def describe(self, policy: str = "") -> api.DescribePolicyResponse:
        request = api.DescribePolicyRequest(policy=policy)
        reply: api.DescribePolicyResponse = self._call(self._describe, request)
        return reply

    def wait_until_ready(self) -> None:
        """Wait for a server that is starting, for as long as the timeout."""
        end = time.monotonic() + self._timeout
        while (left := end - time.monotonic()) > 0:
            reply = self._call(self._health, HealthCheckRequest(), left, wait_for_ready=True)
            if reply.status == HealthCheckResponse.SERVING:
                return
            time.sleep(0.05)
        raise CallError("DEADLINE_EXCEEDED", f"the server at {self._address} is not ready")

    def _method(self, path: str, reply: Any) -> Any:
        return self._channel.unary_unary(f"/{path}", response_deserializer=reply.FromString)

    def _call(self, method: Any, request: Any, timeout: float = 0.0, **options: bool) -> Any:
        try:
            content = request.SerializeToString()
            return method(content, timeout or self._timeout, self._metadata, **options)
        except grpc.RpcError as error:
            code, message = error.code().name, error.details()
            if code in ("UNAVAILABLE", "DEADLINE_EXCEEDED"):
                message = f"no answer from {self._address}: {message}"
            raise CallError(code, message) from None


def _sampling(sample: bool, seed: int | None) -> api.Sampling | None:
    if seed is not None and not 0 <= seed < 2**64:
        raise UserError(f"a seed lies between 0 and 2**64, but this one is {seed}")
    return api.Sampling(seed=seed) if sample or seed is not None else None


def _fill(message: Any, values: Values, variables: Variables) -> None:
    message.SetInParent()
    for name, value in zip(variables.names, _table(values, variables, 1).tolist(), strict=True):
        setattr(message, name.lower(), value)


def _table(values: Any, variables: Variables, dimensions: int) -> Float64:
    """`values` as an array with the variables along its last axis. One left out is NaN."""
    names = variables.names
    try:
        if hasattr(values, "keys"):  # A data frame is no Mapping, and its order is not ours.
            named = {str(name).upper(): value for name, value in values.items()}
            blank = [nan] * len(next(iter(named.values()), ())) if dimensions == 2 else nan
            table = np.array([named.get(name, blank) for name in names], np.float64).T
        else:
            table = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise UserError(f"{', '.join(names)} should be numbers: {error}") from None
    if dimensions == 2 and table.shape == (0,):
        return table.reshape(0, len(names))
    if table.ndim != dimensions or table.shape[-1] != len(names):
        wanted = f"[N, {len(names)}]" if dimensions == 2 else f"[{len(names)}]"
        raise UserError(f"{', '.join(names)} make the shape {wanted}, not {list(table.shape)}")
    return table
