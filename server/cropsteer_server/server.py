"""Puts the server together, runs it until a signal, and drains it."""

import logging
import os
import signal
import time
from collections.abc import Callable
from threading import Thread
from typing import NoReturn

import numpy as np

from cropsteer.registry import Registry
from cropsteer_server.advice.adviser import Adviser
from cropsteer_server.advice.catalogue import Catalogue
from cropsteer_server.advice.decisions import DecisionLog
from cropsteer_server.credentials import Credentials
from cropsteer_server.logs import start_logging
from cropsteer_server.metrics import Metrics
from cropsteer_server.probes import serve_probes
from cropsteer_server.rpc.dispatch import Dispatcher
from cropsteer_server.rpc.open_inference import OpenInference
from cropsteer_server.rpc.policy_service import PolicyService
from cropsteer_server.rpc.standard import standard_methods
from cropsteer_server.rpc.transport import Transport
from cropsteer_server.settings import Settings

# Long enough for Kubernetes to take the pod out of its Service.
_DRAIN_SECONDS = 5.0
_CREDENTIALS_SECONDS = 1.0
_FIRST_POLL_SECONDS = 1.0
log = logging.getLogger(__name__)


def run(settings: Settings) -> NoReturn:
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: signals.append(number))
    start_logging()
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise each large
    # batch gets its memory from the kernel page by page, which takes a sixth of its time.
    bytes(8 * 2**20)
    np.seterr(invalid="ignore")  # A caller can send a signalling NaN. It is refused like any other.
    credentials = Credentials(settings)
    registry = Registry(settings.registry) if settings.registry else None
    catalogue = Catalogue(registry, settings.default_policy or "")
    metrics = Metrics(catalogue, credentials)
    adviser = Adviser(
        metrics, DecisionLog(settings.decision_log) if settings.decision_log else None
    )

    def ready() -> bool:
        return catalogue.ready and not signals

    methods = [
        *PolicyService(catalogue, adviser).methods,
        *OpenInference(catalogue, adviser, ready).methods,
    ]
    methods += standard_methods(methods, ready)
    dispatcher = Dispatcher(methods, catalogue, credentials, metrics, settings)
    transport = Transport(settings, credentials, dispatcher.answer)
    probes = {"/livez": transport.is_turning, "/readyz": ready}
    metrics_port = serve_probes(settings.bare_host, settings.metrics_port, metrics.registry, probes)

    # Whatever can refuse to start comes before the threads, which an ordinary exit cannot end.
    _repeat(credentials.refresh, _CREDENTIALS_SECONDS)
    _repeat(catalogue.poll, settings.poll_seconds)
    # With a healthy registry, the first call finds the champions loaded.
    patience = time.monotonic() + _FIRST_POLL_SECONDS
    while not catalogue.ready and time.monotonic() < patience:
        time.sleep(0.005)
    transport.start()
    address = {"host": settings.host, "port": transport.port, "metrics_port": metrics_port}
    log.info("serving", extra={"data": {**address, "default_policy": catalogue.default}})
    if settings.token_file and not (settings.tls_cert or settings.on_loopback):
        log.warning("without --tls-cert, tokens cross the network in the clear")
    transport.run_until(lambda: bool(signals))

    drain = settings.drain_seconds
    if drain is None:
        drain = 0.0 if settings.on_loopback else _DRAIN_SECONDS
    log.info("draining", extra={"data": {"seconds": drain}})
    end = time.monotonic() + drain
    transport.run_until(lambda: time.monotonic() >= end or len(signals) > 1)
    transport.stop()
    log.info("stopped")
    # An ordinary exit aborts if a thread is inside ONNX Runtime, and waits for a hung registry.
    # The threads only read, so nothing is lost with them.
    logging.shutdown()
    os._exit(0)


def _repeat(task: Callable[[], None], seconds: float) -> None:
    def forever() -> None:
        while True:
            try:
                task()
            except Exception:
                log.exception("a background task failed, and will be tried again")
            time.sleep(seconds)

    Thread(target=forever, daemon=True).start()
