"""Each server runs on one core and its load on another. Needs Linux and h2load.

The servers take turns in short rounds, and each figure is the median of its rounds.
With --full, cropsteer then takes a million calls while its memory is watched.
"""

import os
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput

from benchmarks.measuring import print_table, rates, repeat
from benchmarks.serving import load, servers
from benchmarks.serving.actor import actor_graph
from cropsteer.client import Client
from cropsteer.policy.runtime import Policy

# heading: (fields a call, calls in flight)
LOADS = {
    "Calls/s, one at a time": (1, 1),
    "Calls/s, 64 in flight": (1, 64),
    "Fields/s, batches of 1,000": (1000, 4),
    "Fields/s, batches of 10,000": (10_000, 4),
}
PYTHON_LOADS = {"Calls/s, one at a time": 1, "Fields/s, batches of 1,000": 1000}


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
        print_table(
            ["Server", "Ready after", "Resident after these runs"],
            (
                [name, f"{server.seconds_to_ready:.1f} s", f"{load.megabytes(server):.0f} MB"]
                for name, server in running.items()
            ),
        )
        if "--full" in sys.argv:
            print_table(["Further calls", "Resident"], a_million_calls(running["cropsteer"]))


def a_million_calls(server: servers.Server):
    request = load.own_api(load.observations(1))
    for calls in range(0, 1_000_001, 250_000):
        if calls:
            load.calls_a_second(server, request, 64, 250_000)
        yield [f"{calls:,}", f"{load.megabytes(server):.1f} MB"]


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
        runs["ONNX Runtime alone"] = partial(repeat, partial(policy.act, scaled))
        columns[heading] = {name: count * rate for name, rate in rates(runs, 4 * in_flight).items()}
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
            found = rates({name: partial(repeat, call) for name, call in calls.items()}, 4)
        columns[heading] = {name: count * rate for name, rate in found.items()}
    print_rates("Called from Python", columns)


def infer(client: InferenceServerClient, scaled: np.ndarray) -> np.ndarray:
    tensor = InferInput("observation", list(scaled.shape), "FP32").set_data_from_numpy(scaled)
    return client.infer(servers.MODEL, [tensor]).as_numpy("action")


def print_rates(title: str, columns: dict[str, dict[str, float]]) -> None:
    rows = defaultdict(list)
    for column in columns.values():
        for name, rate in column.items():
            ratios = (f"{rate / column[peer]:.2f}x {peer}" for peer in ("MLServer", "Triton"))
            ours = f" ({', '.join(ratios)})" if name.startswith("cropsteer") else ""
            rows[name].append(f"{rate:,.0f}{ours}")
    print_table([title, *columns], ([name, *cells] for name, cells in rows.items()))


if __name__ == "__main__":
    main()
