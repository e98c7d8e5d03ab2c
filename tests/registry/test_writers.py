"""Writers that race, are killed, or run out of space."""

import signal
import subprocess
import sys
import time

import pytest

from cropsteer.registry import Registry
from tests.support import builtin_scenario

WRITER = f"""
import random, resource, signal, sys
from cropsteer.policy.bundle import Bundle
from cropsteer.registry import Registry
from cropsteer.scenario import Scenario

registry, writer, count, size = Registry(sys.argv[1]), *map(int, sys.argv[2:5])
scenario = Scenario.model_validate_json({builtin_scenario("chamber").model_dump_json()!r})
if "little room" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if "fatal" in sys.argv:
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
print("ready", flush=True)
sys.stdin.read()
for seed in range(1000 * writer, 1000 * writer + count):
    graph = random.Random(seed).randbytes(size)
    bundle = Bundle.create(graph, scenario=scenario, algorithm="sac", seed=seed)
    version = registry.publish("wheat", bundle)
    registry.promote("wheat", version)
    print(f"{{version}} {{seed}}\\n", end="", flush=True)
"""


def start(location, writer, count, size=100, *flags):
    command = [
        sys.executable,
        "-B",
        "-c",
        WRITER,
        *map(str, (location, writer, count, size)),
        *flags,
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes)


def together(writers):
    for writer in writers:
        assert writer.stdout.readline() == "ready\n"
    for writer in writers:
        writer.stdin.close()
    return writers


def acknowledged(writers):
    return sorted(tuple(map(int, line.split())) for writer in writers for line in writer.stdout)


def stored(location):
    """Every version and its seed. Fetching checks that it is whole."""
    registry = Registry(str(location))
    versions = registry.versions("wheat")
    assert versions == list(range(1, len(versions) + 1))
    return [(version, registry.fetch("wheat", version).manifest.seed) for version in versions]


def test_eight_writers_at_once_lose_nothing(location):
    writers = together([start(location, writer, 3) for writer in range(8)])
    assert acknowledged(writers) == stored(location)
    assert [writer.wait() for writer in writers] == [0] * 8
    history = Registry(location).history("wheat")
    assert sorted(change.champion for change in history) == list(range(1, 25))
    assert len(history[-1].former_champions) == 23


def test_writers_that_are_killed_at_any_moment_lose_nothing(tmp_path):
    writers = together([start(tmp_path, writer, 999, 200_000) for writer in range(8)])
    first = [tuple(map(int, writer.stdout.readline().split())) for writer in writers]
    for writer in writers:
        writer.kill()
        time.sleep(0.003)
    assert {*first, *acknowledged(writers)} <= set(stored(tmp_path))
    assert Registry(str(tmp_path)).resolve("wheat@champion")


@pytest.mark.parametrize("fatal", [False, True], ids=["no space", "killed mid-write"])
@pytest.mark.parametrize("size", [100, 5000], ids=["manifest", "graph"])
def test_a_write_that_is_cut_short_leaves_no_part_of_a_version(tmp_path, size, fatal):
    writer = start(tmp_path, 0, 1, size, "little room", "fatal" * fatal)
    _, errors = writer.communicate("")
    if fatal:
        assert writer.returncode == -signal.SIGXFSZ
    else:
        assert "StorageError: cannot use the registry" in errors
    assert stored(tmp_path) == []
    assert acknowledged(together([start(tmp_path, 1, 1)])) == stored(tmp_path) == [(1, 1000)]
