"""Every command from its start to its exit, on a usual input and on one ten times the size."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import CORES, print_table, run
from benchmarks.serving import load, servers
from benchmarks.serving.actor import actor_graph
from cropsteer.variables import ACTIONS, OBSERVATIONS
from cropsteer_simulator.action_files import write_actions
from tests.weather.samples import made_up_days, power_file

ONE_FIELD = " ".join(f"{one.name}={one.high / 2}" for one in OBSERVATIONS)
# label: (the command, with {} for its size; the sizes)
COMMANDS = {
    "`--help`": ("--help", [None]),
    "`train --help`": ("train --help", [None]),
    "`weather check`, years": ("weather check weather-{}.csv", [15, 150]),
    "`scenario check`, years": ("scenario check field --weather weather-{}.csv", [15, 150]),
    "`replay`": ("replay actions.csv", [None]),
    "`replay --engine pcse`": ("replay actions.csv --engine pcse", [None]),
    "`plan`, generations": ("plan --year 1990 --generations {}", [30, 300]),
    "`train`, steps": ("train --steps {}", [30_000, 300_000]),
    "`sweep`, 2 trials of steps": (
        "sweep tau=0.02,0.05 --name s{0} --steps {0}",
        [30_000, 300_000],
    ),
    "`export`": ("export builtin:chamber --output actor.onnx", [None]),
    "`import`": ("import actor.onnx --name mine --scenario chamber", [None]),
    "`promote`": ("promote chamber@{}", [1, 2]),
    "`rollback`": ("rollback chamber", [None]),
    "`list`": ("list", [None]),
    "`show`": ("show chamber", [None]),
    "`report`, episodes": ("report chamber --episodes {}", [1000, 10_000]),
    "`act`, one field": (f"act {ONE_FIELD}", [None]),
    "`act --fields`, fields": ("act --fields fields-{}.csv --output out.csv", [50_000, 500_000]),
}


def write_inputs(home):
    for years in (15, 150):
        (home / f"weather-{years}.csv").write_text(power_file(made_up_days(365 * years)))
    for count in (50_000, 500_000):
        values, header = load.physical(load.observations(count)), ",".join(OBSERVATIONS.names)
        np.savetxt(home / f"fields-{count}.csv", values, "%.5g", ",", header=header, comments="")
    write_actions(home / "actions.csv", np.full((365, len(ACTIONS)), -0.5))


def rows(home, server):
    options = {"cwd": home, "env": os.environ | {"CROPSTEER_SERVER": server.address}}
    bare = run(["-c", "pass"], repeats=21, program=[sys.executable]).seconds
    yield ["A bare Python start", f"{bare:.3f} s", ""]
    for label, (command, sizes) in COMMANDS.items():
        cells, repeats = ["", ""], 21 if command == "--help" else 1
        for column, size in enumerate(sizes):
            seconds = run(command.format(size).split(), len(CORES), repeats, **options).seconds
            cells[column] = f"{size:,}: " * ("," in label) if size else ""
            cells[column] += f"{seconds:.3f} s" if seconds < 0.1 else f"{seconds:.2f} s"
        yield [label, *cells]
    options["env"] |= {
        "NUMBA_CACHE_DIR": str(home / "numba"),
        "XDG_CACHE_HOME": str(home / "cache"),
    }
    for policy, what in (("chamber", "compiles the engine"), ("field", "works out baselines")):
        seconds = run(["evaluate", f"builtin:{policy}"], len(CORES), **options).seconds
        yield [f"The first `evaluate builtin:{policy}`, which {what}", f"{seconds:.2f} s", ""]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as served:
        write_inputs(Path(scratch))
        with servers.cropsteer(Path(served), actor_graph()) as running:
            print_table(["Command", "Usual", "Larger"], rows(Path(scratch), running))
