"""Times calls and commands, and prints tables."""

import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from statistics import median
from typing import NamedTuple

from tests.support import CROPSTEER, SHARED

STUDY_WEATHER = SHARED / "pcse-v0/weather-35n-128e.csv"
#: Without the study's own record, pcse-v0 downloads the site's weather from NASA POWER.
PCSE_V0_WEATHER = STUDY_WEATHER if STUDY_WEATHER.exists() else None
WEATHER_FLAG = ["--weather", PCSE_V0_WEATHER] if PCSE_V0_WEATHER else []
CORES = sorted(os.sched_getaffinity(0))


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    printed: str

    @property
    def result(self):
        return json.loads(self.printed)


def start(arguments, cores=1, program=CROPSTEER, **options):
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores]))]
    return subprocess.Popen([*pinned, *program, *map(str, arguments)], **options)


def run(arguments, cores=1, repeats=1, **options):
    """The median of `repeats` runs of a command, from its start to its exit."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as notes:
            started = time.perf_counter()
            process = start(arguments, cores, stdout=printed, stderr=notes, **options)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - started, status
            printed.seek(0), notes.seek(0)
            if status:
                raise RuntimeError(f"{process.args} failed:\n{notes.read()}")
            runs.append(Finished(seconds, usage.ru_maxrss / 1000, printed.read()))
    return sorted(runs)[repeats // 2]


def repeat(call, calls):
    """Calls a second."""
    started = time.perf_counter()
    for _ in range(calls):
        call()
    return calls / (time.perf_counter() - started)


def rates(runs, least=1, rounds=5, seconds=0.4):
    """Each run takes a number of calls and gives the calls a second. They take turns.

    The first round warms a run up and sizes the next, and its rate is the median of the others.
    """
    found, calls = defaultdict(list), dict.fromkeys(runs, least)
    for _ in range(1 + rounds):
        for name, one in runs.items():
            found[name].append(rate := one(calls[name]))
            calls[name] = max(int(rate * seconds), least)
    return {name: median(measured[1:]) for name, measured in found.items()}


def print_table(headings, rows):
    """Markdown, a row as soon as it is measured."""
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print(flush=True)
