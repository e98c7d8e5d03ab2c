"""Starts each server on one core, with its metrics on, serving the graph as the model "actor"."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tritonclient.grpc import InferenceServerClient, InferenceServerException

from cropsteer.policy.bundle import Bundle
from cropsteer.registry import Registry
from tests.support import CROPSTEER, ROOT, builtin_scenario, free_port, wait_until

MODEL = "actor"
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
_PEERS = Path(__file__).with_name("peers")
_TRITON_CONFIG = """
backend: "python"
max_batch_size: 10000
input { name: "observation" data_type: TYPE_FP32 dims: 11 }
output { name: "action" data_type: TYPE_FP32 dims: 13 }
instance_group { kind: KIND_CPU }
dynamic_batching {}
"""


@dataclass
class Server:
    address: str
    metrics_url: str
    pid: int
    seconds_to_ready: float


def cropsteer(folder: Path, graph: bytes):
    registry = Registry(str(folder / "registry"))
    bundle = Bundle.create(graph, scenario=builtin_scenario("chamber"), algorithm="imported")
    registry.promote(MODEL, registry.publish(MODEL, bundle))
    port, metrics_port = free_port(), free_port()
    options = ["--registry", registry.location, "--port", port, "--metrics-port", metrics_port]
    return _running([*CROPSTEER, "serve", *options], folder, port, metrics_port)


def mlserver(folder: Path, graph: bytes):
    environment = _install("mlserver", "mlserver==1.7.1")
    port, metrics_port = free_port(), free_port()
    (folder / "actor.onnx").write_bytes(graph)
    shutil.copy(_PEERS / "mlserver_actor.py", folder)
    # Its fastest settings on one core: no worker processes, and no log line for each call.
    settings = {"host": "127.0.0.1", "parallel_workers": 0, "debug": False}
    ports = {"grpc_port": port, "http_port": free_port(), "metrics_port": metrics_port}
    (folder / "settings.json").write_text(json.dumps(settings | ports))
    model = {"name": MODEL, "implementation": "mlserver_actor.Actor"}
    model["parameters"] = {"uri": str(folder / "actor.onnx")}
    (folder / "model-settings.json").write_text(json.dumps(model))
    return _running([environment / "bin/mlserver", "start", folder], folder, port, metrics_port)


def triton(folder: Path, graph: bytes):
    environment = _install("triton", "nvidia-pytriton==0.7.0")
    home = next(environment.glob("lib/*/site-packages/pytriton/tritonserver"))
    stub = home / "python_backend_stubs" / sysconfig.get_python_version()
    shutil.copy(stub / "triton_python_backend_stub", home / "backends/python")
    model = folder / "models" / MODEL
    (model / "1").mkdir(parents=True)
    (model / "actor.onnx").write_bytes(graph)
    (model / "config.pbtxt").write_text(_TRITON_CONFIG)
    shutil.copy(_PEERS / "triton_actor.py", model / "1/model.py")
    port, metrics_port = free_port(), free_port()
    command = [
        home / "bin/tritonserver",
        f"--model-repository={model.parent}",
        f"--backend-directory={home / 'backends'}",
        "--allow-http=false",
        "--grpc-address=127.0.0.1",
        f"--grpc-port={port}",
        "--metrics-address=127.0.0.1",
        f"--metrics-port={metrics_port}",
    ]
    variables = {
        "PATH": f"{environment / 'bin'}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),
    }
    return _running(command, folder, port, metrics_port, variables)


def _install(name: str, requirement: str) -> Path:
    """A peer's own environment, which is made on first use."""
    environment = ROOT / ".tools" / name
    if not (done := environment / "installed").exists():
        print(f"Installing {requirement} in {environment}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        pip = [environment / "bin/python", "-m", "pip", "install", "--quiet"]
        # The pip of Python 3.11 cannot resolve MLServer's pre-release dependencies.
        subprocess.run([*pip, "--upgrade", "pip"], check=True)
        subprocess.run([*pip, requirement, "onnxruntime"], check=True)
        done.touch()
    return environment


@contextmanager
def _running(command, folder, port, metrics_port, variables=None) -> Iterator[Server]:
    address, log, start = f"127.0.0.1:{port}", folder / "log", time.perf_counter()
    with log.open("w") as output:
        process = subprocess.Popen(
            ["taskset", "-c", str(SERVER_CORE), *map(str, command)],
            cwd=folder,
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"} | (variables or {}),
            stdout=output,
            stderr=output,
        )

    def ready() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended:\n{log.read_text()}")
        fresh = [("grpc.use_local_subchannel_pool", 1)]  # Or it would back off for a second.
        try:
            with InferenceServerClient(address, channel_args=fresh) as client:
                return client.is_model_ready(MODEL)
        except InferenceServerException:
            return False

    try:
        wait_until(ready)
        metrics_url = f"http://127.0.0.1:{metrics_port}/metrics"
        yield Server(address, metrics_url, process.pid, time.perf_counter() - start)
    finally:
        process.terminate()
        process.wait()
