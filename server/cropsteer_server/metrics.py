"""What Prometheus sees. Every label's value is the server's or the registry's, never a caller's."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cropsteer.variables import OBSERVATIONS
from cropsteer_server.advice.catalogue import Catalogue
from cropsteer_server.advice.version import Version
from cropsteer_server.credentials import Credentials

_PREFIX = "cropsteer_server_"
_SECONDS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)


class Metrics:
    def __init__(self, catalogue: Catalogue, credentials: Credentials) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_State(catalogue, credentials))

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(_PREFIX + name, meaning, labels, registry=registry)

        def histogram(
            name: str, meaning: str, buckets: tuple[float, ...], *labels: str
        ) -> Histogram:
            return Histogram(_PREFIX + name, meaning, labels, registry=registry, buckets=buckets)

        # Finding a series by its labels costs more than counting in it, hence the caches.
        self._calls = cache(
            counter("calls", "Calls that ended", "method", "policy", "status").labels
        )
        self._fields = cache(
            counter("fields", "Fields answered or refused", "policy", "version", "outcome").labels
        )
        self._clipped = cache(
            counter(
                "observations_clipped", "Observations beyond a policy's range", "policy", "variable"
            ).labels
        )
        self._seconds = cache(
            histogram(
                "call_seconds", "From a call's arrival to its reply", _SECONDS, "method"
            ).labels
        )
        self.count_batch = histogram(
            "batch_size", "Fields in a call", (1, 10, 100, 1000, 10_000)
        ).observe

    def count_call(self, method: str, policy: str, status: str, seconds: float) -> None:
        self._calls(method, policy, status).inc()
        self._seconds(method).observe(seconds)

    def count_fields(
        self, version: Version, answered: int, refused: int, clipped: NDArray[np.bool_] | None
    ) -> None:
        if answered:
            self._fields(version.name, version.number, "answered").inc(answered)
        if refused:
            self._fields(version.name, version.number, "refused").inc(refused)
        if clipped is not None:
            for name, count in zip(OBSERVATIONS.names, clipped.sum(axis=0).tolist(), strict=True):
                if count:
                    self._clipped(version.name, name).inc(count)


class _State(Collector):
    """Read at each scrape, so that a version that has gone leaves no series behind."""

    def __init__(self, catalogue: Catalogue, credentials: Credentials) -> None:
        self._catalogue, self._credentials = catalogue, credentials

    def collect(self) -> Iterator[GaugeMetricFamily]:
        loaded = GaugeMetricFamily(
            _PREFIX + "policy_loaded", "Versions in memory", labels=["policy", "version", "role"]
        )
        for role, version in self._catalogue.loaded():
            loaded.add_metric([version.name, str(version.number), role], 1)
        yield loaded
        failing = GaugeMetricFamily(
            _PREFIX + "policy_load_failing", "A champion or canary will not load", labels=["policy"]
        )
        for name, policy in self._catalogue.policies.items():
            failing.add_metric([name], bool(policy.fault))
        yield failing
        if follower := self._catalogue.follower:
            up = follower.has_read and not follower.outage
            yield GaugeMetricFamily(_PREFIX + "registry_up", "The last poll worked", up)
        yield GaugeMetricFamily(
            _PREFIX + "credentials_stale",
            "A token or certificate file has become unusable, so its last good form is in force",
            self._credentials.stale,
        )
