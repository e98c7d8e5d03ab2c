"""Swaps, overload and shutdown, with callers that never retry."""

import itertools
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import grpc
import psutil
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from cropsteer.v1 import policy_service_pb2 as api
from cropsteer.v1.packing import SERVICE
from tests.server.harness import (
    FIELD,
    OBSERVATION,
    crown,
    fleet,
    numbered,
    promote,
    refused,
    serving,
    truncate,
)
from tests.support import wait_until

REQUEST = api.ActRequest(observation=OBSERVATION)


@contextmanager
def calling(call, callers=4):
    """Yields the outcomes so far: what `call` gave, or the name of its status."""
    outcomes, enough = [], threading.Event()

    def caller():
        while not enough.is_set():
            try:
                outcomes.append(call())
            except grpc.RpcError as error:
                outcomes.append(error.code().name)

    with ThreadPoolExecutor(callers) as pool:
        running = [pool.submit(caller) for _ in range(callers)]
        try:
            yield outcomes
        finally:
            enough.set()
        for future in running:
            future.result()


@contextmanager
def held_open(server, count):
    """Calls that the server has accepted, and whose requests arrive when the block ends."""
    release = threading.Event()

    def slowly():
        release.wait()
        yield REQUEST.SerializeToString()

    act = server.channel.stream_unary(f"/{SERVICE}/Act", None, api.ActResponse.FromString)
    calls = [act.future(slowly(), timeout=60) for _ in range(count)]
    try:
        yield calls
    finally:
        release.set()


def is_full(server):
    try:
        server.method("Act")(REQUEST)
    except grpc.RpcError as error:
        return error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    return False


def test_fifty_swaps_a_corrupt_version_and_sigterm_lose_no_accepted_call(registry, tmp_path):
    promote(registry, "farm", numbered(1))
    decisions, ids, answered = tmp_path / "decisions", itertools.count(), set()
    with serving("--registry", registry.location, "--decision-log", decisions) as server:
        act = server.method("Act")

        def call():
            request = api.ActRequest(observation=OBSERVATION, field_id=str(next(ids)))
            reply = act(request, timeout=60)
            assert reply.scaled_actions[0] == pytest.approx(reply.policy.version / 100)
            answered.add(request.field_id)
            return reply.policy.version

        with calling(call) as outcomes:
            wait_until(lambda: outcomes)
            for version in range(2, 52):
                promote(registry, "farm", numbered(version))
                wait_until(lambda version=version: outcomes[-1] == version)
            registry.publish("farm", corrupt := numbered(52))
            truncate(registry, corrupt)
            crown(registry, "farm", 52)
            wait_until(lambda: server.metric("policy_load_failing"))
            so_far = len(outcomes)
            wait_until(lambda: len(outcomes) > so_far + 100)
            assert set(outcomes) == set(range(1, 52))
            server.process.terminate()
            assert server.process.wait(60) == 0
    # Calls that come too late are turned away, and each one that was taken up got its reply.
    assert set(outcomes) - set(range(1, 52)) <= {"UNAVAILABLE", "CANCELLED"}
    assert {json.loads(line)["field_id"] for line in decisions.read_text().splitlines()} == answered


def test_sigterm_turns_it_unready_while_it_goes_on_answering():
    with serving("--drain-seconds", 600) as server:
        health = HealthStub(server.channel).Watch(HealthCheckRequest(), timeout=60)
        assert next(health).status == HealthCheckResponse.SERVING
        server.process.terminate()
        assert next(health).status == HealthCheckResponse.NOT_SERVING
        assert (server.get("/readyz")[0], server.get("/livez")[0]) == (503, 200)
        assert server.client.act(FIELD)
        server.process.terminate()  # A second signal cuts the wait short.
        with refused("UNAVAILABLE", "stopping"):
            next(health)
        assert server.process.wait(60) == 0


def test_calls_in_progress_outlast_sigterm():
    with serving("--max-concurrent-calls", 3) as server:
        with held_open(server, 4) as calls:
            wait_until(lambda: any(call.done() for call in calls))
            server.process.terminate()
            wait_until(lambda: server.logged("draining"))
            process = psutil.Process(server.process.pid)
            wait_until(lambda: server.port not in listening_ports(process))
        assert Counter(call.code().name for call in calls) == {"OK": 3, "RESOURCE_EXHAUSTED": 1}
        assert server.process.wait(60) == 0


def listening_ports(process):
    return {it.laddr.port for it in process.net_connections() if it.status == psutil.CONN_LISTEN}


def test_past_the_limit_calls_are_refused_and_probes_still_answer():
    with serving("--max-concurrent-calls", 3) as server:
        with held_open(server, 4) as calls:
            wait_until(lambda: any(call.done() for call in calls))
            with refused("RESOURCE_EXHAUSTED", "limit of 3"):
                server.method("Act")(REQUEST)
            assert HealthStub(server.channel).Check(HealthCheckRequest(), timeout=60).status
            assert server.get("/livez")[0] == server.get("/readyz")[0] == 200
            for call in calls:
                call.cancel()
        wait_until(lambda: not is_full(server))


def test_a_flood_is_shed_while_liveness_stays_up():
    request = api.ActBatchRequest(
        packed={"observations": fleet(2000).tobytes()}
    ).SerializeToString()
    with serving("--max-concurrent-calls", 2) as server:
        act, health = server.method("ActBatch"), HealthStub(server.channel)

        def burst():
            calls = [act.future(request, timeout=60) for _ in range(20)]
            return [call.code().name for call in calls]

        with calling(burst, callers=2) as bursts:
            while len(bursts) < 20:
                assert server.get("/livez")[0] == 200
                assert health.Check(HealthCheckRequest(), timeout=60).status
    assert set(itertools.chain(*bursts)) == {"OK", "RESOURCE_EXHAUSTED"}


def test_watchers_that_leave_give_their_places_back():
    with serving("--max-concurrent-calls", 1) as server:

        def watch_briefly():
            stream = HealthStub(server.channel).Watch(HealthCheckRequest(service="other"))
            with suppress(grpc.RpcError):
                return (
                    next(stream).status == HealthCheckResponse.SERVICE_UNKNOWN and stream.cancel()
                )

        for _ in range(3):
            wait_until(watch_briefly)


def test_connections_are_renewed_without_failing_a_call():
    with serving("--max-connection-seconds", 1) as server:
        process, peers = psutil.Process(server.process.pid), set()

        def renewed():
            server.client.act(FIELD)
            sockets = process.net_connections()
            peers.update(
                it.raddr.port for it in sockets if it.raddr and it.laddr.port == server.port
            )
            return len(peers) > 1

        wait_until(renewed)
