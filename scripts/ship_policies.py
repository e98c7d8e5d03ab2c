"""Trains the policies that ship in the package, and writes them into it.

python scripts/ship_policies.py chamber field
python scripts/ship_policies.py pcse-v0 --weather weather-35n-128e.csv
"""

import argparse
import shlex
import subprocess
import sys
import tempfile

from cropsteer.policy.builtin import FOLDER
from cropsteer.policy.bundle import Bundle
from cropsteer.registry import Registry
from cropsteer_simulator.scenarios import load_scenario

COMMANDS = {
    "chamber": "train --scenario chamber --refine --refine-generations 1200",
    "field": "train --scenario field",
    "pcse-v0": "train --scenario pcse-v0 --warm-start --steps 300000",
}


def ship(name, weather):
    with tempfile.TemporaryDirectory() as folder:
        options = ["--registry", folder, "--runs", folder]
        options += ["--weather", weather] if weather else []
        command = [sys.executable, "-m", "cropsteer", *shlex.split(COMMANDS[name]), *options]
        subprocess.run(command, check=True)
        trained = Registry(folder).fetch(name, 1)
    # A shipped policy names its weather and holds none of it.
    changes = {"scenario": load_scenario(name), "attachments": {}}
    bundle = Bundle(trained.manifest.model_copy(update=changes), trained.graph)
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    for file, content in bundle.files().items():
        (FOLDER / name / file).write_bytes(content)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=COMMANDS)
    parser.add_argument("--weather")
    arguments = parser.parse_args()
    for name in arguments.names:
        ship(name, arguments.weather)
