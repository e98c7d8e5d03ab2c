"""Spreads work over this machine's cores, or over a Dask cluster."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from math import ceil
from pathlib import Path

from cropsteer.errors import UserError

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """The cores that this process may run on, within its container's CPU limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = _CPU_QUOTA.read_text().split() if _CPU_QUOTA.exists() else ("max", "")
    return min(cores or 1, ceil(int(quota) / int(period))) if quota != "max" else cores or 1


@contextmanager
def executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """`workers` local processes (by default one a core), or the cluster of a Dask `scheduler`.

    Work that has not started when the block ends is dropped.
    """
    if scheduler is None:
        context = multiprocessing.get_context("spawn")
        pool = ProcessPoolExecutor(workers or usable_cores(), context, _start_worker)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return

    from distributed import Client

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UserError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def capacity(pool: Executor) -> int:
    """How many processes `pool` has."""
    if isinstance(pool, ProcessPoolExecutor):
        return usable_cores()
    return max(len(pool._client.nthreads()), 1)  # type: ignore[attr-defined]


def _start_worker() -> None:
    """Leave Ctrl-C to the parent process, and end with it even if it is killed."""

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # A worker's life is largely imports, which make much to walk and little to collect.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
