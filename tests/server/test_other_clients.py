import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.version import Version

from tests.server.harness import FIELD, VECTOR, expected
from tests.support import ROOT, program


def run(*command, **options):
    return subprocess.check_output(command, text=True, timeout=300, **options)


def test_grpcurl_needs_no_proto_file(server):
    def call(method, request):
        grpcurl = [program("grpcurl"), "-plaintext", "-d", json.dumps(request), server.address]
        return json.loads(run(*grpcurl, method))

    listed = run(program("grpcurl"), "-plaintext", server.address, "list").split()
    assert {"cropsteer.v1.PolicyService", "inference.GRPCInferenceService"} < set(listed)
    reply = call("cropsteer.v1.PolicyService/Act", {"observation": FIELD})
    assert reply["scaled_actions"] == pytest.approx(expected(VECTOR), abs=1e-6)
    assert reply["actions"]["N"] == pytest.approx(50 * (expected(VECTOR)[10] + 1), abs=1e-4)
    health = call("grpc.health.v1.Health/Check", {"service": "cropsteer.v1.PolicyService"})
    assert health == {"status": "SERVING"}
    assert call("inference.GRPCInferenceService/ModelReady", {"name": "linear"}) == {"ready": True}


def test_a_node_client_made_from_the_proto(server, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("node"), tmp_path / "node")
    install = [program("npm"), "install", "--ignore-scripts", "--no-audit", "--prefer-offline"]
    if subprocess.run([*install, "--fetch-retries=0"], cwd=folder, timeout=300).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("npm cannot fetch gRPC's packages")
    observation = json.dumps({name.lower(): value for name, value in FIELD.items()})
    proto = ROOT / "proto/cropsteer/v1/policy_service.proto"
    reply = json.loads(
        run(program("node"), "act.js", proto, server.address, observation, cwd=folder)
    )
    assert reply["scaledActions"] == pytest.approx(expected(VECTOR), abs=1e-6)
    assert reply["policy"] == {"name": "linear", "version": 1}


def test_the_stubs_load_on_the_oldest_protobuf_that_pip_would_accept():
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (oldest,) = (Version(it.partition(">=")[2]) for it in requirements if it.startswith("protobuf"))
    stubs = [*ROOT.glob("core/**/*_pb2.py"), *ROOT.glob("server/**/*_pb2.py")]
    needed = [re.search(r"Protobuf Python Version: (\S+)", stub.read_text())[1] for stub in stubs]
    assert oldest >= max(map(Version, needed))
