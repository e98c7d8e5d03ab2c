"""The main job from end to end: train, evaluate, serve, and play a season over gRPC."""

import json
import subprocess
import sys
from contextlib import contextmanager

from cropsteer.client import Client
from cropsteer_simulator.seasons import Seasons, play
from cropsteer_simulator.task import load_task

CROPSTEER = [sys.executable, "-m", "cropsteer"]
NAME = "demo"


def run(*arguments, **options):
    print(f"\n$ cropsteer {' '.join(arguments)}", flush=True)
    return subprocess.run([*CROPSTEER, *arguments], check=True, text=True, **options).stdout


@contextmanager
def server():
    """Yields its address. Port 0 is any free one, and the server's log says which."""
    arguments = ["serve", "--registry", "registry", "--port", "0", "--metrics-port", "0"]
    print(f"\n$ cropsteer {' '.join(arguments)}", flush=True)
    with subprocess.Popen([*CROPSTEER, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            ports = (json.loads(line).get("port") for line in process.stderr)
            yield f"127.0.0.1:{next(filter(None, ports))}"
        finally:
            process.terminate()
            process.communicate()


def play_over_grpc(address, policy):
    task = load_task("chamber")
    year = task.test_years[-1]
    with Client(address) as client:

        def ask(season):
            return client.act(season.observations[0], policy=policy, scaled=True).scaled[None]

        return year, play(Seasons(task, [year], "pcse"), ask)[0]


def main(steps="1500000"):
    options = ["--name", NAME, "--registry", "registry", "--steps", steps, "--json"]
    policy = f"{NAME}@{json.loads(run('train', *options, stdout=subprocess.PIPE))['version']}"
    run("evaluate", policy, "--registry", "registry")
    with server() as address:
        year, profit = play_over_grpc(address, policy)
    print(f"{policy} steered the {year} season on real PCSE over gRPC. Profit: {profit:,.2f} $/ha")
    print(f"""
Next, after `source .venv/bin/activate`:
  cropsteer report {policy} builtin:chamber    compare it with the built-in policy, as HTML
  cropsteer promote {policy}                   make it the version that farms get
  cropsteer serve --registry registry        serve it
  cropsteer train --scenario field           learn for an open field: see docs/fields.md""")


if __name__ == "__main__":
    main(*sys.argv[1:])
