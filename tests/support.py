"""What tests of every part share: the real command, outside programs and small policies."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from pathlib import Path
from random import SystemRandom

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from cropsteer.policy.bundle import Bundle
from cropsteer.scenario import Scenario

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
CROPSTEER = [sys.executable, "-m", "cropsteer"]


def cropsteer(*arguments, check=True, env=None, under=(), **options):
    """Run the command in a process of its own."""
    result = subprocess.run(
        [*under, *CROPSTEER, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def cropsteer_json(*arguments, **options):
    return json.loads(cropsteer(*arguments, "--json", **options).stdout)


def program(name):
    """The path of an outside program. Its absence skips the test, except in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def free_port():
    """One below the range that the kernel hands out, so no other socket gets it meanwhile."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", SystemRandom().randrange(12_000, 32_768)))
            return probe.getsockname()[1]


def wait_until(condition, timeout=60):
    """Poll `condition` until it gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {timeout} s"
        time.sleep(0.05)
    return result


def builtin_scenario(name):
    path = ROOT / "simulator/cropsteer_simulator/scenarios" / f"{name}.toml"
    return Scenario.parse(tomllib.loads(path.read_text()), name)


def linear_graph(bias, weights=0.0, spread=0.0):
    """The graph of action = observation @ weights + bias + spread * noise."""

    def constant(name, value, shape):
        return numpy_helper.from_array(np.broadcast_to(np.float32(value), shape).copy(), name)

    def tensor(name, width):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", width])

    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["observation", "weights", "bias"], ["mean"]),
            helper.make_node("Mul", ["noise", "spread"], ["offset"]),
            helper.make_node("Add", ["mean", "offset"], ["action"]),
        ],
        "linear",
        [tensor("observation", 11), tensor("noise", 13)],
        [tensor("action", 13)],
        [
            constant("weights", weights, (11, 13)),
            constant("bias", bias, (13,)),
            constant("spread", spread, (13,)),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    return model.SerializeToString()


def linear_bundle(bias, weights=0.0, spread=0.0, scenario="chamber"):
    graph = linear_graph(bias, weights, spread)
    return Bundle.create(graph, scenario=builtin_scenario(scenario), algorithm="imported")
