"""The whole `cropsteer evaluate` command against PCSE. With --full, 1,000 episodes on PCSE too."""

import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.measuring import CORES, WEATHER_FLAG, print_table, run, start
from cropsteer.policy.builtin import load_builtin
from cropsteer.policy.runtime import Policy
from cropsteer_evaluator.episodes import Episodes
from cropsteer_simulator.seasons import replay
from cropsteer_simulator.task import task_of


def peak_megabytes(arguments, cores):
    """Resident memory, summed over its processes, in a run of its own: watching costs time."""
    command, peak = start(arguments, cores, stdout=subprocess.DEVNULL), 0
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(command.pid)
            family = [parent, *parent.children()]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    return peak / 1e6


def pcse_season_seconds(scenario):
    """The policy's own season in each test year on bare PCSE, with no start-up and no actor."""
    bundle = load_builtin(scenario)
    episodes = Episodes(task := task_of(bundle), np.arange(len(task.test_years)), 0)
    seasons = list(zip(episodes.years, episodes.record(Policy(bundle.graph))[1], strict=True))
    replay(task, *seasons[0], "pcse")
    started = time.perf_counter()
    for year, actions in seasons:
        replay(task, year, actions, "pcse")
    return (time.perf_counter() - started) / len(seasons)


def on_the_fast_engine():
    every = len(CORES)
    sizes = {"chamber": [(1000, 1), (1000, every), (10_000, every), (100_000, every)]}
    for scenario, cases in (sizes | {"field": [(1000, every)]}).items():
        run(["evaluate", f"builtin:{scenario}"], every)  # Fills the caches.
        season = pcse_season_seconds(scenario)
        for count, cores in cases:
            arguments = ["evaluate", f"builtin:{scenario}", "--episodes", count]
            seconds = run(arguments, cores, 3 if count == 1000 else 1).seconds
            yield [
                f"`builtin:{scenario}`, {count:,} episodes, {cores} core(s)",
                f"{seconds:.2f} s",
                f"{count * season:,.0f} s",
                f"{count * season / seconds:,.0f}x",
                f"{peak_megabytes(arguments, cores):.0f} MB",
            ]


def on_pcse(count):
    arguments = ["evaluate", "builtin:pcse-v0", *WEATHER_FLAG, "--episodes", count, "--json"]
    fast = run(arguments).result["mean_profit"]
    runs = {cores: run([*arguments, "--engine", "pcse"], cores) for cores in (1, 2)}
    for cores, one in runs.items():
        mean, gain = one.result["mean_profit"], runs[1].seconds / one.seconds
        yield [cores, f"{one.seconds:.1f} s", f"{gain:.2f}x", f"{mean:,.2f}", f"{mean - fast:.0e}"]


if __name__ == "__main__":
    headings = ["`evaluate`", "Whole command", "PCSE, one core", "Ratio", "Memory"]
    print_table(headings, on_the_fast_engine())
    if "--full" in sys.argv:
        headings = ["Cores", "Whole command", "Speed-up", "Mean profit", "Gap to the fast engine"]
        print_table(headings, on_pcse(1000))
