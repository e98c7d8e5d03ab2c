"""Each server runs on one core and its load on another. Needs Linux and h2load.

The servers take turns in short rounds, and each figure is the median of its rounds.
"""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput

from benchmarks.serving import load, servers
from benchmarks.serving.actor import actor_graph
from cropsteer.client import Client
from cropsteer.policy.runtime import Policy

ROUNDS, ROUND_SECONDS = 5, 0.4
# heading: (fields a call, calls in flight)
LOADS = {
    "Calls/s, one at a time": (1, 1),
    "Calls/s, 64 in flight": (1, 64),
    "Fields/s, batches of 1,000": (1000, 4),
    "Fields/s, batches of 10,000": (10_000, 4),
}
PYTHON_LOADS = {"Calls/s, one at a time": 1, "Fields/s, batches of 1,000": 1000}

#: Makes this many calls, and gives the calls a second.
Run = Callable[[int], float]


def main() -> None:
    graph = actor_graph()
    os.sched_setaffinity(0, {servers.LOAD_CORE})
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        running = {}
        for name in ("cropsteer", "MLServer", "Triton"):
            (folder := Path(scratch, name)).mkdir()
            running[name] = stack.enter_context(getattr(servers, name.lower())(folder, graph))
        compare_servers(running, Policy(graph))
        compare_clients(running)
        rows = {
            name: [f"{server.seconds_to_ready:.1f}", f"{load.megabytes(server):.0f}"]
            for name, server in running.items()
        }
        print_table("Server", ["Ready after, s", "Resident after these runs, MB"], rows)


def compare_servers(running: dict[str, servers.Server], policy: Policy) -> None:
    interfaces = {
        "cropsteer, its own API": (running["cropsteer"], load.own_api),
        "cropsteer, Open Inference": (running["cropsteer"], load.open_inference),
        "MLServer": (running["MLServer"], load.open_inference),
        "Triton": (running["Triton"], load.open_inference),
    }
    columns = {}
    for heading, (count, in_flight) in LOADS.items():
        scaled, runs = load.observations(count), {}
        for name, (server, make_request) in interfaces.items():
            request = make_request(scaled)
            # The peers pass a value that is out of range to the graph as it is.
            expected = policy.act(scaled.clip(-1, 1) if name.startswith("cropsteer") else scaled)
            np.testing.assert_allclose(load.actions(server, request), expected, atol=1e-6)
            runs[name] = partial(load.calls_a_second, server, request, in_flight)
        columns[heading] = {name: count * rate for name, rate in rates(runs, in_flight).items()}
    print_rates("Called by h2load", columns)


def compare_clients(running: dict[str, servers.Server]) -> None:
    columns = {}
    for heading, count in PYTHON_LOADS.items():
        scaled = load.observations(count)
        with ExitStack() as stack:
            ours = stack.enter_context(Client(running["cropsteer"].address))
            values = load.physical(scaled)
            act = partial(ours.act, values[0]) if count == 1 else partial(ours.act_batch, values)
            calls = {"cropsteer, its own client": partial(act, policy=servers.MODEL)}
            for name, server in running.items():
                client = stack.enter_context(InferenceServerClient(server.address))
                label = "cropsteer, tritonclient" if name == "cropsteer" else name
                calls[label] = partial(infer, client, scaled)
            found = rates({name: partial(repeat, call) for name, call in calls.items()}, 1)
        columns[heading] = {name: count * rate for name, rate in found.items()}
    print_rates("Called from Python", columns)


def infer(client: InferenceServerClient, scaled: np.ndarray) -> np.ndarray:
    tensor = InferInput("observation", list(scaled.shape), "FP32").set_data_from_numpy(scaled)
    return client.infer(servers.MODEL, [tensor]).as_numpy("action")


def repeat(call: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return calls / (time.perf_counter() - start)


def rates(runs: dict[str, Run], in_flight: int) -> dict[str, float]:
    """The first, short round warms a server up and sizes the next."""
    found, calls = defaultdict(list), dict.fromkeys(runs, 4 * in_flight)
    for _ in range(1 + ROUNDS):
        for name, run in runs.items():
            found[name].append(rate := run(calls[name]))
            calls[name] = max(int(rate * ROUND_SECONDS), 4 * in_flight)
    return {name: median(rounds[1:]) for name, rounds in found.items()}


def print_rates(title: str, columns: dict[str, dict[str, float]]) -> None:
    rows = defaultdict(list)
    for column in columns.values():
        for name, rate in column.items():
            ratios = (f"{rate / column[peer]:.2f}x {peer}" for peer in ("MLServer", "Triton"))
            ours = f" ({', '.join(ratios)})" if name.startswith("cropsteer") else ""
            rows[name].append(f"{rate:,.0f}{ours}")
    print_table(title, list(columns), rows)


def print_table(title: str, headings: list[str], rows: dict[str, list[str]]) -> None:
    lines = [[title, *headings], ["---"] * (1 + len(headings))]
    lines += [[name, *cells] for name, cells in rows.items()]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
